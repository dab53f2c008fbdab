// One item, whole, in a drawer.

import { get } from "./api.js";
import { reporting, showDialog, toast } from "./dialogs.js";
import { button, el, fill, webAddress } from "./dom.js";
import { forget } from "./forget.js";
import { capitalised, counted, howOften, howSeen, kindOf, momentOf } from "./format.js";
import { highlighted } from "./highlight.js";
import { icon } from "./icons.js";
import { notice, typeBadge } from "./parts.js";
import { picture } from "./pictures.js";

// A match that lies deeper than this is opened at, with a little of what leads up to it.
const DEEP = 3000;
const LEAD = 400;
const STEP_BACK = 20_000;
const UNREAD = {
  pending: "Still to be read",
  partial: "Not read in full",
  failed: "Could not be read",
};

function textOf(item, start, words) {
  let end = item.end;
  const text = el("div.text", {}, highlighted(item.content, words));
  const earlier = button(".button", () => extend(true), "Show earlier text");
  const later = button(".button", () => extend(false));

  function update() {
    earlier.hidden = !start;
    later.hidden = end >= item.length;
    earlier.disabled = later.disabled = false;
    fill(later, `Show more (${counted(item.length - end, "character")} left)`);
  }

  const extend = reporting(async (backwards) => {
    const from = Math.max(0, start - STEP_BACK);
    const part = backwards ? { offset: from, length: start - from } : { offset: end };
    earlier.disabled = later.disabled = true;
    try {
      const more = await get("item", { id: item.id, ...part });
      text[backwards ? "prepend" : "append"](highlighted(more.content, words));
      [start, end] = backwards ? [from, end] : [start, more.end];
    } finally {
      update();
    }
  });

  update();
  return [earlier, text, later];
}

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

function actions(item, label) {
  const address = webAddress(item.metadata.sourceUrl);
  const outside = { href: address?.href, target: "_blank", rel: "noopener noreferrer" };
  return el(
    "div.actions",
    {},
    address && el("a.button", outside, icon("open"), "Open link"),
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

export const openItem = reporting(async ({ id, label, words = [], passages = [] }) => {
  const match = passages[0]?.offset ?? 0;
  const start = match > DEEP ? match - LEAD : 0;
  const item = await get("item", { id, offset: start });
  if (document.querySelector("dialog.drawer")) return;
  const { title } = item.metadata;
  const close = el(
    "button.tool",
    { "aria-label": "Close", onclick: () => drawer.close() },
    icon("close"),
  );
  const drawer = showDialog(
    ".drawer",
    label,
    el(
      "article.sheet",
      { tabindex: -1, autofocus: true },
      el("header", {}, typeBadge(item.type), el("span.soft", {}, kindOf(item)), close),
      title && el("h2", { dir: "auto" }, highlighted(title, words)),
      actions(item, label),
      item.status in UNREAD &&
        notice(UNREAD[item.status] + (item.reason ? `. ${capitalised(item.reason)}` : ".")),
      item.noText && item.status !== "pending" && el("p.soft", {}, item.noText),
      Array.from({ length: item.pictures }, (_, number) =>
        picture(".whole", label, { id, number }),
      ),
      item.summary && el("p.summary", { dir: "auto" }, item.summary),
      item.length > 0 && textOf(item, start, words),
      sightings(item),
      details(item),
    ),
  );
  if (!item.pictures) drawer.querySelector(".text mark")?.scrollIntoView({ block: "center" });
});

addEventListener("forgot", () => document.querySelector("dialog.drawer")?.close());
