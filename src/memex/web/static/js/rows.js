// The list's rows: ranked for a search, and under a heading for each day otherwise.

import { button, el, webAddress } from "./dom.js";
import {
  capitalised,
  dateOf,
  dayName,
  dayOf,
  howOften,
  howSeen,
  kindOf,
  shortDay,
  timeOf,
} from "./format.js";
import { highlighted } from "./highlight.js";
import { openItem } from "./item.js";
import { typeBadge } from "./parts.js";
import { picture } from "./pictures.js";

const FLAGS = { pending: "Not read yet", partial: "Partly read", failed: "Unreadable" };

function passage(row, { text, place }) {
  const classes = row.title ? ".passage" : ".passage.alone";
  return el(
    `span${classes}`,
    { dir: "auto" },
    place && el("span.tag", {}, place),
    highlighted(text, row.words),
  );
}

function facts(row) {
  // With no text at all, no part was read.
  const flag = !(row.status === "partial" && row.lack) && FLAGS[row.status];
  const parts = [
    kindOf(row),
    webAddress(row.url)?.host,
    howSeen(row.seen),
    row.timesSeen > 1 && `seen ${howOften(row.timesSeen)}`,
  ];
  return el(
    "span.meta",
    {},
    parts.filter(Boolean).map((part) => el("bdi", {}, part)),
    flag && el("span.tag", {}, flag),
    row.status !== "pending" && row.lack !== "" && el("span.tag", {}, capitalised(row.lack)),
  );
}

function rowOf(row, isRanked) {
  const passages = row.passages.filter(({ text }) => text);
  const title = row.title || (!passages.length && row.label);
  const words = el(
    "span.words",
    {},
    title && el("span.title", { dir: "auto" }, highlighted(title, row.words)),
    passages.map((each) => passage(row, each)),
    facts(row),
  );
  const clicked = ({ target }) =>
    passages[[...words.querySelectorAll(".passage")].indexOf(target.closest(".passage"))];
  const thumbnail = row.pictures > 0 && picture(".thumbnail", "", { id: row.id, thumbnail: 1 });
  return el(
    "li.row",
    { "data-id": row.id },
    el("time", { datetime: row.seen.at }, (isRanked ? shortDay : timeOf)(row.seen.at)),
    el(
      "label.pick",
      {},
      el("input", { type: "checkbox", "aria-label": `Select ${row.label}` }),
      typeBadge(row.type),
    ),
    button(".opener", (event) => openItem(row, clicked(event)), words, thumbnail),
  );
}

// Its tags say what it lacks, and it lacks nothing now.
addEventListener("read", ({ detail: id }) =>
  document
    .querySelectorAll(`[data-id="${CSS.escape(id)}"] .meta .tag`)
    .forEach((tag) => tag.remove()),
);

const dayHeading = (at) => el("h2.day", {}, dayName(at), " ", el("span", {}, dateOf(at, "long")));

/** Adds rows at the end, carrying on the last day's group if they belong to it. */
export function appendRows(list, rows, isRanked) {
  for (const row of rows) {
    const day = isRanked ? "any" : dayOf(row.seen.at);
    if (list.lastChild?.dataset.day !== day) {
      list.append(
        el("section", { "data-day": day }, !isRanked && dayHeading(row.seen.at), el("ol")),
      );
    }
    list.lastChild.lastChild.append(rowOf(row, isRanked));
  }
}
