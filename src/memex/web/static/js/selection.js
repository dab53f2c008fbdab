// Which rows are ticked, and the bar that offers to forget them.

import { reporting } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { forget } from "./forget.js";
import { icon } from "./icons.js";

/** `rows` maps the id of each row in `list` to its data. */
export function selection(list, rows) {
  const boxes = () => [...list.querySelectorAll(".pick input")];
  const rowOf = (element) => rows.get(element.closest(".row")?.dataset.id);
  const chosen = () =>
    boxes()
      .filter((box) => box.checked)
      .map(rowOf);
  const count = el("strong", { role: "status" });
  let lastTicked = null;

  function update() {
    const size = chosen().length;
    bar.hidden = !size;
    forgetButton.disabled = !size;
    fill(count, `${size.toLocaleString()} selected`);
  }

  function setAll(checked) {
    boxes().forEach((box) => (box.checked = checked));
    update();
  }

  /** The ticked rows or, if there are none, the one that has the focus. */
  const forgetChosen = reporting(async () => {
    const items = chosen().length ? chosen() : [rowOf(document.activeElement)].filter(Boolean);
    if (items.length) await forget(items);
  });

  list.addEventListener("click", ({ target, shiftKey }) => {
    if (!target.matches(".pick input")) return;
    const all = boxes();
    const ends = [all.indexOf(lastTicked), all.indexOf(target)].sort((a, b) => a - b);
    if (shiftKey && ends[0] >= 0) {
      all.slice(ends[0], ends[1] + 1).forEach((box) => (box.checked = target.checked));
    }
    lastTicked = target;
    update();
  });

  const forgetButton = button(".button.solid", forgetChosen, icon("trash"), "Forget");
  const bar = el(
    "div.selection",
    { hidden: true, role: "toolbar", "aria-label": "Selection" },
    count,
    button(".plain", () => setAll(true), "All shown"),
    button(".plain", () => setAll(false), "Cancel"),
    forgetButton,
  );

  /** Shows the tick boxes, for those who have no pointer to find them with. */
  function begin() {
    update();
    bar.hidden = false;
  }

  return { bar, begin, update, forgetChosen, clear: () => setAll(false) };
}
