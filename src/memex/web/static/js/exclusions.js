// The rules about what never enters the vault.

import { post } from "./api.js";
import { confirmForgetting, reporting, toast } from "./dialogs.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";
import { card, line } from "./parts.js";
import { refreshStatus } from "./status.js";

// Each kind's name, and an example.
const KINDS = {
  domain: ["Site", "bank.example.com"],
  app: ["App", "Messages"],
  path: ["Path", "~/Downloads/Taxes or *.csv"],
  pattern: ["Secret pattern", "EMP-\\d{6}"],
};

const options = Object.entries(KINDS).map(([value, [name]]) => el("option", { value }, name));
const kind = el("select", { "aria-label": "Kind of rule", onchange: showExample }, options);
const value = el("input", {
  "aria-label": "What to exclude",
  required: true,
  autocomplete: "off",
  spellcheck: "false",
});
const submit = el("button.button", {}, "Exclude");

function showExample() {
  value.placeholder = KINDS[kind.value][1];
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
  const added = addIfAgreed({ kind: kind.value, value: value.value });
  const { rule, matches, examples } = await added.finally(() => (submit.disabled = false));
  if (!rule) return toast("No rule was added, and nothing was changed.");
  value.value = "";
  await refreshStatus();
  if (rule.kind === "pattern")
    return toast("That now counts as a secret, and stored items have been checked for it.");
  const question = `Excluded. Also forget the ${counted(matches, "item")} already stored?`;
  if (!matches || !(await confirmForgetting(question, examples, matches, "Keep")))
    return toast("Excluded from now on.");
  toast((await post("rules/forget", rule)).message);
  return refreshStatus();
}

function ruleLine(rule) {
  const onclick = reporting(async () => {
    await post("rules/remove", rule);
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
const form = el("form.rule", { onsubmit: reporting(add) }, kind, value, submit);
showExample();

export const exclusions = (rules) =>
  card(
    "Exclusions",
    "These never enter the vault. A secret pattern is redacted wherever it appears.",
    form,
    el("ul", {}, rules.map(ruleLine)),
  );
