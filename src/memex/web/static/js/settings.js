// Fetching, how long things are kept, search by meaning, and the vault itself.

import {
  change,
  controlLine,
  isLocked,
  liveView,
  overrideNote,
  settingSwitch,
  switchLine,
  update,
} from "./changing.js";
import { confirmChange, confirmForgetting, reporting, toast } from "./dialogs.js";
import { button, el, prose } from "./dom.js";
import { counted } from "./format.js";
import { card, notice, pageHeading } from "./parts.js";
import { status } from "./status.js";

const LINKS = "OMNICONTEXT_FETCH_LINKS";
// Each one's name, its unit, and what it means.
const LIMITS = {
  OMNICONTEXT_CLIPBOARD_MAX_AGE_DAYS: ["Clips", "days", "Counted from when each was last copied."],
  OMNICONTEXT_CLIPBOARD_MAX_COUNT: ["Number of clips", "clips", "The oldest go first."],
  OMNICONTEXT_HISTORY_MAX_AGE_DAYS: ["Visits", "days", "A page goes with its last visit."],
  OMNICONTEXT_PAGE_TEXT_MAX_AGE_DAYS: ["Text of visited pages", "days", "The visit itself stays."],
};

const megabytes = (bytes) => `${Math.round(bytes / 1e6).toLocaleString()} MB`;

const links = settingSwitch(null, "Fetch the links you copy or share", LINKS);
const visits = settingSwitch(null, "Also fetch the pages you visit", "OMNICONTEXT_FETCH_VISITED");

function drawFetching() {
  links.draw("Their text can then be searched. Each site sees the request.");
  const idle = status.settings[LINKS].value ? "" : " It needs the switch above.";
  visits.draw(
    `Each site gets a second request, without cookies. Mail, bank, health and account pages are skipped.${idle}`,
  );
}

function limitLine([name, [title, unit, meaning]]) {
  let saved;
  const input = el("input", {
    type: "number",
    min: 0,
    max: 999_999_999,
    placeholder: "No limit",
    oninput: () => (save.hidden = input.value === saved),
  });
  const save = el("button.button", { hidden: true, "aria-label": `Save: ${title}` }, "Save");

  async function submit(event) {
    event.preventDefault();
    const asked = { name, value: String(Number(input.value)) };
    const { loss } = await change("settings/limit", asked);
    const question = loss && `This erases ${loss.what} now. Go on?`;
    const isAgreed =
      !loss || (await confirmForgetting(question, loss.examples, loss.items, "Cancel", "Erase"));
    if (loss && isAgreed) await change("settings/limit", { ...asked, agreed: true });
    input.value = saved;
    if (document.activeElement === save) input.focus();
    save.hidden = true;
    toast(isAgreed ? "Saved." : "Nothing was changed.");
  }

  const units = el("span.soft", { "aria-hidden": "true" }, unit);
  const form = el("form.limit", { onsubmit: reporting(submit) }, input, units, save);
  const label = [title, unit === "days" && el("span.unseen", {}, ", in days")];
  const { node, detail } = controlLine(null, label, input, form);
  function draw() {
    saved = String(status.settings[name].value || "");
    if (save.hidden && !input.validity.badInput) input.value = saved;
    input.disabled = isLocked(name);
    update(detail, meaning, overrideNote(name));
  }
  return { node, draw };
}
const limits = Object.entries(LIMITS).map(limitLine);

const byMeaning = switchLine(null, "Search by meaning", async (on) => {
  const { indexed } = status.meaning;
  const lost = `This erases its index of ${counted(indexed, "passage")}, which takes time to make again. Your items stay.`;
  const ask = () => confirmChange("Switch off search by meaning?", lost, "Switch off");
  if (on || !indexed || (await ask())) await change("settings/meaning", { on });
});
const bar = el("progress");
const step = el("p.soft.remark");
const meaningTrouble = el("div.remark", { role: "alert" });
const meaningButton = (name, body) =>
  button(
    ".button",
    reporting(() => change("settings/meaning", body)),
    name,
  );
const mendModel = meaningButton("Get the model again", { on: true });
const deleteModel = meaningButton("Delete the model", { on: false, removeModel: true });
const modelActions = el("div.actions", {}, mendModel, deleteModel);

/** What is going on, with how much of it is done and how much there is. */
function meaningStep({ starting, on, bytes, bytesHeld, indexed, waiting }) {
  const held = `${megabytes(bytesHeld)} of ${megabytes(bytes)}`;
  if (starting && bytesHeld < bytes) return [`Downloading the model: ${held}.`, bytesHeld, bytes];
  if (starting) return ["Starting the model.", bytes, bytes];
  if (!on) return [""];
  if (!waiting) return [`Working, with ${counted(indexed, "passage")} indexed.`];
  const all = indexed + waiting;
  const done = `${indexed.toLocaleString()} of ${counted(all, "passage")}`;
  return [`Indexing: ${done}. You can close this page meanwhile.`, indexed, all];
}

function drawMeaning() {
  const { meaning, isDemo } = status;
  const { on, starting, host, model, licence, bytes, obstacle } = meaning;
  const about = `${model} (${megabytes(bytes)}, ${licence})`;
  byMeaning.draw(
    on || starting,
    isDemo || Boolean(obstacle && !on && !starting),
    host || obstacle
      ? `Switching it on downloads ${about}${host ? ` from ${host}` : ""}, once. Nothing of yours is sent.`
      : `It uses ${about}, which is on this computer.`,
  );
  const trouble = !starting && (obstacle ?? meaning.failure ?? meaning.trouble);
  const [doing, value, max] = trouble ? [""] : meaningStep(meaning);
  update(step, doing);
  update(meaningTrouble, trouble && notice(trouble));
  bar.hidden = !max;
  if (max) Object.assign(bar, { max, value, ariaLabel: starting ? "Downloading" : "Indexing" });
  mendModel.hidden = !(on && trouble) || Boolean(obstacle);
  deleteModel.hidden = on || starting || !meaning.modelFolder;
  modelActions.hidden = mendModel.hidden && deleteModel.hidden;
}

const facts = el("dl.facts");

function drawStorage() {
  const known = {
    Encryption: prose(
      status.encrypted
        ? "On. A copy of the folder is useless without its key or your recovery phrase."
        : "Off. `memex encrypt`, in a terminal, turns it on and gives you a recovery phrase.",
    ),
    Folder: status.dataDir,
    Size: `${(status.bytes / 1e6).toFixed(1)} MB, besides pictures`,
    "To be read": counted(status.waiting, "item"),
    Version: status.version,
  };
  update(
    facts,
    Object.entries(known).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

export const settings = liveView(
  pageHeading("Settings", "A change takes effect within a few seconds."),
  [
    card(
      "Search",
      "Words always work. Meaning also finds what was put in other words, or in another language.",
      byMeaning.node,
      bar,
      step,
      meaningTrouble,
      modelActions,
    ),
    card("Fetching", "", el("div", {}, links.node, visits.node)),
    card(
      "How long things are kept",
      "Leave a field empty for no limit. Notes, files and saved links never expire.",
      el(
        "div",
        {},
        limits.map((limit) => limit.node),
      ),
    ),
    card("Storage", "", facts),
  ],
  () => {
    drawMeaning();
    drawFetching();
    limits.forEach((limit) => limit.draw());
    drawStorage();
  },
);
