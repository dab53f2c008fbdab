// Carries pages to the daemon, and does what the popup asks.
//
// The browser stops this script when it is idle, so pages wait in `storage.session`, which is
// memory that lasts until the browser quits.

import { call, Failure, pair, pairing } from "./daemon.js";

const MAX_WAITING_PAGES = 20;
const MAX_WAITING_CHARS = 3_000_000;
const RETRY_MINUTES = 0.5;
const BRANDS = { Brave: "Brave", "Microsoft Edge": "Edge", Opera: "Opera", "Google Chrome": "Chrome" };

const stored = () => chrome.storage.session.get({ waiting: [], dropped: 0 });
const isSameVisit = (a, b) => a.url === b.url && a.at === b.at;

// Arc, Vivaldi and Firefox's relatives do not name themselves, so the popup lets the user say.
async function browserName() {
  const { name } = await chrome.storage.local.get("name");
  const brands = navigator.userAgentData?.brands.map(({ brand }) => BRANDS[brand]);
  return name ?? (brands ? (brands.find(Boolean) ?? "Chromium") : "Firefox");
}

// `edit` gives the new list of waiting pages. The oldest make room.
function changeQueue(edit) {
  return navigator.locks.request("queue", async () => {
    let { waiting, dropped } = await stored();
    waiting = edit(waiting);
    const chars = () => waiting.reduce((sum, page) => sum + (page.html?.length ?? 0), 0);
    while (waiting.length > MAX_WAITING_PAGES || chars() > MAX_WAITING_CHARS) {
      waiting.shift();
      dropped += 1;
    }
    await chrome.storage.session.set({ waiting, dropped: waiting.length && dropped });
    await chrome.action.setBadgeText({ text: waiting.length ? String(waiting.length) : "" });
    if (waiting.length) await chrome.alarms.create("retry", { periodInMinutes: RETRY_MINUTES });
    else await chrome.alarms.clear("retry");
  });
}

// Throws if the page should be offered again later.
async function deliver(page) {
  try {
    return await call("page", { ...page, browser: await browserName() });
  } catch (failure) {
    if (failure.state !== "refused") throw failure;
    return { reason: failure.message };
  }
}

function deliverWaiting() {
  return navigator.locks.request("retry", { ifAvailable: true }, async (lock) => {
    for (const page of lock ? (await stored()).waiting : []) {
      if (!(await deliver(page).catch(() => false))) return;
      const isDelivered = (other) => isSameVisit(other, page) && other.html === page.html;
      await changeQueue((waiting) => waiting.filter((other) => !isDelivered(other)));
    }
  });
}

async function take(page, { tab, frameId, url }) {
  const isOwn = frameId === 0 && new URL(page.url).origin === new URL(url).origin;
  if (tab.incognito || !isOwn) return {};
  if (!(await pairing())) return { reason: "It was read before the extension was paired." };
  try {
    const reply = await navigator.locks.request("delivery", () => deliver(page));
    deliverWaiting();
    return reply;
  } catch {
    await changeQueue((waiting) => [...waiting.filter((other) => !isSameVisit(other, page)), page]);
    return {};
  }
}

const FOR_POPUP = {
  async ask({ url, title }) {
    const browser = await browserName();
    const answer = await call("ask", { url, title, browser }).catch(describe);
    if (answer.ok) deliverWaiting();
    const { waiting, dropped } = await stored();
    return { ...answer, browser, waiting: waiting.length, dropped };
  },
  site: ({ url }) => call("site", { url }),
  never: ({ url }) => call("never", { url }),
  pause: ({ duration }) => call("pause", { duration }),
  resume: () => call("resume"),
  pair: ({ code }) => pair(code),
  name: ({ name }) => chrome.storage.local.set({ name }),
};

function describe(error) {
  return { error: error.message, state: error instanceof Failure ? error.state : "refused" };
}

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  // A content script shares its process with a site, so it may only hand over that site's pages.
  const isPopup = sender.url.startsWith(chrome.runtime.getURL(""));
  const work = isPopup ? FOR_POPUP[message.kind](message) : take(message.page, sender);
  work.then((reply) => reply ?? {}, describe).then(respond);
  return true;
});
chrome.alarms.onAlarm.addListener(deliverWaiting);
