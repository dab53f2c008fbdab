// Sign-ins that wait for the owner. As with `memex approve`, approving only shows a code, which
// has to be typed into the sign-in's own page: so a stranger's request is not one click from the vault.

import { post } from "./api.js";
import { reporting, showDialog, toast } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { capitalised, counted, timeOf, TYPES } from "./format.js";
import { icon } from "./icons.js";
import { line } from "./parts.js";

const SCOPES = { read: "Read", write: "Write", delete: "Delete" };

export function describeRights({ scopes, types, days }) {
  const parts = [
    capitalised(scopes.join(", ")),
    types?.length && `only ${types.map((type) => TYPES[type]).join(", ")}`,
    days && `the last ${counted(days, "day")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function facts({ request, name, publisher, destination }) {
  const fact = (term, value) => value && [el("dt", {}, term), el("dd", {}, el("bdi", {}, value))];
  return el(
    "dl.facts",
    {},
    fact("It calls itself", name),
    fact("Described by", publisher),
    fact("Access goes to", destination),
    fact("Request", request),
  );
}

function choices(legend, name, names, chosen) {
  const boxes = Object.entries(names).map(([value, text]) =>
    el("label", {}, el("input", { type: "checkbox", name, value, checked: chosen(value) }), text),
  );
  return el("fieldset.choices", {}, el("legend", {}, legend), boxes);
}

function ask(signIn) {
  const onsubmit = reporting(async (event) => {
    event.preventDefault();
    const chosen = new FormData(form);
    const [scopes, types] = [chosen.getAll("scopes"), chosen.getAll("types")];
    if (!scopes.length || !types.length)
      throw new Error("Choose at least one thing that it may do, and one type.");
    const { request } = signIn;
    const offer = await post("clients/approve", { request, scopes, types, days: chosen.get("days") });
    const code = el("p.code", { tabindex: -1 }, offer.code);
    fill(
      form,
      el("h2", {}, "Type this code into its page"),
      code,
      facts(offer),
      el("p", {}, `It allows: ${describeRights(offer)}. It works until ${timeOf(offer.expiresAt)}.`),
      el("p.soft", {}, "Use it only on the page that shows the same request. Give it to nobody."),
      el("div.actions", {}, close("Done")),
    );
    code.focus();
  });
  const close = (name) => button(".button", () => dialog.close(), name);
  const days = el("input", { type: "number", name: "days", min: 1, placeholder: "all" });
  const form = el(
    "form.sheet",
    { onsubmit },
    el("h2", {}, "Let this assistant in?"),
    facts(signIn),
    el("p.soft", {}, "Go on only if you have just asked to connect it. Anyone can use any name."),
    choices("It may", "scopes", SCOPES, (scope) => scope === "read"),
    choices("Of these types", "types", TYPES, () => true),
    el("label.days", {}, "Days back", days),
    el("div.actions", {}, close("Cancel"), el("button.button.solid", {}, "Show the code")),
  );
  const dialog = showDialog(".question", `Request ${signIn.request}`, form);
}

export function waitingLine(signIn, onChange) {
  const { request, name, destination } = signIn;
  const deny = reporting(async () => {
    await post("clients/deny", { request });
    toast(`Request ${request} was denied.`);
    await onChange();
  });
  const actions = el(
    "div.actions",
    { role: "group", "aria-label": `Request ${request}` },
    button(".button", deny, "Deny"),
    button(".button.solid", () => ask(signIn), "Approve…"),
  );
  return line(icon("chat"), name, `Request ${request} · access goes to ${destination}`, actions);
}
