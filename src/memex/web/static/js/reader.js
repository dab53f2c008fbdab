// An item's text: a stretch of it at a time, with its page markers and a way through its matches.

import { get } from "./api.js";
import { reporting } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";

// A place that lies deeper than this is loaded with only some of what leads up to it.
const DEEP = 3000;
const LEAD = 1500;
const STEP_BACK = 20_000;
// A match further than this from the place that was opened is not that place's.
const NEAR = 300;

export const startFor = (offset) => (offset > DEEP ? offset - LEAD : 0);

/** Offsets count characters, as the daemon does, and not JavaScript's halves of them. */
function drawn(content, start, spans, markers, at) {
  const letters = Array.from(content);
  const end = start + letters.length;
  const isHere = (offset) => offset >= start && offset < end;
  const cuts = [start, at, ...spans.flat(), ...markers.map(({ offset }) => offset)];
  const offsets = [...new Set(cuts.filter(isHere))].sort((a, b) => a - b);
  const markersAt = new Map(markers.map(({ offset, name }) => [offset, name]));
  const pieces = new DocumentFragment();
  let match = 0;
  offsets.forEach((offset, place) => {
    const text = letters.slice(offset - start, (offsets[place + 1] ?? end) - start).join("");
    const name = markersAt.get(offset);
    if (name) pieces.append(el("span.marker", { role: "separator", "aria-label": name }));
    if (offset === at) pieces.append(el("span.landing"));
    while (spans[match]?.[1] <= offset) match++;
    pieces.append(spans[match]?.[0] <= offset ? el("mark", { "data-match": match }, text) : text);
  });
  return pieces;
}

/** Runs `change`, and scrolls so that what `anchor` shows stays where it is on the screen. */
function keepingPlace(scroller, anchor, change) {
  const top = anchor.getBoundingClientRect().top;
  change();
  scroller.scrollTop += anchor.getBoundingClientRect().top - top;
}

/** `item` has the text from `start` on. `at` is the place to land on, if there is one. */
export function reader(item, start, { spans, skipped, total }, at) {
  let end = item.end;
  let isLoading = false;
  let current = spans.findIndex(([from, to]) => to > at && from < at + NEAR);
  const draw = (part, from) => el("span", {}, drawn(part.content, from, spans, item.markers, at));
  const text = el("div.text", { tabindex: -1 }, draw(item, start));
  const earlier = button(".button", () => extend(true), "Show earlier text");
  const later = button(".button", () => extend(false));
  const position = el("span.soft", { role: "status" });
  const marksOf = (match) => [...text.querySelectorAll(`[data-match="${match}"]`)];

  function update() {
    const focused = document.activeElement;
    earlier.hidden = !start;
    later.hidden = end >= item.length;
    if ([earlier, later].includes(focused) && focused.hidden) text.focus({ preventScroll: true });
    fill(later, `Show more (${counted(item.length - end, "character")} left)`);
    text.querySelectorAll(".current").forEach((mark) => mark.classList.remove("current"));
    marksOf(current).forEach((mark) => mark.classList.add("current"));
    const marker = item.markers.findLast(({ offset }) => offset <= spans[current]?.[0]);
    const number = (skipped + current + 1).toLocaleString();
    const count =
      current < 0 ? `${total.toLocaleString()} found` : `${number} of ${total.toLocaleString()}`;
    position.textContent = [count, marker?.name].filter(Boolean).join(" · ");
  }

  const extend = reporting(async (backwards) => {
    if (isLoading) return;
    const [first, last, from] = [start, end, Math.max(0, start - STEP_BACK)];
    const part = backwards ? { offset: from, length: start - from } : { offset: end };
    isLoading = true;
    const more = await get("item", { id: item.id, ...part }).finally(() => (isLoading = false));
    if (first !== start || last !== end) return; // A match elsewhere was shown meanwhile.
    // Its last line, since the first may be joined by the end of what comes before it.
    const anchor = text.firstChild.appendChild(el("span"));
    keepingPlace(text.closest("dialog") ?? text, anchor, () => {
      text[backwards ? "prepend" : "append"](draw(more, part.offset));
      [start, end] = backwards ? [from, end] : [start, more.end];
      update();
    });
    anchor.remove();
  });

  function land() {
    const target = marksOf(current)[0] ?? (at > 0 && text.querySelector(".landing"));
    if (!target) return;
    const { top, bottom } = target.getBoundingClientRect();
    if (top < innerHeight * 0.15 || bottom > innerHeight * 0.85)
      target.scrollIntoView({ block: "center" });
  }

  const step = reporting(async (by) => {
    if (!spans.length) return;
    const following = spans.filter(([from]) => from < at).length;
    const next = current < 0 ? following - (by < 0) : current + by;
    const match = (current = (next + spans.length) % spans.length);
    const [from, to] = spans[match];
    if (from < start || to > end) {
      const part = await get("item", { id: item.id, offset: startFor(from) });
      if (match !== current) return;
      [start, end] = [startFor(from), part.end];
      fill(text, draw(part, start));
    }
    update();
    land();
  });

  const arrow = (name, key, iconName, by) =>
    el(
      "button.tool",
      {
        "aria-label": name,
        "aria-keyshortcuts": key,
        title: `${name} (${key})`,
        onclick: () => step(by),
      },
      icon(iconName),
    );
  const controls =
    spans.length > 0 &&
    el(
      "div.matches",
      { role: "group", "aria-label": "Matches" },
      position,
      arrow("Previous match", "p", "up", -1),
      arrow("Next match", "n", "down", 1),
    );
  update();
  return { parts: [earlier, text, later], controls, land, step, start: () => start };
}
