// The search box, with the type and date filters.

import { el } from "./dom.js";
import { dayOf, daysAgo, TYPES } from "./format.js";
import { icon } from "./icons.js";

const TYPING_MS = 120;
// Each period's first and last day, in days ago.
const PERIODS = {
  "Any time": [],
  Today: [0, 0],
  Yesterday: [1, 1],
  "Last 7 days": [6, 0],
  "Last 30 days": [29, 0],
  "Last 12 months": [364, 0],
};
const CUSTOM = "Choose dates…";

function chip([type, name]) {
  const radio = el("input", { type: "radio", name: "type", value: type, checked: type === "all" });
  return el("label.chip", { "data-type": type }, radio, type !== "all" && icon(type), name);
}

/** A day in the browser's zone, as the instant at which it starts or ends. */
const edge = (day, time) =>
  day && Date.parse(`${day}T${time}`) ? new Date(`${day}T${time}`).toISOString() : "";

export function filters(onChange, extraControl) {
  const query = el("input", {
    type: "search",
    placeholder: "Search what you read, copied and saved",
    "aria-label": "Search",
    autocomplete: "off",
    // Some browsers send what is typed to a spelling service.
    spellcheck: "false",
    dir: "auto",
  });
  const options = [...Object.keys(PERIODS), CUSTOM].map((name) => el("option", {}, name));
  const period = el("select", { "aria-label": "Period" }, options);
  const [first, last] = [0, 1].map(() => el("input", { type: "date", max: "9999-12-31" }));
  const dates = el(
    "div.dates",
    { hidden: true },
    el("label", {}, "From", first),
    el("label", {}, "To", last),
  );
  const chips = Object.entries({ all: "All", ...TYPES }).map(chip);
  const form = el(
    "form.filters",
    { role: "search", autocomplete: "off" },
    el("label.search", {}, icon("search"), query, el("kbd", { "aria-hidden": "true" }, "/")),
    el(
      "div.narrowing",
      {},
      el("div.chips", { role: "radiogroup", "aria-label": "Type" }, chips),
      period,
      extraControl,
    ),
    dates,
  );
  let timer;

  function changed(delay = 0) {
    dates.hidden = period.value !== CUSTOM;
    clearTimeout(timer);
    timer = setTimeout(onChange, delay);
  }

  function setPeriod(name, days) {
    period.value = name;
    [first.value, last.value] = [days[0] ?? "", days[1] ?? ""];
    changed();
  }

  const days = () =>
    PERIODS[period.value]?.map((count) => dayOf(daysAgo(count))) ?? [first.value, last.value];

  form.addEventListener("input", ({ target }) => changed(target === query ? TYPING_MS : 0));
  form.addEventListener("submit", (event) => event.preventDefault());

  return {
    form,
    query,
    days,
    values: () => ({
      q: query.value.trim(),
      type: form.elements.type.value,
      after: edge(days()[0], "00:00:00"),
      before: edge(days()[1], "23:59:59.999"),
    }),
    toggleDay: (day) =>
      days().join() === `${day},${day}` ? setPeriod("Any time", []) : setPeriod(CUSTOM, [day, day]),
    widen() {
      form.elements.type.value = "all";
      setPeriod("Any time", []);
    },
  };
}
