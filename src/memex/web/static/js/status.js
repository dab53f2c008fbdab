// The vault's status, kept fresh only while the page can be seen.

import { get } from "./api.js";

const EVERY_MS = 10_000;
const listeners = [];
let timer;
let stopped = false;

/** `{...status, offline}`, where `offline` is the cause if the last request failed. */
export let status = null;

export const onStatus = (listener) => listeners.push(listener);

export async function refreshStatus() {
  clearTimeout(timer);
  if (stopped) return;
  const previous = status;
  const next = await get("status").catch((error) => ({ ...previous, offline: error.message }));
  if (JSON.stringify(next) !== JSON.stringify(status)) {
    status = next;
    listeners.forEach((listener) => listener(status, previous));
  }
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refreshStatus, EVERY_MS);
}

document.addEventListener("visibilitychange", () => {
  if (document.hidden) clearTimeout(timer);
  else refreshStatus();
});
addEventListener("signedout", () => (stopped = true));
