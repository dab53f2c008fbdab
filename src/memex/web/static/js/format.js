// Names, numbers and times, as a person would say them.

export const TYPES = {
  clipboard: "Clipboard",
  screenshot: "Screenshots",
  download: "Files & links",
  note: "Notes",
  history: "History",
};

const KINDS = { clipboard: "Clip", screenshot: "Screenshot", note: "Note", history: "Page" };
const SUBTYPES = { pdf: "PDF", text: "Text file" };

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const kindOf = ({ type, subtype }) =>
  KINDS[type] ?? SUBTYPES[subtype] ?? capitalised(subtype);
export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const howOften = (count) => ["once", "twice"][count - 1] ?? counted(count, "time");

export function howSeen({ via, origin }) {
  const preposition = ["shared", "downloaded"].includes(via) ? "from" : "in";
  return origin ? `${capitalised(via)} ${preposition} ${origin}` : capitalised(via);
}

export const timeOf = (at) => new Date(at).toLocaleTimeString([], { timeStyle: "short" });

export const daysAfter = (date, count) =>
  new Date(date.getFullYear(), date.getMonth(), date.getDate() + count);
export const daysAgo = (count) => daysAfter(new Date(), -count);

/** When a YYYY-MM-DD begins in the browser's zone. A year that is half typed gives null. */
export const startOf = (day) => (day >= "1000" ? new Date(`${day}T00:00`) : null);

/** From the first day's start to the last one's end, as the daemon takes it. */
export function spanOf([first, last]) {
  const end = startOf(last) && new Date(daysAfter(startOf(last), 1) - 1);
  return { after: startOf(first)?.toISOString(), before: end?.toISOString() };
}

/** The local day, as YYYY-MM-DD. */
export function dayOf(at) {
  const date = new Date(at);
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

export function dateOf(at, month = "short") {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString([], { day: "numeric", month, year });
}

export const rangeOf = (first, last) =>
  dayOf(first) === dayOf(last) ? dateOf(first) : `${dateOf(first)} to ${dateOf(last)}`;

function nearDay(at) {
  return ["Today", "Yesterday"].find((_, count) => dayOf(at) === dayOf(daysAgo(count)));
}

export const dayName = (at) =>
  nearDay(at) ?? new Date(at).toLocaleDateString([], { weekday: "long" });
export const shortDay = (at) => nearDay(at) ?? dateOf(at);
export const momentOf = (at) => `${shortDay(at)}, ${timeOf(at)}`;
