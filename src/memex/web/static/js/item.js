// One item, whole, in a drawer.

import { get, post } from "./api.js";
import { reporting, showDialog, toast } from "./dialogs.js";
import { button, el, fill, webAddress } from "./dom.js";
import { forget } from "./forget.js";
import { capitalised, howOften, howSeen, kindOf, momentOf } from "./format.js";
import { highlighted } from "./highlight.js";
import { icon } from "./icons.js";
import { notice, typeBadge } from "./parts.js";
import { picture } from "./pictures.js";
import { reader, startFor } from "./reader.js";

const WATCH_MS = 1500;
const STEPS = { n: 1, p: -1, N: -1 };
const UNREAD = {
  pending: "Still to be read",
  partial: "Not read in full",
  failed: "Could not be read",
};

async function copyText(item) {
  let text = "";
  for (let offset = 0, length = 1; offset < length;) {
    const part = await get("item", { id: item.id, offset });
    text += part.content;
    [offset, length] = [part.end, part.length];
  }
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

function sightings({ seen, timesSeen }) {
  return [
    el("h3", {}, `Seen ${howOften(timesSeen)}`),
    el(
      "ol.trail",
      {},
      seen.map((one) =>
        el("li", {}, el("bdi", {}, howSeen(one)), el("time.soft", {}, momentOf(one.at))),
      ),
      timesSeen > seen.length &&
        el("li.soft", {}, `and ${(timesSeen - seen.length).toLocaleString()} earlier`),
    ),
  ];
}

function details({ id, filePath, metadata }) {
  const facts = {
    Address: metadata.sourceUrl,
    File: filePath,
    Author: metadata.author,
    Folder: metadata.folder,
    ID: id,
  };
  const known = Object.entries(facts).filter(([, value]) => typeof value === "string");
  return [
    el("h3", {}, "Details"),
    el(
      "dl.facts",
      {},
      known.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
    ),
  ];
}

function openOriginal({ id, filePath, metadata }) {
  const address = webAddress(metadata.sourceUrl);
  const outside = { href: address?.href, target: "_blank", rel: "noopener noreferrer" };
  const openFile = reporting(async () => toast((await post("item/open", { id })).message));
  return [
    filePath && button(".button", openFile, icon("open"), "Open the original"),
    address && el("a.button", outside, icon("open"), filePath ? "Open link" : "Open the original"),
  ];
}

function readButton(item, refresh) {
  const read = reporting(async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    fill(control, icon("history"), "Reading…");
    try {
      const { ok, message } = await post("item/read", { id: item.id });
      await refresh();
      toast(message, !ok);
    } finally {
      control.ariaDisabled = null;
      fill(control, icon("history"), "Read this page");
    }
  });
  const control = button(".button", read, icon("history"), "Read this page");
  return control;
}

function actions(item, label, refresh) {
  return el(
    "div.actions",
    {},
    item.canRead && readButton(item, refresh),
    openOriginal(item),
    item.length > 0 &&
      button(
        ".button",
        reporting(() => copyText(item)),
        icon("copy"),
        "Copy text",
      ),
    button(
      ".button.danger",
      reporting(() => forget([{ id: item.id, label }])),
      icon("trash"),
      "Forget",
    ),
  );
}

function contents(item, { label, words = [] }, text, { close, refresh }) {
  const { title } = item.metadata;
  const closer = el("button.tool", { "aria-label": "Close", onclick: close }, icon("close"));
  const summary = item.summary && el("p.summary", { dir: "auto" }, item.summary);
  const isImage = item.subtype === "image";
  return [
    el(
      "header",
      {},
      typeBadge(item.type),
      el("span.soft", {}, kindOf(item)),
      text.controls,
      closer,
    ),
    title && el("h2", { dir: "auto" }, highlighted(title, words)),
    actions(item, label, refresh),
    item.status in UNREAD &&
      notice(UNREAD[item.status] + (item.reason ? `. ${capitalised(item.reason)}` : ".")),
    item.noText && item.status !== "pending" && el("p.soft", {}, item.noText),
    Array.from({ length: item.pictures }, (_, number) =>
      picture(".whole", label, { id: item.id, number }),
    ),
    !isImage && summary,
    item.length > 0 && text.parts,
    isImage && summary,
    sightings(item),
    details(item),
  ];
}

function matchesOf({ id, query, words = [] }, at) {
  if (!query) return { spans: [], total: 0 };
  return post("item/matches", { id, q: query, words: words.join(" "), at: String(at) });
}

const drawerNow = () => document.querySelector("dialog.drawer[open]");
const stateOf = (item) => JSON.stringify([item.status, item.reason, item.length, item.pictures]);

async function show(row, at) {
  const load = (offset) => get("item", { id: row.id, offset });
  let [item, matches] = await Promise.all([load(startFor(at)), matchesOf(row, at)]);
  await leaving;
  if (drawerNow()) return;
  let text = reader(item, startFor(at), matches, at);
  const sheet = el("article.sheet", { tabindex: -1, autofocus: true });
  const draw = () =>
    fill(sheet, contents(item, row, text, { close: () => drawer.close(), refresh }));

  async function refresh() {
    const start = text.start();
    const fresh = await load(start);
    if (stateOf(fresh) === stateOf(item)) return;
    text = reader((item = fresh), start, await matchesOf(row, at), at);
    const [top, hadFocus] = [drawer.scrollTop, sheet.contains(document.activeElement)];
    draw();
    if (hadFocus) sheet.focus({ preventScroll: true });
    drawer.scrollTop = top;
    if (item.status === "ready" && !item.noText)
      dispatchEvent(new CustomEvent("read", { detail: item.id }));
  }

  async function watch() {
    // The page's banner tells of a daemon that does not answer.
    if (drawer.open && item.status === "pending" && !document.hidden)
      await refresh().catch(() => {});
    if (drawer.open) setTimeout(watch, WATCH_MS);
  }

  const drawer = showDialog(".drawer", row.label, draw());
  text.land();
  // A picture above the text pushes it down as it arrives.
  const landing = new AbortController();
  sheet.addEventListener("load", () => text.land(), { capture: true, signal: landing.signal });
  for (const name of ["wheel", "pointerdown", "keydown"])
    drawer.addEventListener(name, () => landing.abort(), { passive: true });
  drawer.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
    if (Object.hasOwn(STEPS, key) && !(ctrlKey || metaKey || altKey)) text.step(STEPS[key]);
  });
  setTimeout(watch, WATCH_MS);
  remember(drawer, () => show(row, at));
}

// An open item is a step in the browser's history, with the same address and nothing of the item.
let leaving = null;
let reopen = null;

function remember(drawer, again) {
  reopen = reporting(again);
  if (!history.state?.isItem) history.pushState({ isItem: true }, "");
  drawer.addEventListener("close", () => {
    if (!history.state?.isItem || drawerNow()) return;
    leaving = new Promise((done) => addEventListener("popstate", done, { once: true }));
    history.back();
  });
}

addEventListener("popstate", () => {
  if (history.state?.isItem) reopen?.();
  else if (drawerNow()) document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
});

/** Opens a row at one of its passages, or else at its first. */
export const openItem = reporting((row, passage = row.passages?.[0]) =>
  show(row, passage?.offset ?? 0),
);

addEventListener("forgot", () => {
  reopen = null;
  drawerNow()?.close();
});
