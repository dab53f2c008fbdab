// The rules about what never enters the vault.

import { get, post } from "./api.js";
import { confirmForgetting, reporting, toast } from "./dialogs.js";
import { el, fill } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { card, line, notice } from "./parts.js";
import { refreshStatus } from "./status.js";

// Each kind's name, and an example.
const KINDS = {
  domain: ["Site", "bank.example.com"],
  app: ["App", "Messages"],
  path: ["Path", "~/Downloads/Taxes or *.csv"],
  pattern: ["Secret pattern", "EMP-\\d{6}"],
};

const options = Object.entries(KINDS).map(([value, [name]]) => el("option", { value }, name));
const kind = el("select", { "aria-label": "Kind of rule", onchange: changeKind }, options);
const value = el("input", {
  "aria-label": "What to exclude",
  required: true,
  autocomplete: "off",
  spellcheck: "false",
  list: "seen",
  onfocus: reporting(offerSeen),
});
const seen = el("datalist", { id: "seen" });
// Said of the latest rule, if it matches nothing. It stays, as a toast would not.
const doubts = el("div.doubts", { "aria-live": "polite" });
const submit = el("button.button", {}, "Exclude");

function changeKind() {
  value.placeholder = KINDS[kind.value][1];
  fill(seen);
}

async function offerSeen() {
  const asked = kind.value;
  const { names } = await get("rules/seen", { kind: asked });
  const offers = names.map((name) => el("option", { value: name }));
  if (asked === kind.value) fill(seen, offers);
}

/** A pattern rewrites what is stored as it is added, so it is asked about first. */
async function addIfAgreed(rule) {
  if (rule.kind === "pattern") {
    const { question, examples, matches } = await post("rules/preview", rule);
    if (matches && !(await confirmForgetting(question, examples, matches, "Cancel", "Redact")))
      return {};
  }
  return post("rules/add", rule);
}

async function add(event) {
  event.preventDefault();
  submit.disabled = true;
  fill(doubts);
  const added = addIfAgreed({ kind: kind.value, value: value.value });
  const { rule, matches, examples, doubt } = await added.finally(() => (submit.disabled = false));
  if (!rule) return toast("No rule was added, and nothing was changed.");
  value.value = "";
  await refreshStatus();
  if (rule.kind === "pattern")
    return toast("That now counts as a secret, and stored items have been checked for it.");
  if (doubt) return fill(doubts, notice(`The rule for ${rule.value} was added. ${doubt}`));
  const question = `Excluded. Also forget the ${counted(matches, "item")} already stored?`;
  if (!(await confirmForgetting(question, examples, matches, "Keep")))
    return toast("Excluded from now on.");
  toast((await post("rules/forget", rule)).message);
  return refreshStatus();
}

function ruleLine(rule) {
  const onclick = reporting(async () => {
    await post("rules/remove", rule);
    fill(doubts);
    await refreshStatus();
  });
  const remove = el(
    "button.tool",
    { "aria-label": `Remove the rule for ${rule.value}`, onclick },
    icon("close"),
  );
  return line(el("span.tag", {}, KINDS[rule.kind][0]), rule.value, "", remove);
}

// Made once, so that what is being typed outlasts a change of status.
const form = el("form.rule", { onsubmit: reporting(add) }, kind, value, seen, submit);
changeKind();
addEventListener("forgot", () => [seen, doubts].forEach((each) => fill(each)));

export const exclusions = (rules) =>
  card(
    "Exclusions",
    "These never enter the vault. A secret pattern is redacted wherever it appears.",
    form,
    doubts,
    el("ul", {}, rules.map(ruleLine)),
  );
