// Where items come from: each source's switch and health, folders of notes, and the extension.

import { post } from "./api.js";
import { change, isLocked, liveView, overrideNote, settingSwitch, update } from "./changing.js";
import { reporting, toast } from "./dialogs.js";
import { button, el, fill, prose } from "./dom.js";
import { momentOf, TYPES } from "./format.js";
import { icon } from "./icons.js";
import { card, line, pageHeading, typeBadge } from "./parts.js";
import { refreshStatus, status } from "./status.js";

const NOTES_DIRS = "OMNICONTEXT_NOTES_DIRS";
const STATES = { ok: "Working", failing: "Failing", unavailable: "Not found", off: "Off" };

const tile = (type, count) =>
  el(
    "li",
    { "data-type": type },
    el("strong", {}, count.toLocaleString()),
    el("span.soft", {}, TYPES[type]),
  );

function feedLine({ name, state, message, since, lastSuccess }) {
  const times = [
    state === "failing" && `Failing since ${momentOf(since)}.`,
    lastSuccess && `Last read: ${momentOf(lastSuccess)}.`,
  ];
  const detail = prose([message, ...times].filter(Boolean).join(" "));
  return line(null, name, detail, el("span.state", { "data-state": state }, STATES[state]));
}

function feedsOf({ type, guessesFolders }) {
  const all = status.sources.filter((feed) => feed.type === type && feed.state !== "off");
  // A folder that Memex only guessed, and that is not there, is no news.
  const told = all.filter((feed) => !guessesFolders || feed.state !== "unavailable");
  return (told.length ? told : all.slice(0, 1)).sort(
    (a, b) => (b.state === "failing") - (a.state === "failing"),
  );
}

function sourceBlock(kind) {
  const toggle = settingSwitch(typeBadge(kind.type), kind.name, kind.switch);
  const feeds = el("ul.feeds");
  function draw() {
    toggle.draw(`${kind.does}.`);
    update(feeds, status.settings[kind.switch].value && feedsOf(kind).map(feedLine));
  }
  return { node: el("div", {}, toggle.node, feeds), draw };
}

const synced = el("ul.synced", { role: "log", "aria-label": "Result of the sync" });
const syncButton = button(".button", syncNow, "Sync now");

async function syncNow() {
  if (syncButton.ariaDisabled) return;
  syncButton.ariaDisabled = "true";
  fill(syncButton, "Syncing…");
  fill(synced);
  for (const { type, name } of status.kinds.filter((kind) => kind.syncs)) {
    const { reports } = await post("sync", { type }).catch((error) => ({
      reports: [{ state: "paused", message: `${name}: ${error.message}` }],
    }));
    for (const { state, message } of reports) {
      const told = state === "off" ? `${name}: switched off.` : prose(message);
      synced.append(el("li", {}, el("span.state", { "data-state": state }), el("span", {}, told)));
    }
  }
  await refreshStatus();
  syncButton.ariaDisabled = null;
  fill(syncButton, "Sync now");
}

const path = el("input", {
  "aria-label": "Path of a folder of notes",
  placeholder: "~/Documents/Notes",
  required: true,
  autocomplete: "off",
  autocapitalize: "off",
  spellcheck: "false",
});
const addButton = el("button.button", {}, "Add folder");
const folders = el("ul");
const aboutFolders = el("p.soft.remark");

async function addFolder(event) {
  event.preventDefault();
  await change("settings/folders/add", { path: path.value });
  path.value = "";
  toast("The folder is added.");
}

function folderLine(folder) {
  const onclick = reporting(async () => {
    addButton.focus(); // This button is about to go.
    await change("settings/folders/remove", { path: folder });
    toast("That folder is no longer read. Its notes stay in the vault until you forget them.");
  });
  const attributes = { "aria-label": `Stop reading ${folder}`, disabled: isLocked(NOTES_DIRS) };
  const remove = el("button.tool", { ...attributes, onclick }, icon("close"));
  return line(icon("note"), folder, "", remove);
}

const isOn = (type) => status.settings[status.kinds.find((k) => k.type === type).switch].value;

function drawFolders() {
  path.disabled = addButton.disabled = isLocked(NOTES_DIRS);
  update(folders, status.settings[NOTES_DIRS].value.map(folderLine));
  update(
    aboutFolders,
    !isOn("note") && "Notes are switched off above, so no folder is read.",
    overrideNote(NOTES_DIRS),
  );
}

const extensionState = el("ul");
const ways = el("div.ways");
const howToLoad = el("details", {}, el("summary", {}, "How to load it"), ways);
const writeButton = button(
  ".button",
  reporting(async () => {
    await change("settings/extension");
    howToLoad.open = true;
    howToLoad.firstChild.focus();
  }),
  "Write the extension",
);

function wayToLoad({ browsers, steps, path }) {
  const copy = reporting(async () => {
    await navigator.clipboard.writeText(path);
    toast("The path is copied.");
  });
  const attributes = { "aria-label": `Copy the path for ${browsers}`, onclick: copy };
  return el(
    "div",
    {},
    el("strong", {}, browsers),
    el("p.soft", {}, steps.join(" ")),
    el("p.path", {}, el("code", {}, path), el("button.tool", attributes, icon("copy"))),
  );
}

function drawExtension() {
  const { written, lastDelivery } = status.extension;
  const state = (kind, name) => el("span.state", { "data-state": kind }, name);
  const delivered = Object.entries(lastDelivery).map(([browser, at]) =>
    line(null, browser, `Last delivered a page: ${momentOf(at)}.`, state("ok", "Paired")),
  );
  const unused = "No browser has delivered a page yet.";
  const waiting = line(null, "Written", unused, state("paused", "Waiting"));
  const idle = line(null, "Browser history is switched off, so no page is taken.", "");
  update(
    extensionState,
    written ? (delivered.length ? delivered : waiting) : line(null, "Not set up", ""),
    written && !isOn("history") && idle,
  );
  update(ways, status.waysToLoad.map(wayToLoad), el("p.soft", {}, "Safari has no extension."));
  howToLoad.hidden = !written;
  writeButton.parentNode.hidden = written;
  writeButton.disabled = status.isDemo;
}

const tiles = el("ul.tiles");
const switches = el("div");
let blocks;

export const sources = liveView(
  pageHeading("Sources", "Where the vault's items come from, and whether each is being read."),
  [
    tiles,
    card(
      "Capture",
      "A source that is off keeps what it has brought. Switched on again, all but the clipboard catch up: to leave a time out for good, use Pause.",
      switches,
      el("div.actions", {}, syncButton),
      synced,
    ),
    card(
      "Markdown folders",
      "An Obsidian vault, or any folder of Markdown and text files. Memex follows edits, and never changes a file.",
      el("form.rule", { onsubmit: reporting(addFolder) }, path, addButton),
      folders,
      aboutFolders,
    ),
    card(
      "Browser extension",
      "History knows only titles and addresses. The extension remembers the text of the pages that you read.",
      extensionState,
      el("div.actions", {}, writeButton),
      howToLoad,
    ),
  ],
  () => {
    if (!blocks) {
      blocks = status.kinds.map(sourceBlock);
      switches.append(...blocks.map((block) => block.node));
    }
    update(
      tiles,
      Object.keys(TYPES).map((type) => tile(type, status.byType[type])),
    );
    blocks.forEach((block) => block.draw());
    drawFolders();
    drawExtension();
  },
);
