// Who can read the vault, and what each was shown.

import { get, post } from "./api.js";
import { reporting } from "./dialogs.js";
import { button, el, fill } from "./dom.js";
import { capitalised, counted, dateOf, momentOf, TYPES } from "./format.js";
import { icon } from "./icons.js";
import { openItem } from "./item.js";
import { card, emptyState, line, pageHeading, typeBadge } from "./parts.js";

const element = el("div");

function rights({ scopes, types, days, createdAt, active }) {
  const parts = [
    capitalised(scopes.join(", ")),
    types?.length && `only ${types.map((type) => TYPES[type]).join(", ")}`,
    days && `the last ${counted(days, "day")}`,
    `added ${dateOf(createdAt)}`,
    active === false && "not picked up yet",
  ];
  return parts.filter(Boolean).join(" · ");
}

function shownItem(item) {
  return el(
    "li",
    {},
    button(".plain", () => openItem(item), typeBadge(item.type), el("bdi", {}, item.label)),
  );
}

function access({ at, client, action, ids, forgotten }) {
  const list = el("ul");
  const ontoggle = reporting(async ({ target }) => {
    if (!target.open) return;
    const { items } = ids.length ? await post("labels", { ids }) : { items: [] };
    const gone =
      forgotten > 0 && el("li.soft", {}, `${counted(forgotten, "item")} since forgotten`);
    fill(
      list,
      items.map(shownItem),
      gone,
      !gone && !items.length && el("li.soft", {}, "No item was shown."),
    );
  });
  const count = el("span.soft", {}, counted(ids.length + forgotten, "item"));
  const summary = el(
    "summary",
    {},
    el("time.soft", {}, momentOf(at)),
    el("bdi", {}, client),
    " ",
    el("span.tag", {}, action),
    " ",
    count,
  );
  return el("details.access", { ontoggle }, summary, list);
}

function connected({ keys, connections, accesses }, client) {
  const callers = [...new Set(accesses.map((entry) => entry.client))];
  const listed = [...keys, ...connections].map(({ name }) => name);
  const only = (name) => name !== client && button(".button", () => load(name), "Show calls");
  const lastCall = (name) =>
    `Last call: ${momentOf(accesses.find((entry) => entry.client === name).at)}`;
  return [
    ...keys.map((key) => line(icon("key"), key.name, rights(key), only(key.name))),
    ...connections.map((each) => line(icon("history"), each.name, rights(each), only(each.name))),
    ...callers
      .filter((name) => !listed.includes(name))
      .map((name) => line(icon("chat"), name, lastCall(name), only(name))),
  ];
}

const load = reporting(async (client = "") => {
  const all = await get("clients");
  const { accesses } = client ? await get("clients", { client }) : all;
  const lines = connected(all, client);
  const advice =
    "Run `memex setup` or `memex connect` to give an assistant access. What it is shown is then listed here.";
  fill(
    element,
    pageHeading(
      "Clients",
      "The assistants and devices that use the vault, and what each was shown.",
    ),
    !lines.length && emptyState("chat", "No client yet", advice),
    lines.length > 0 && [
      card("Connected", "`memex keys` makes and revokes keys.", el("ul", {}, lines)),
      card(
        "What they were shown",
        "The newest calls. What was asked is never recorded.",
        client &&
          el(
            "div.actions",
            {},
            button(".button", () => load(), "Only ", el("bdi", {}, client), icon("close")),
          ),
        el("div", {}, accesses.length ? accesses.map(access) : el("p.soft", {}, "No call yet.")),
      ),
    ],
  );
});

addEventListener("forgot", () => element.isConnected && load());

export function clients() {
  load();
  return fill(element);
}
