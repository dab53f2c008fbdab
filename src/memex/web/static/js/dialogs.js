// Dialogs, questions and passing messages.

import { button, el, prose } from "./dom.js";

const TOAST_MS = 6000;

/** Shows a modal dialog, which leaves the page again when it is closed. */
export function showDialog(classes, label, ...children) {
  const dialog = el(`dialog${classes}`, { "aria-label": label }, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("mousedown", ({ target, detail }) => {
    // Not the second half of the double click that opened it.
    if (target === dialog && detail < 2) dialog.close();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function toast(message, isError = false) {
  document.querySelector(".toast")?.remove();
  const role = isError ? "alert" : "status";
  const note = el("div.toast", { role }, prose(message));
  // Anything outside an open modal dialog would be hidden behind it.
  ([...document.querySelectorAll("dialog[open]")].pop() ?? document.body).append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** Wraps a listener so that its failure is told to the user. */
export const reporting =
  (action) =>
  async (...values) => {
    try {
      await action(...values);
    } catch (error) {
      toast(error.message, true);
    }
  };

/** Asks before something that cannot be undone. `details` is a sentence, or elements. */
export function confirmChange(question, details, agree, cancel = "Cancel") {
  const dialog = showDialog(
    ".question",
    question,
    el(
      "div.sheet",
      {},
      el("h2", {}, question),
      typeof details === "string" ? el("p.soft", {}, details) : details,
      el(
        "div.actions",
        {},
        button(".button", () => dialog.close(), cancel),
        button(".button.solid", () => dialog.close("yes"), agree),
      ),
    ),
  );
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}

export function confirmForgetting(
  question,
  labels,
  count,
  cancel = "Cancel",
  agree = "Forget",
  choice = null,
) {
  const details = [
    el(
      "ul.doomed",
      {},
      labels.slice(0, 5).map((label) => el("li", { dir: "auto" }, label)),
      count > 5 && el("li.soft", {}, `and ${(count - 5).toLocaleString()} more`),
    ),
    choice,
    el(
      "p.soft",
      {},
      "This erases Memex's copy and cannot be undone. Your original files and notes stay where they are.",
    ),
  ];
  return confirmChange(question, details, agree, cancel);
}
