import { post } from "./api.js";
import { confirmForgetting, toast } from "./dialogs.js";
import { counted } from "./format.js";
import { refreshStatus } from "./status.js";

/** Asks, erases, and tells the rest of the page with a `forgot` event. */
export async function forget(items) {
  const labels = items.map((item) => item.label);
  if (!(await confirmForgetting(`Forget ${counted(items.length, "item")}?`, labels, items.length)))
    return;
  const ids = items.map((item) => item.id);
  const { message } = await post("forget", { ids });
  dispatchEvent(new CustomEvent("forgot", { detail: ids }));
  toast(message);
  await refreshStatus();
}
