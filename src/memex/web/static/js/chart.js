// Activity by day and type. A bar is a button that shows its day.

import { el, fill } from "./dom.js";
import { counted, dateOf, dayOf, daysAgo, TYPES } from "./format.js";

const sum = (counts) => Object.values(counts).reduce((total, count) => total + count, 0);

function bar(date, counts, most, onPick) {
  const label = `${dateOf(date)}: ${counted(sum(counts), "sighting")}`;
  const parts = Object.keys(TYPES)
    .filter((type) => counts[type])
    .map((type) => {
      const part = el("span", { "data-type": type });
      part.style.height = `${(100 * counts[type]) / most}%`;
      return part;
    });
  const day = dayOf(date);
  const attributes = { title: label, "aria-label": label, "data-day": day, tabindex: -1 };
  return el("button.bar", { ...attributes, onclick: () => onPick(day) }, parts);
}

function moveAlong({ key, target }) {
  ({ ArrowLeft: target.previousSibling, ArrowRight: target.nextSibling })[key]?.focus();
}

export function chart(onPick) {
  const element = el("figure.chart", { "aria-label": "Activity", hidden: true });
  let chosen = [];

  function choose(days) {
    chosen = days;
    const [first, last] = days;
    for (const each of element.querySelectorAll(".bar")) {
      const { day } = each.dataset;
      each.classList.toggle("outside", Boolean((first && day < first) || (last && day > last)));
    }
  }

  function draw({ span, days }) {
    const dates = Array.from({ length: span }, (_, place) => daysAgo(span - 1 - place));
    const counts = dates.map((date) => days[dayOf(date)] ?? {});
    const most = Math.max(...counts.map(sum));
    const bars = dates.map((date, place) => bar(date, counts[place], most, onPick));
    bars.at(-1).tabIndex = 0;
    const ticks = [dateOf(dates[0]), dateOf(dates[Math.floor(span / 2)]), "Today"];
    fill(
      element,
      el("div.bars", { onkeydown: moveAlong }, bars),
      el(
        "figcaption",
        {},
        ticks.map((tick) => el("span", {}, tick)),
      ),
    );
    element.hidden = !most;
    choose(chosen);
  }

  return { element, draw, choose };
}
