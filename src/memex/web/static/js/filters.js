// The search box, with the filters and the order.

import { button, el, fill } from "./dom.js";
import { dayOf, daysAgo, spanOf, TYPES } from "./format.js";
import { icon } from "./icons.js";
import { FACETS, pick } from "./picker.js";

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
const PICKERS = { Site: ["site"], App: ["app"], Kind: ["subtype", "via", "has"] };
const SEARCH_ORDERS = { "": "Best match", newest: "Newest first", oldest: "Oldest first" };
const LIST_ORDERS = { "": "Newest first", oldest: "Oldest first", most_seen: "Most seen" };

function chip([type, name]) {
  const radio = el("input", { type: "radio", name: "type", value: type, checked: type === "all" });
  const parts = type === "all" ? name : [icon(type), name, " ", el("span.count")];
  return el("label.chip", { "data-type": type }, radio, parts);
}

export function filters(onChange, extraControls) {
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
  const order = el("select", { "aria-label": "Order" });
  const [first, last] = [0, 1].map(() => el("input", { type: "date", max: "9999-12-31" }));
  const dates = el("div.dates", {}, el("label", {}, "From", first), el("label", {}, "To", last));
  const chips = Object.entries({ all: "All", ...TYPES }).map(chip);
  const pickers = Object.entries(PICKERS).map(([name, facets]) => {
    const onclick = () => pick(name, facets, values(), choose);
    return el("button.button.opens", { type: "button", "aria-haspopup": "dialog", onclick }, name);
  });
  const pills = el("div.pills");
  const form = el(
    "form.filters",
    { role: "search", autocomplete: "off" },
    el("label.search", {}, icon("search"), query, el("kbd", { "aria-hidden": "true" }, "/")),
    el("div.chips", { role: "radiogroup", "aria-label": "Type" }, chips),
    el("div.narrowing", {}, pickers, period, order, el("div.actions", {}, extraControls)),
    el("div.chosen", {}, pills, dates),
  );
  // The value of each facet that was picked.
  let picked = {};
  let orders, timer;

  function pill([facet, value]) {
    const name = FACETS[facet][1](value);
    const remove = () => {
      pickers[Object.values(PICKERS).findIndex((some) => some.includes(facet))].focus();
      choose(facet, null);
    };
    const element = button(".pill", remove, el("bdi", {}, name), icon("close"));
    element.setAttribute("aria-label", `Remove the filter ${name}`);
    return element;
  }

  function draw() {
    dates.hidden = period.value !== CUSTOM;
    fill(
      pills,
      Object.entries(picked)
        .filter(([, value]) => value)
        .map(pill),
    );
    const offered = query.value.trim() ? SEARCH_ORDERS : LIST_ORDERS;
    if (orders === offered) return;
    const kept = order.value;
    orders = offered;
    fill(
      order,
      Object.entries(orders).map(([value, name]) => new Option(name, value)),
    );
    order.value = kept in orders ? kept : "";
  }

  function flush() {
    if (!timer) return;
    clearTimeout(timer);
    timer = null;
    onChange();
  }

  function changed(delay = 0) {
    draw();
    clearTimeout(timer);
    timer = setTimeout(flush, delay);
  }

  function choose(facet, value) {
    picked[facet] = value;
    // A type and a subtype are one filter.
    if (facet === "subtype") form.elements.type.value = "all";
    changed();
  }

  function setDays(days) {
    period.value = days.length ? CUSTOM : "Any time";
    [first.value, last.value] = [days[0] ?? "", days[1] ?? ""];
    changed();
  }

  const days = () =>
    PERIODS[period.value]?.map((count) => dayOf(daysAgo(count))) ?? [first.value, last.value];

  /** The filters that are set, as the daemon names them. */
  function narrowing() {
    const { subtype, ...others } = picked;
    const type = subtype ?? (form.elements.type.value !== "all" && form.elements.type.value);
    const all = Object.entries({ type, ...others, ...spanOf(days()) });
    return Object.fromEntries(all.filter(([, value]) => value));
  }

  const values = () => ({ q: query.value.trim(), order: order.value, ...narrowing() });

  /** Replaces the query and every filter. */
  function set({ q = "", type = "all", days = [], ...facets }) {
    [query.value, form.elements.type.value, picked] = [q, type, facets];
    setDays(days);
  }

  form.addEventListener("input", ({ target }) => {
    if (target.name === "type") picked.subtype = null;
    changed(target === query ? TYPING_MS : 0);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  draw();

  return {
    form,
    query,
    days,
    narrowing,
    values,
    set,
    flush,
    toggleDays: (some) => setDays(days().join() === some.join() ? [] : some),
    widen: () => set({ q: query.value }),
    showCounts(counts) {
      for (const each of chips.slice(1))
        fill(each.lastChild, counts?.[each.dataset.type].toLocaleString());
    },
  };
}
