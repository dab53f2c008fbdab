// Who can read the vault, and what each was shown.

import { get, post } from "./api.js";
import { describeRights, waitingLine } from "./approval.js";
import { confirmChange, reporting, toast } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { counted, dateOf, momentOf } from "./format.js";
import { icon } from "./icons.js";
import { openItem } from "./item.js";
import { card, emptyState, line, pageHeading, typeBadge } from "./parts.js";
import { phoneCard } from "./phone.js";

// Oftener than the status, since someone may be waiting for a sign-in to show.
const EVERY_MS = 3000;
const ADVICE =
  "Run `memex setup` or `memex connect` to give an assistant access. One that signs in over the web waits here for your approval.";

const element = el("div.clients");
const heading = pageHeading(
  "Clients",
  "The assistants and devices that use the vault, and what each was shown.",
);
heading.tabIndex = -1;
let only = "";
let latest = null;
let asked = 0;
let timer;
// What is on show, by what it was made from. It is reused, so that an open call stays open.
let parts = new Map();

function shownItem(item) {
  return el(
    "li",
    {},
    button(".plain", () => openItem(item), typeBadge(item.type), el("bdi", {}, item.label)),
  );
}

function access({ at, client, action, ids, forgotten }) {
  const list = el("ul");
  const ontoggle = reporting(async ({ target }) => {
    if (!target.open) return;
    const { items } = ids.length ? await post("labels", { ids }) : { items: [] };
    const gone =
      forgotten > 0 && el("li.soft", {}, `${counted(forgotten, "item")} since forgotten`);
    fill(
      list,
      items.map(shownItem),
      gone,
      !gone && !items.length && el("li.soft", {}, "No item was shown."),
    );
  });
  const count = el("span.soft", {}, counted(ids.length + forgotten, "item"));
  const summary = el(
    "summary",
    {},
    el("time.soft", {}, momentOf(at)),
    el("bdi", {}, client),
    " ",
    el("span.tag", {}, action),
    " ",
    count,
  );
  return el("details.access", { ontoggle }, summary, list);
}

async function showOnly(client) {
  only = client;
  await load();
  if (client) element.querySelector(".only")?.focus();
}

const lastCallOf = ({ lastCall }) => (lastCall ? `last call: ${momentOf(lastCall)}` : "no call yet");

const actions = ({ client, lastCall }, ...more) =>
  el(
    "div.actions",
    { role: "group", "aria-label": client },
    lastCall && button(".button", () => showOnly(client), "Show calls"),
    more,
  );

function connectedLine(each) {
  const { kind, name, createdAt, active } = each;
  const revoke = reporting(async () => {
    const loss = "It loses its access at once. What it has saved stays in the vault.";
    if (!(await confirmChange(`Revoke the ${kind} ${name}?`, loss, "Revoke"))) return;
    await post("clients/revoke", { kind, name }).finally(load);
    toast(`Revoked the ${kind} ${name}.`);
  });
  const state = active === false ? "not picked up yet" : lastCallOf(each);
  return line(
    icon(kind === "key" ? "key" : "history"),
    each.client,
    `${describeRights(each)} · added ${dateOf(createdAt)} · ${state}`,
    actions(each, button(".button.danger", revoke, "Revoke")),
  );
}

function otherLine(each) {
  const detail = `${each.former ? "No longer has access" : "Has no key of its own"} · ${lastCallOf(each)}`;
  return line(icon(each.former ? "close" : "chat"), each.client, detail, actions(each));
}

const hasKey = (name) =>
  latest.connected.some((each) => each.active && each.name.toLowerCase() === name.toLowerCase());
const onlyButton = (client) =>
  button(".button.only", () => showOnly(""), "Only ", el("bdi", {}, client), icon("close"));

function draw({ waiting, connected, others, accesses, publicAddress }) {
  const [earlier, focused] = [parts, document.activeElement];
  const hadFocus = element.contains(focused);
  parts = new Map();
  const part = (make, data) => {
    let key = JSON.stringify(data);
    while (parts.has(key)) key += "+"; // Two calls can be alike.
    return parts.set(key, earlier.get(key) ?? make(data)).get(key);
  };
  const list = (title, lead, entries, make) => {
    const lines = entries.map((entry) => part(make, entry));
    return lines.length > 0 && card(title, lead, el("ul", {}, lines));
  };
  const hasClients = connected.length + others.length > 0;
  const calls = accesses.map((entry) => part(access, entry));
  fill(
    element,
    heading,
    list("Waiting", "Approve only a sign-in that you have just started.", waiting, (each) =>
      waitingLine(each, load),
    ),
    !hasClients && !waiting.length && emptyState("chat", "No client yet", ADVICE),
    list("Connected", "Each has a key or a sign-in of its own.", connected, connectedLine),
    list(
      "Other callers",
      "Assistants on this computer, the main key, and clients that were revoked or have expired.",
      others,
      otherLine,
    ),
    part(() => phoneCard(publicAddress, hasKey, load), { publicAddress }),
    hasClients &&
      card(
        "What they were shown",
        "The newest calls. What was asked is never recorded.",
        only && el("div.actions", {}, part(onlyButton, only)),
        el("div", {}, calls.length ? calls : el("p.soft", {}, "No call yet.")),
      ),
  );
  if (hadFocus) (focused.isConnected ? focused : heading).focus({ preventScroll: true });
}

async function load() {
  clearTimeout(timer);
  if (!element.isConnected || document.hidden) return;
  const turn = ++asked;
  // The frame around the view says so if the daemon is not answering.
  const reply = await get("clients", { client: only }).catch((error) => {
    if (!latest) fill(element, heading, emptyState("warning", "That did not load", error.message));
  });
  if (turn !== asked) return;
  timer = setTimeout(load, EVERY_MS);
  if (!reply || JSON.stringify({ ...reply, only }) === JSON.stringify(latest)) return;
  latest = { ...reply, only };
  draw(latest);
}

addEventListener("forgot", load);
document.addEventListener("visibilitychange", load);

export function clients() {
  [only, latest, parts] = ["", null, new Map()];
  queueMicrotask(load); // Once it is in the page.
  return fill(element);
}
