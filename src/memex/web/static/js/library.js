// The main view: search results, or with no query a timeline.

import { ask, get } from "./api.js";
import { activity, chart, edgesAround } from "./chart.js";
import { reporting } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { filters } from "./filters.js";
import { forgetWithin } from "./forget.js";
import { counted } from "./format.js";
import { showImports } from "./importing.js";
import { emptyState, notice } from "./parts.js";
import { dropUnusedPictures } from "./pictures.js";
import { appendRows } from "./rows.js";
import { selection } from "./selection.js";
import { onStatus } from "./status.js";

const OWN_CHANGE_MS = 3000;

const rows = new Map();
const list = el("div.list");
const summary = el("div.outcome", { role: "status" });
const ending = el("div", { role: "status" });
const more = button(".button.more", loadMore, "Show more");
const refresh = button(".button.refresh", load, "The vault has changed. Refresh");
const bars = chart((days) => form.toggleDays(days));
// The list that is shown, or on its way: what it was asked by, and how far it has come.
let current = null;
let counting = null;
// Until then, a change in the vault is taken for the page's own doing.
let ownChangeUntil = 0;
const expectChange = () => (ownChangeUntil = Date.now() + OWN_CHANGE_MS);

export const picked = selection(list, rows);
export const form = filters(load, [
  button(".button", picked.begin, "Select"),
  button(".button", showImports, "Import"),
]);

function nothingFound({ asked, narrowing }) {
  if (Object.keys(narrowing).length) {
    const widen = button(".button", form.widen, "Clear the filters");
    const advice = "It may be of another kind, or from another place or day.";
    return emptyState("search", "Nothing with these filters", advice, widen);
  }
  if (asked.q)
    return emptyState(
      "search",
      "Nothing matches",
      "Try fewer words, or ones that the item itself would use.",
    );
  const advice = "Copy some text, take a screenshot or drop an export here, and it appears.";
  return emptyState(
    "clipboard",
    "Nothing here yet",
    advice,
    el("a.button", { href: "#sources" }, "Check the sources"),
  );
}

function describe() {
  const { gaps, corrections } = current.firstPage;
  const corrected = Object.entries(corrections).map(
    ([typed, used]) => ` · “${typed}” read as “${used}”`,
  );
  const which = current.asked.order ? "first" : "best";
  const isWhole = more.hidden && !ending.firstChild;
  const count = isWhole
    ? counted(rows.size, "result")
    : `The ${which} ${counted(rows.size, "result")}`;
  fill(
    summary,
    gaps.map(notice),
    !rows.size && nothingFound(current),
    rows.size > 0 && current.asked.q && el("p.soft", {}, count, corrected),
  );
}

function empty() {
  rows.clear();
  [list, ending].forEach((part) => fill(part));
  dropUnusedPictures();
  picked.update();
  more.hidden = refresh.hidden = true;
}

const isByTime = ({ q, order }) => !q && order !== "most_seen";

function add(page) {
  page.rows.forEach((row) => rows.set(row.id, row));
  appendRows(list, page.rows, !isByTime(current.asked));
  current.reached = page.rows.at(-1)?.seen.at;
  more.hidden = !page.more;
  const advice = "A search ends here. Add a word or a filter to reach the others.";
  fill(ending, page.isCut && notice(advice));
  describe();
  // If the end is still in view, nothing else would ask for the next page.
  nearingTheEnd.unobserve(more);
  nearingTheEnd.observe(more);
}

const failure = (error, retry) =>
  emptyState("warning", "That did not work", error.message, button(".button", retry, "Try again"));

async function drawCounts() {
  counting?.abort();
  const { signal } = (counting = new AbortController());
  // Without its counts the list is still of use, and it tells of its own failures.
  const answer = await get("counts", { ...current.asked, of: "type" }, signal).catch(() => null);
  if (!signal.aborted) form.showCounts(answer?.counts.type);
}

/** The chart has days of its own, and follows every other filter. */
function chartOf({ asked, days, request }) {
  const timeless = { ...asked, after: "", before: "" };
  return asked.q ? null : activity(edgesAround(days), timeless, request.signal);
}

const drawBeside = reporting(async () => {
  const shown = current;
  drawCounts();
  try {
    bars.draw(await chartOf(shown), shown.days);
  } catch (error) {
    if (shown === current) throw error;
  }
});

async function loadFirst(shown) {
  list.setAttribute("aria-busy", "true");
  try {
    const firstPage = get("items", shown.asked, shown.request.signal);
    const [page, days] = await Promise.all([firstPage, chartOf(shown)]);
    if (shown !== current) return;
    empty();
    element.classList.toggle("searching", Boolean(shown.asked.q));
    bars.draw(days, shown.days);
    add((shown.firstPage = page));
  } catch (error) {
    if (shown !== current) return;
    empty();
    fill(summary, failure(error, load));
  }
  if (element.isConnected) scrollTo(0, 0);
  list.removeAttribute("aria-busy");
  shown.loading = null;
  drawCounts();
}

function load() {
  current?.request.abort();
  const request = new AbortController();
  current = { asked: form.values(), narrowing: form.narrowing(), days: form.days(), request };
  current.loading = loadFirst(current);
}

async function loadMore() {
  const shown = current;
  if (shown.loading || shown.isGrowing) return;
  shown.isGrowing = true;
  // A timeline goes on from where it has reached, so that newcomers do not land among older rows.
  const bound = shown.asked.order === "oldest" ? "after" : "before";
  const onward = isByTime(shown.asked) ? { [bound]: shown.reached } : {};
  const asked = { ...shown.asked, ...onward, shown: [...rows.values()].map((row) => row.key) };
  try {
    const page = await ask("items", asked, shown.request.signal);
    if (shown === current) add(page);
  } catch (error) {
    if (shown !== current) return;
    more.hidden = true;
    fill(ending, failure(error, loadMore));
  }
  shown.isGrowing = false;
}

/** Acts on the list for what has been typed, waiting for it if need be. More typing calls it off. */
export async function onceLoaded(action) {
  form.flush();
  const awaited = current;
  if (awaited.loading) await awaited.loading;
  if (awaited === current && awaited.asked.q === form.values().q) action();
}

function removeRows({ detail: ids }) {
  const gone = new Set(ids.filter((id) => rows.delete(id)));
  const all = [...list.querySelectorAll(".row")];
  const place = all.findIndex((row) => gone.has(row.dataset.id));
  all.filter((row) => gone.has(row.dataset.id)).forEach((row) => row.remove());
  list.querySelectorAll("section:not(:has(.row))").forEach((day) => day.remove());
  expectChange();
  picked.update();
  if (!element.isConnected) return;
  const left = [...list.querySelectorAll(".opener")];
  if (gone.size) (left[place] ?? left.at(-1))?.focus();
  if (!rows.size || current.loading) return load();
  describe();
  drawBeside();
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
  if (!isInUse()) load();
  else if (Date.now() > ownChangeUntil) refresh.hidden = false;
});
addEventListener("forgot", removeRows);
addEventListener("imported", () => {
  expectChange();
  if (element.isConnected) load();
});
forgetWithin(() => (element.isConnected ? current.narrowing : {}));
const nearingTheEnd = new IntersectionObserver(
  (entries) => entries.at(-1).isIntersecting && loadMore(),
  { rootMargin: "300px" },
);

const parts = [form.form, refresh, bars.element, summary, list, more, ending, picked.bar];
const element = el("div.library", {}, el("h1.unseen", {}, "Vault"), parts);

export function library() {
  empty();
  load();
  return element;
}
