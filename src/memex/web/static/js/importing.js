// Importing exports, dropped anywhere on the page or chosen with a button.

import { get, upload } from "./api.js";
import { showDialog, toast } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { icon } from "./icons.js";
import { notice } from "./parts.js";
import { refreshStatus } from "./status.js";

const WHAT =
  "An export from ChatGPT, Claude, Google Takeout, Safari, Pocket, Instapaper or Raindrop, a browser's bookmarks, or Memex's own. Zipped or not, up to 1\u00a0GB.";
const FOLDER = "That is a folder. Zip it first, or use `memex import FOLDER` in a terminal.";
const STOPPED = "Stopped. What was imported stays, and importing the file again adds the rest.";

const hint = el(
  "div.dropping",
  {},
  el("div.empty", {}, icon("import"), el("h2", {}, "Drop to import"), el("p", {}, WHAT)),
);
// The dialog's own function that takes more files, while it is open.
let enqueue = null;

async function send(file, restore, bar, signal) {
  if (file.isFolder) throw new Error(FOLDER);
  await get("import", { size: file.size }, signal);
  const minute = Math.max(0, Math.floor(file.lastModified / 60_000));
  for await (const news of upload("import", { name: file.name, minute, restore }, file, signal)) {
    if (news.error) throw new Error(news.error);
    if (news.report) return news.report;
    if (news.done) bar.value = news.done;
  }
  throw new Error(STOPPED);
}

function reportOf({ message, errors: all, failed, added, updated, known, leftOut }, restore) {
  // The same cause on every line only says that this is some other kind of file.
  const hasItems = added + updated + known + Object.keys(leftOut).length > 0;
  const errors = hasItems ? all : all.slice(0, 3);
  const unlisted = failed - errors.length;
  const lines = [...errors, unlisted > 0 && `and ${unlisted.toLocaleString()} more`].filter(
    Boolean,
  );
  return [
    el("p", {}, message.replace(" (--restore takes them)", "")),
    failed > 0 &&
      el(
        "ul.errors",
        { tabindex: 0, "aria-label": "Errors" },
        lines.map((line) => el("li", { dir: "auto" }, line)),
      ),
    leftOut.forgotten > 0 && button(".button", restore, "Bring back the forgotten ones too"),
  ];
}

export function showImports() {
  let stop = new AbortController();
  const files = el("ul.imports");
  const input = el("input", { type: "file", multiple: true, hidden: true });
  const close = button(".button", () => (waiting ? stop.abort() : dialog.close()), "Close");
  const choose = button(".button.solid", () => input.click(), "Choose files…");
  const lead = el("p.soft", {}, WHAT, " You can also drop it anywhere on this page.");
  const sheet = el(
    "div.sheet",
    {},
    el("h2", {}, "Import"),
    lead,
    files,
    input,
    el("div.actions", {}, choose, close),
  );
  const dialog = showDialog(".question.importing", "Import", sheet);
  let queue = Promise.resolve();
  let waiting = 0;

  // One at a time, since the daemon holds each file in memory.
  function add(file, restore = 0) {
    const bar = el("progress", { "aria-label": `Importing ${file.name}` });
    const state = el("div", { role: "status" }, bar);
    const { signal } = stop;
    files.append(el("li", {}, el("strong", { dir: "auto" }, file.name), state));
    waiting++;
    fill(close, "Stop");
    const again = () => (state.parentNode.remove(), close.focus(), add(file, 1));
    queue = queue.then(async () => {
      try {
        fill(state, reportOf(await send(file, restore, bar, signal), again));
      } catch (error) {
        fill(state, notice(signal.aborted ? STOPPED : error.message));
      }
      if (!--waiting) fill(close, "Close");
      if (signal.aborted) stop = new AbortController();
      dispatchEvent(new Event("imported"));
      refreshStatus();
    });
  }

  enqueue = (some) => some.forEach((file) => add(file));
  input.addEventListener("change", () => {
    enqueue([...input.files]);
    input.value = "";
  });
  dialog.addEventListener("close", () => {
    enqueue = null;
    // It goes on, and its report must still be seen.
    if (waiting)
      queue.then(() => toast(`Import: ${files.lastChild.lastChild.firstChild.textContent}`));
  });
}

// A picture that is dragged within the page counts as a file too.
let isOwnDrag = false;
const bringsFiles = (event) => !isOwnDrag && event.dataTransfer.types.includes("Files");

addEventListener("dragstart", () => (isOwnDrag = true));
addEventListener("dragend", () => (isOwnDrag = false));
addEventListener("dragover", (event) => {
  if (!bringsFiles(event)) return;
  event.preventDefault();
  if (!hint.isConnected) document.body.append(hint);
});
addEventListener("dragleave", (event) => event.relatedTarget || hint.remove());
addEventListener("drop", (event) => {
  hint.remove();
  if (!bringsFiles(event)) return;
  event.preventDefault();
  const dropped = [...event.dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const file = item.getAsFile();
      return item.webkitGetAsEntry()?.isDirectory ? { name: file.name, isFolder: true } : file;
    });
  if (!enqueue) showImports();
  enqueue(dropped);
});
