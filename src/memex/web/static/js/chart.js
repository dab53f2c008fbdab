// Activity by day and type. A bar is a button that shows its days.

import { ask } from "./api.js";
import { el, fill } from "./dom.js";
import { counted, dateOf, dayOf, daysAfter, daysAgo, rangeOf, startOf, TYPES } from "./format.js";

const USUAL_BARS = 42;
const MOST_BARS = 53;
const DAY_MS = 86_400_000;

const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);

/** Where each bar begins and the last one ends: six weeks, moved or widened to hold these days. */
export function edgesAround(days) {
  const [first, last] = [startOf(days[0]), startOf(days[1])];
  const usual = daysAgo(USUAL_BARS - 1);
  const isOlder = (first ?? last ?? usual) < usual;
  const end = daysAfter(isOlder && last && last < daysAgo(0) ? last : daysAgo(0), 1);
  const span = isOlder && first ? Math.round((end - first) / DAY_MS) : 0;
  const step = Math.max(1, Math.ceil(span / MOST_BARS));
  const count = Math.max(USUAL_BARS, Math.ceil(span / step));
  return Array.from({ length: count + 1 }, (_, place) => daysAfter(end, (place - count) * step));
}

/** The edges are the browser's, so that the chart's days are those of the list. */
export async function activity(edges, filters, signal = undefined) {
  const { bars } = await ask("activity", { ...filters, edges: edges.map(Number) }, signal);
  return bars.map((counts, place) => ({
    dates: [edges[place], daysAfter(edges[place + 1], -1)],
    counts,
    total: sum(counts),
  }));
}

function moveAlong({ key, target }) {
  ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling })[key]?.focus();
}

/** Those outside the `chosen` days are dimmed. */
export function barsOf(bars, onPick, chosen = []) {
  const most = Math.max(...bars.map(({ total }) => total));
  const buttons = bars.map(({ dates, counts, total }) => {
    const label = `${rangeOf(...dates)}: ${counted(total, "sighting")}`;
    const parts = Object.keys(TYPES)
      .filter((type) => counts[type])
      .map((type) => {
        const part = el("span", { "data-type": type });
        part.style.height = `${(100 * counts[type]) / most}%`;
        return part;
      });
    const days = dates.map(dayOf);
    const isOutside = (chosen[0] && days[1] < chosen[0]) || (chosen[1] && days[0] > chosen[1]);
    const attributes = { title: label, "aria-label": label, "data-day": days[0], tabindex: -1 };
    const onclick = () => onPick(days);
    return el(`button.bar${isOutside ? ".outside" : ""}`, { ...attributes, onclick }, parts);
  });
  buttons.at(-1).tabIndex = 0;
  return el("div.bars", { onkeydown: moveAlong }, buttons);
}

export function chart(onPick) {
  const element = el("figure.chart", { "aria-label": "Activity", hidden: true });

  function draw(bars, chosen) {
    element.hidden = !bars?.some(({ total }) => total);
    if (element.hidden) return;
    const focused = element.querySelector(":focus")?.dataset.day;
    const ticks = [bars[0].dates[0], bars[bars.length >> 1].dates[0], bars.at(-1).dates[1]].map(
      (date) => el("span", {}, dayOf(date) === dayOf(daysAgo(0)) ? "Today" : dateOf(date)),
    );
    fill(element, barsOf(bars, onPick, chosen), el("figcaption", {}, ticks));
    element.querySelector(`[data-day="${focused}"]`)?.focus();
  }

  return { element, draw };
}
