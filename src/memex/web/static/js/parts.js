// Small pieces that several views share.

import { el, prose } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";

export const typeBadge = (type) => el("span.badge", { "data-type": type }, icon(type));

export const notice = (message) =>
  el("p.notice", {}, icon("warning"), el("span", {}, prose(message)));

export const emptyState = (iconName, title, advice, action = null) =>
  el("div.empty", {}, icon(iconName), el("h2", {}, title), el("p", {}, prose(advice)), action);

export const pageHeading = (title, lead) =>
  el("header.heading", {}, el("h1", {}, title), el("p.soft", {}, lead));

export const card = (title, lead, ...children) =>
  el(
    "section.card",
    { "aria-label": title },
    el("h2", {}, title),
    lead && el("p.soft", {}, prose(lead)),
    children,
  );

/** A line of a card: an icon or badge, a name over its detail, and something at the far end. */
export const line = (first, name, detail, last = null) =>
  el(
    "li.line",
    {},
    first,
    el("div", {}, el("bdi", {}, name), detail && el("p.soft", {}, detail)),
    last,
  );

/** A name and its count, over a bar that shows its share of the `most`. */
export function tally(name, count, most, noun, onclick) {
  const attributes = { type: "button", "aria-label": `${name}, ${counted(count, noun)}`, onclick };
  const choice = el(
    "button.tally",
    attributes,
    el("bdi", {}, name),
    el("span.soft", {}, count.toLocaleString()),
  );
  choice.style.setProperty("--share", `${(100 * count) / most}%`);
  return el("li", {}, choice);
}
