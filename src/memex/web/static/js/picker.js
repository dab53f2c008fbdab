// Choosing a site, an app or a kind from those that the vault has, each with its count.

import { get } from "./api.js";
import { showDialog } from "./dialogs.js";
import { el, fill } from "./dom.js";
import { capitalised, kindOf } from "./format.js";
import { icon } from "./icons.js";
import { notice, tally } from "./parts.js";

const MOST_SHOWN = 100;
const HOLDINGS = {
  address: "an address",
  phone: "a phone number",
  email: "an email address",
  link: "a link",
  command: "a command",
  code: "code",
  error: "an error",
};

/** Each facet's heading, and what one of its values is called. */
export const FACETS = {
  site: ["Site", (site) => site],
  app: ["App", (app) => app],
  subtype: ["What it is", (subtype) => (subtype === "text" ? "Text" : kindOf({ subtype }))],
  via: ["How you met it", capitalised],
  has: ["What it holds", (name) => `Holds ${HOLDINGS[name] ?? name}`],
};

/** `asked` is the query and the filters that hold now. */
export function pick(title, facets, asked, onPick) {
  const typed = el("input", {
    type: "search",
    "aria-label": "Find by name",
    placeholder: "Find by name",
    autocomplete: "off",
    spellcheck: "false",
    autofocus: true,
  });
  const found = el("div.tallies", {}, el("p.soft", { role: "status" }, "Counting…"));
  const close = el(
    "button.tool",
    { "aria-label": "Close", onclick: () => dialog.close() },
    icon("close"),
  );
  const sheet = el(
    "div.sheet",
    { onkeydown: move },
    el("header", {}, el("h2", {}, title), close),
    typed,
    found,
  );
  const dialog = showDialog(".question.picker", title, sheet);

  async function move(event) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const takesFirst = event.key === "Enter" && event.target === typed;
    if (!by && !takesFirst) return;
    event.preventDefault();
    await drawn;
    const stops = [typed, ...found.querySelectorAll("button")];
    if (takesFirst) stops[1]?.click();
    else stops[stops.indexOf(event.target) + by]?.focus();
  }

  function choice(facet, [value, count], most) {
    const name = FACETS[facet][1](value);
    const choose = () => (dialog.close(), onPick(facet, value));
    return tally(name, count, most, "item", choose);
  }

  function group(facet, counts) {
    const [heading, nameOf] = FACETS[facet];
    const wanted = typed.value.trim().toLowerCase();
    const all = Object.entries(counts)
      .filter(([value, count]) => count && nameOf(value).toLowerCase().includes(wanted))
      .sort(([a, first], [b, second]) => second - first || a.localeCompare(b));
    if (!all.length) return null;
    return [
      facets.length > 1 && el("h3", {}, heading),
      el(
        "ul",
        {},
        all.slice(0, MOST_SHOWN).map((each) => choice(facet, each, all[0][1])),
      ),
      all.length > MOST_SHOWN &&
        el(
          "p.soft",
          {},
          `and ${(all.length - MOST_SHOWN).toLocaleString()} more. Type to find one.`,
        ),
    ];
  }

  const drawn = get("counts", { ...asked, of: facets }).then(
    ({ counts }) => {
      typed.oninput = () => {
        const groups = facets.map((facet) => group(facet, counts[facet])).filter(Boolean);
        fill(
          found,
          groups.length
            ? groups
            : el("p.soft", { role: "status" }, "There is none among these items."),
        );
      };
      typed.oninput();
    },
    (error) => fill(found, notice(error.message)),
  );
}
