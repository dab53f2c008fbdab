import { showDialog } from "./dialogs.js";
import { button, el } from "./dom.js";
import { form, onceLoaded, picked } from "./library.js";

const SHORTCUTS = [
  [["/"], "Search"],
  [["↓", "j"], "Next item"],
  [["↑", "k"], "Previous item"],
  [["Enter"], "Open the item"],
  [["n", "p"], "Next or previous match in the item"],
  [["x"], "Select the item"],
  [["Delete"], "Forget the selection, or the row"],
  [["Esc"], "Close, or select nothing"],
  [["1", "2", "…"], "Switch view"],
];

export function showShortcuts() {
  const lines = SHORTCUTS.map(([keys, effect]) => [
    el(
      "dt",
      {},
      keys.map((key) => el("kbd", {}, key)),
    ),
    el("dd", {}, effect),
  ]);
  const close = el(
    "div.actions",
    {},
    button(".button", () => dialog.close(), "Close"),
  );
  const title = "Keyboard shortcuts";
  const dialog = showDialog(
    ".question",
    title,
    el("div.sheet", {}, el("h2", {}, title), el("dl.facts", {}, lines), close),
  );
}

const focusedRow = () => document.activeElement.closest(".row");

function step(by) {
  const rows = [...document.querySelectorAll(".row")];
  const place = rows.indexOf(focusedRow()) + by;
  (place < 0 ? form.query : rows[place]?.querySelector(".opener"))?.focus();
}

const toFirstRow = () => onceLoaded(() => document.activeElement === form.query && step(1));

function search() {
  location.hash = "#vault";
  form.query.focus();
  form.query.select();
}

const goTo = (place) => () => document.querySelectorAll("nav a")[place]?.click();

const ACTIONS = {
  "/": search,
  "?": showShortcuts,
  j: () => step(1),
  k: () => step(-1),
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  x: () => focusedRow()?.querySelector(".pick input").click(),
  Delete: picked.forgetChosen,
  Backspace: picked.forgetChosen,
  Escape: picked.clear,
  ...Object.fromEntries([...Array(9).keys()].map((place) => [place + 1, goTo(place)])),
};
const IN_EVERY_VIEW = /^[/?\d]$/;

function actionFor({ key, target }) {
  if (target === form.query) return ["ArrowDown", "Enter"].includes(key) ? toFirstRow : null;
  if (target.matches("select, input:not([type=checkbox], [type=radio])")) return null;
  if (target.matches("[type=radio]") && key.startsWith("Arrow")) return null;
  return form.query.isConnected || IN_EVERY_VIEW.test(key) ? ACTIONS[key] : null;
}

addEventListener("keydown", (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    event.isComposing ||
    document.querySelector("dialog[open]")
  )
    return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
