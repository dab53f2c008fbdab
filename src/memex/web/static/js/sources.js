// What the vault holds, and how each source is doing.

import { el, prose } from "./dom.js";
import { momentOf, TYPES } from "./format.js";
import { card, line, notice, pageHeading, typeBadge } from "./parts.js";

const STATES = {
  ok: "Working",
  failing: "Failing",
  unavailable: "Not on this computer",
  off: "Off",
};

function source({ name, type, state, message, since, lastSuccess }) {
  const times = [
    state === "failing" && `Failing since ${momentOf(since)}.`,
    lastSuccess && `Last read: ${momentOf(lastSuccess)}.`,
  ];
  const detail = prose([message, ...times].filter(Boolean).join(" "));
  return line(
    typeBadge(type),
    name,
    detail,
    el("span.state", { "data-state": state }, STATES[state]),
  );
}

const tile = (type, count) =>
  el(
    "li",
    { "data-type": type },
    el("strong", {}, count.toLocaleString()),
    el("span.soft", {}, TYPES[type]),
  );

export function sources(status) {
  const troubles = Object.entries(status.daemon.trouble ?? {}).map(
    ([part, cause]) => `${part}: ${cause}`,
  );
  const failingFirst = [...status.sources].sort(
    (a, b) => (b.state === "failing") - (a.state === "failing"),
  );
  const facts = {
    Folder: status.dataDir,
    Size: `${(status.bytes / 1e6).toFixed(1)} MB, besides pictures`,
    "Waiting to be read": status.waiting.toLocaleString(),
    Version: status.version,
  };
  return [
    pageHeading("Sources", "Where the vault's items come from, and whether each is being read."),
    troubles.map(notice),
    el(
      "ul.tiles",
      {},
      Object.keys(TYPES).map((type) => tile(type, status.byType[type])),
    ),
    card(
      "Health",
      status.sources.length
        ? "For any fault, `memex doctor` gives the cause and the fix."
        : "No source has run yet.",
      el("ul", {}, failingFirst.map(source)),
    ),
    card(
      "Storage",
      "",
      el(
        "dl.facts",
        {},
        Object.entries(facts).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
      ),
    ),
  ];
}
