// What is kept out: pauses, exclusions, and the secret filter's work.

import { signOut } from "./api.js";
import { reporting } from "./dialogs.js";
import { button, el } from "./dom.js";
import { exclusions } from "./exclusions.js";
import { capitalised } from "./format.js";
import { card, line, notice, pageHeading } from "./parts.js";
import { pauseButton, pausedUntil, resumeButton } from "./pause.js";

const DURATIONS = { "15 minutes": "15m", "1 hour": "1h", "1 day": "24h", "Until I resume": "" };
const REASONS = {
  excluded: "Matched an exclusion",
  paused: "Met during a pause",
  forgotten: "Forgotten before",
};

function pausing(paused) {
  if (paused)
    return card(
      "Capture is paused",
      `${pausedUntil(paused)}.`,
      el("div.actions", {}, resumeButton()),
    );
  const buttons = Object.entries(DURATIONS).map(([name, duration]) => pauseButton(name, duration));
  return card(
    "Pause",
    "What happens during a pause is not picked up afterwards.",
    el("div.actions", {}, buttons),
  );
}

function tally(title, counts) {
  const ranked = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  const lines = ranked.map(([reason, count]) =>
    line(
      null,
      REASONS[reason] ?? capitalised(reason),
      "",
      el("strong", {}, count.toLocaleString()),
    ),
  );
  return el(
    "div",
    {},
    el("h3", {}, title),
    lines.length ? el("ul", {}, lines) : el("p.soft", {}, "Nothing so far."),
  );
}

export function privacy(status) {
  const fetching = status.fetchesLinks
    ? "Links that you copy or share are fetched from their sites, so that their text can be searched. Settings has the switch."
    : "Link fetching is off, so capture makes no request to any site.";
  const leftovers = status.leftovers.join(", ");
  return [
    pageHeading("Privacy", "Decide what Memex never sees, and check what it has kept out."),
    status.erasurePending &&
      notice("Forgotten text is not erased yet: another program is still reading the vault."),
    leftovers && notice(`The TypeScript Memex's files still hold its old text: ${leftovers}.`),
    pausing(status.paused),
    exclusions(status.rules),
    card(
      "Kept out",
      "Only the kind and the count are recorded, never the text.",
      el(
        "div.columns",
        {},
        tally("Skipped", status.skipped),
        tally("Redacted inside items", status.redacted),
      ),
    ),
    card("Links", fetching),
    card(
      "This browser",
      "It stays signed in for 30 days.",
      el("div.actions", {}, button(".button", reporting(signOut), "Sign out")),
    ),
  ];
}
