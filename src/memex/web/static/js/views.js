// Shows the view that the address names. A query never goes in the address, nor so in the history.

import { clients } from "./clients.js";
import { fill } from "./dom.js";
import { form, library } from "./library.js";
import { emptyState } from "./parts.js";
import { privacy } from "./privacy.js";
import { settings } from "./settings.js";
import { markPlace, shell, view } from "./shell.js";
import { sources } from "./sources.js";
import { onStatus, refreshStatus, status } from "./status.js";
import { week } from "./week.js";

const OF_STATUS = { privacy };
const OTHERS = { vault: library, week, sources, clients, settings };

function currentPlace() {
  const place = location.hash.slice(1);
  return Object.hasOwn({ ...OF_STATUS, ...OTHERS }, place) ? place : "vault";
}

function drawStatusView() {
  const draw = OF_STATUS[currentPlace()];
  if (!draw) return;
  const focused = document.activeElement;
  fill(view, status?.ok && draw(status));
  if (view.contains(focused)) focused.focus();
}

function show() {
  const place = currentPlace();
  markPlace(place);
  scrollTo(0, 0);
  if (place in OTHERS) fill(view, OTHERS[place]());
  drawStatusView();
  refreshStatus();
  // On a phone this would raise the keyboard over the timeline.
  if (place === "vault" && matchMedia("(hover: hover)").matches) form.query.focus();
}

function lock() {
  const advice = "To sign in, run `memex open` in a terminal.";
  fill(document.body, emptyState("key", "This browser is signed out", advice));
}

export function start() {
  fill(document.body, shell());
  addEventListener("hashchange", show);
  addEventListener("signedout", lock);
  onStatus(drawStatusView);
  show();
}
