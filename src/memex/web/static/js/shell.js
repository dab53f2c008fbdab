// The frame around every view: navigation, and whether Memex is capturing.

import { button, el, fill } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { showShortcuts } from "./keyboard.js";
import { notice } from "./parts.js";
import { pauseButton, pausedUntil, resumeButton } from "./pause.js";
import { onStatus } from "./status.js";

const PLACES = {
  vault: ["Vault", "search"],
  week: ["Week", "week"],
  sources: ["Sources", "pulse"],
  privacy: ["Privacy", "shield"],
  clients: ["Clients", "chat"],
  settings: ["Settings", "sliders"],
};

const links = Object.entries(PLACES).map(([place, [name, iconName]]) =>
  el("a", { href: `#${place}` }, icon(iconName), name),
);
const capture = el("div.capture", { role: "group", "aria-label": "Capture" });
const banner = el("div.banner");
export const view = el("div");

/** A state, its name, a detail, and the button that changes it. */
function captureState(status) {
  if (status.offline) return ["failing", "Not answering", "Is the daemon running?"];
  if (status.paused) return ["paused", "Paused", pausedUntil(status.paused), resumeButton()];
  const count = (state) => status.sources.filter((source) => source.state === state).length;
  const held = counted(status.total, "item");
  if (status.isDemo)
    return ["off", "Demo vault", `${counted(status.total, "invented item")}. Nothing is captured.`];
  if (count("failing"))
    return [
      "failing",
      `${counted(count("failing"), "source")} failing`,
      held,
      pauseButton("Pause"),
    ];
  if (Object.keys(status.daemon.trouble ?? {}).length)
    return ["failing", "Needs attention", "See Sources", pauseButton("Pause")];
  return count("ok")
    ? ["ok", "Capturing", held, pauseButton("Pause")]
    : ["off", "No source is on", held];
}

onStatus((status) => {
  const [state, name, detail, control] = captureState(status);
  const hadFocus = capture.contains(document.activeElement);
  fill(
    capture,
    el("a.state", { href: "#sources", "data-state": state }, name),
    el("p.soft", {}, detail),
    control,
  );
  if (hadFocus) control?.focus();
  fill(banner, status.offline && notice(status.offline));
});

export function markPlace(place) {
  links.forEach((link) =>
    link.setAttribute("aria-current", link.hash === `#${place}` ? "page" : "false"),
  );
}

export const shell = () => [
  el(
    "aside.side",
    {},
    el("a.brand", { href: "#vault" }, el("img", { src: "/app/static/icon.svg", alt: "" }), "Memex"),
    el("nav", { "aria-label": "Views" }, links),
    capture,
    button(".plain.hint", showShortcuts, el("kbd", {}, "?"), "Keyboard shortcuts"),
  ),
  el("main", {}, banner, view),
];
