// Seven days in summary. Each of its parts leads into the list.

import { get } from "./api.js";
import { activity, barsOf } from "./chart.js";
import { button, el, fill } from "./dom.js";
import { counted, dayOf, daysAgo, howOften, rangeOf, spanOf, TYPES } from "./format.js";
import { icon } from "./icons.js";
import { openItem } from "./item.js";
import { form } from "./library.js";
import { card, emptyState, notice, tally, typeBadge } from "./parts.js";

const DAYS = 7;
const title = el("p.soft", { role: "status" });
const body = el("div.summing");
const step = (name, way, by) =>
  el("button.button", { "aria-label": name, title: name, onclick: () => go(by) }, icon(way));
const [previous, next] = [step("Previous week", "left", 1), step("Next week", "right", -1)];
const heading = el(
  "header.heading",
  {},
  el("div", {}, el("h1", {}, "Your week"), title),
  el("div.actions", {}, previous, next),
);
const element = el("div.week", {}, heading, body);
let weeksAgo = 0;
let pending = null;

function summary(digest, byType, bars, days) {
  const list = (filters) => () => {
    form.set({ days, ...filters });
    location.hash = "#vault";
  };
  const opener = ({ id, type }, detail = null) => {
    const label = digest.labels[id];
    return el(
      "li",
      {},
      button(
        ".entry",
        () => openItem({ id, label }),
        typeBadge(type),
        el("bdi", {}, label),
        detail,
      ),
    );
  };
  const tiles = Object.entries(TYPES).map(([type, name]) =>
    el(
      "li",
      { "data-type": type },
      button("", list({ type }), el("strong", {}, byType[type].toLocaleString()), " ", name),
    ),
  );
  const ticks = bars.map(({ dates, total }) =>
    el(
      "span",
      {},
      dates[0].toLocaleDateString([], { weekday: "short" }),
      el("strong", {}, total.toLocaleString()),
    ),
  );
  const byDay = barsOf(bars, (days) => list({ days })());
  const ranking = (name, lead, facet, entries, noun) =>
    entries.length > 0 &&
    card(
      name,
      lead,
      el(
        "ul",
        {},
        entries.map(([value, count]) =>
          tally(value, count, entries[0][1], noun, list({ [facet]: value })),
        ),
      ),
    );
  const topics = digest.topics.map(({ words, count, assets }) =>
    el(
      "li",
      {},
      button(
        ".topic",
        list({ q: words.join(" ") }),
        el("bdi", {}, words.join(", ")),
        " ",
        el("span.tag", {}, counted(count, "item")),
      ),
      el(
        "ul",
        {},
        assets.map((asset) => opener(asset)),
      ),
    ),
  );
  const mostSeen = digest.mostSeen.map(({ asset, times }) =>
    opener(asset, el("span.soft", {}, howOften(times))),
  );
  return [
    el("ul.tiles", { "aria-label": "Items by type" }, tiles),
    card(
      "Day by day",
      "Each time that you visited, copied, saved or wrote something.",
      el("figure.chart", {}, byDay, el("figcaption", { "aria-hidden": "true" }, ticks)),
    ),
    topics.length > 0 &&
      card("Topics", "Words that set these days apart.", el("ul.columns", {}, topics)),
    el(
      "div.pair",
      {},
      ranking(
        "Sites",
        "By visits.",
        "site",
        digest.sites.map(({ site, visits }) => [site, visits]),
        "visit",
      ),
      ranking(
        "Apps",
        "By sightings.",
        "app",
        digest.apps.map(({ app, count }) => [app, count]),
        "sighting",
      ),
    ),
    mostSeen.length > 0 && card("You came back to", null, el("ul", {}, mostSeen)),
  ];
}

async function load() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const edges = Array.from({ length: DAYS + 1 }, (_, place) =>
    daysAgo((weeksAgo + 1) * DAYS - 1 - place),
  );
  const dates = [edges[0], edges[DAYS - 1]];
  const days = dates.map(dayOf);
  if (!weeksAgo && document.activeElement === next) previous.focus();
  next.disabled = !weeksAgo;
  body.setAttribute("aria-busy", "true");
  try {
    const [digest, { counts }, bars] = await Promise.all([
      get("digest", spanOf(days), signal),
      get("counts", { ...spanOf(days), of: "type" }, signal),
      activity(edges, {}, signal),
    ]);
    const nothing = emptyState("week", "Nothing from these days", "Try another week.");
    fill(title, `${rangeOf(...dates)} · ${counted(digest.total, "item")}`);
    fill(
      body,
      digest.gaps.map(notice),
      digest.total ? summary(digest, counts.type, bars, days) : nothing,
    );
  } catch (error) {
    if (signal.aborted) return;
    fill(title, rangeOf(...dates));
    fill(
      body,
      emptyState(
        "warning",
        "That did not work",
        error.message,
        button(".button", load, "Try again"),
      ),
    );
  }
  body.removeAttribute("aria-busy");
}

function go(by) {
  weeksAgo += by;
  load();
}

for (const change of ["forgot", "imported"])
  addEventListener(change, () => element.isConnected && load());

export function week() {
  fill(body);
  load();
  return element;
}
