// The main view: search results, or with no query a timeline.

import { get } from "./api.js";
import { chart } from "./chart.js";
import { reporting } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { filters } from "./filters.js";
import { counted } from "./format.js";
import { emptyState, notice } from "./parts.js";
import { dropUnusedPictures } from "./pictures.js";
import { appendRows } from "./rows.js";
import { selection } from "./selection.js";
import { onStatus } from "./status.js";

const rows = new Map();
const list = el("div.list");
const summary = el("div.outcome", { role: "status" });
const more = button(".button.more", () => load(true), "Show more");
const refresh = button(".button.refresh", showNewest, "The vault has changed. Refresh");
const activity = chart((day) => form.toggleDay(day));
let pending = null;
let fetched = 0;
let lastAnswer = null;
let expectsChange = false;

export const picked = selection(list, rows);
export const form = filters(() => load(), button(".button", picked.begin, "Select"));

function nothingFound({ q, type, after, before }) {
  if (type !== "all" || after || before) {
    const widen = button(".button", form.widen, "Clear the filters");
    return emptyState(
      "search",
      "Nothing with these filters",
      "It may be of another type, or from another day.",
      widen,
    );
  }
  if (q)
    return emptyState(
      "search",
      "Nothing matches",
      "Try fewer words, or ones that the item itself would use.",
    );
  const advice = "Copy some text, take a screenshot or run `memex add`, and it appears here.";
  return emptyState(
    "clipboard",
    "Nothing here yet",
    advice,
    el("a.button", { href: "#sources" }, "Check the sources"),
  );
}

function describe(asked, { gaps, corrections, more: hasMore }) {
  const corrected = Object.entries(corrections).map(
    ([typed, used]) => ` · “${typed}” read as “${used}”`,
  );
  const count = hasMore ? `The best ${rows.size} results` : counted(rows.size, "result");
  fill(
    summary,
    gaps.map(notice),
    !rows.size && nothingFound(asked),
    rows.size > 0 && asked.q && el("p.soft", {}, count, corrected),
  );
}

function empty() {
  rows.clear();
  fill(list);
  dropUnusedPictures();
  picked.update();
  more.hidden = refresh.hidden = true;
}

async function load(appending = false) {
  // While a new list is on its way, the old one has no next page.
  if (appending && pending) return;
  pending?.abort();
  const request = (pending = new AbortController());
  const asked = form.values();
  const offset = appending ? fetched : 0;
  list.setAttribute("aria-busy", "true");
  activity.choose(form.days());
  try {
    const answer = await get("items", { ...asked, offset }, request.signal);
    if (!appending) empty();
    // An item that arrived since the last page pushes one that is already shown onto this one.
    const fresh = answer.rows.filter((row) => !rows.has(row.id));
    fresh.forEach((row) => rows.set(row.id, row));
    fetched = offset + answer.rows.length;
    element.classList.toggle("searching", Boolean(asked.q));
    appendRows(list, fresh, Boolean(asked.q));
    more.hidden = !answer.more;
    describe(asked, (lastAnswer = answer));
  } catch (error) {
    if (request.signal.aborted) return;
    if (!appending) empty();
    fill(
      summary,
      emptyState(
        "warning",
        "That did not work",
        error.message,
        button(".button", () => load(), "Try again"),
      ),
    );
  }
  pending = null;
  list.removeAttribute("aria-busy");
}

function showNewest() {
  scrollTo(0, 0);
  load();
}

const drawActivity = reporting(async () => activity.draw(await get("activity")));

function removeRows({ detail: ids }) {
  const gone = new Set(ids.filter((id) => rows.delete(id)));
  const all = [...list.querySelectorAll(".row")];
  const place = all.findIndex((row) => gone.has(row.dataset.id));
  all.filter((row) => gone.has(row.dataset.id)).forEach((row) => row.remove());
  list.querySelectorAll("section:not(:has(.row))").forEach((day) => day.remove());
  fetched -= gone.size;
  expectsChange = element.isConnected;
  picked.update();
  const left = [...list.querySelectorAll(".opener")];
  if (gone.size) (left[place] ?? left.at(-1))?.focus();
  if (rows.size) describe(form.values(), lastAnswer);
  else load();
}

/** Reloading must not take away the user's place, selection or focus. */
const isInUse = () =>
  scrollY > 0 ||
  !picked.bar.hidden ||
  list.contains(document.activeElement) ||
  document.querySelector("dialog");

const contents = (status) =>
  JSON.stringify([status?.total, status?.bySource, status?.gaps, status?.offline]);

onStatus((status, previous) => {
  if (
    status.offline ||
    !previous ||
    !element.isConnected ||
    contents(status) === contents(previous)
  )
    return;
  drawActivity();
  if (!isInUse()) load();
  else if (!expectsChange) refresh.hidden = false;
  expectsChange = false;
});
addEventListener("forgot", removeRows);
new IntersectionObserver(([entry]) => entry.isIntersecting && load(true), {
  rootMargin: "300px",
}).observe(more);

const parts = [form.form, refresh, activity.element, summary, list, more, picked.bar];
const element = el("div.library", {}, el("h1.unseen", {}, "Vault"), parts);

export function library() {
  empty();
  load();
  drawActivity();
  return element;
}
