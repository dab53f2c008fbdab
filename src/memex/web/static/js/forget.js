import { ask, post } from "./api.js";
import { confirmForgetting, toast } from "./dialogs.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { refreshStatus } from "./status.js";

let shownFilters = () => ({});
let isAsking = false;

/** Says where to find the filters under which the user sees the items. */
export const forgetWithin = (source) => (shownFilters = source);

function option(value, title, detail) {
  const radio = el("input", { type: "radio", name: "extent", value, checked: value === "part" });
  return el(
    "label",
    {},
    radio,
    el("span", {}, el("strong", {}, title), " ", el("span.soft", {}, detail)),
  );
}

/** A choice, if these items were also seen outside the filters. */
async function extentOf(ids, filters) {
  if (!Object.keys(filters).length) return null;
  const { matching, others, staying } = await ask("forget/preview", { ids, ...filters });
  if (!others) return null;
  const kept = `${counted(staying, "item")} also seen at other times or in other ways will stay, text and all.`;
  return el(
    "div.extent",
    { role: "radiogroup", "aria-label": "What to forget" },
    option("part", `Only the ${counted(matching, "sighting")} within these filters`, kept),
    option(
      "whole",
      ids.length > 1 ? "The whole items" : "The whole item",
      `With ${counted(others, "sighting")} outside the filters.`,
    ),
  );
}

/** Asks, erases, and tells the rest of the page with a `forgot` event. */
export async function forget(items) {
  if (isAsking) return;
  isAsking = true;
  const [ids, filters] = [items.map((item) => item.id), shownFilters()];
  const extent = await extentOf(ids, filters).finally(() => (isAsking = false));
  const labels = items.map((item) => item.label);
  const question = `Forget ${counted(items.length, "item")}?`;
  if (!(await confirmForgetting(question, labels, items.length, "Cancel", "Forget", extent)))
    return;
  const isPart = extent?.querySelector(":checked").value === "part";
  const { message } = await post("forget", { ids, ...(isPart && filters) });
  dispatchEvent(new CustomEvent("forgot", { detail: ids }));
  toast(message);
  await refreshStatus();
}
