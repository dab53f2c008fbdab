// Decides when this page has been read, and hands it to the background script.
//
// A single-page site changes its address first and its text later. So the time at which each node
// entered the page is noted, and an address gets only the text that came while it was shown.

const DWELL_MS = 3000;
const SETTLE_MS = 500;
// A page that keeps changing is looked at less and less often.
const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 300_000;
// Some routers draw the new page just before they change the address.
const DRAWN_AHEAD_MS = 50;
// Less than this, amid older text, is a clock or a spinner.
const MIN_NEW_CHARS = 200;
const REDRAWN_SHARE = 0.9;

const births = new WeakMap();
const observer = new MutationObserver(noteChanges);
let visit;
let timer;
let isLooking = false;

// An anchor is a place in the same page, but "#/inbox" and "#inbox/7" are other pages.
const pageOf = (url) => url.replace(/#(?![/!@]|[a-z]+(=[^/&?]*)?\/|[^=]*%20|(\w*id|q)=).*/, "");

function watch(root) {
  observer.observe(root, { childList: true, characterData: true, subtree: true });
}

function noteChanges(changes) {
  const now = performance.now();
  for (const change of changes) {
    if (change.type === "characterData") births.set(change.target, now);
    for (const node of change.addedNodes) births.set(node, now);
  }
  visit.hasChanged = true;
  schedule();
}

function begin(details) {
  visit = { url: location.href, until: Infinity, rest: FIRST_REST_MS, hasChanged: true, ...details };
  restartDwell();
}

function restartDwell() {
  visit.dueAt = Math.max(visit.dueAt ?? 0, performance.now() + DWELL_MS);
  clearTimeout(timer);
  timer = undefined;
  schedule();
}

function schedule() {
  if (timer || isLooking || document.hidden || !visit.hasChanged || visit.withheld) return;
  timer = setTimeout(look, Math.max(SETTLE_MS, visit.dueAt - performance.now()));
}

function followNavigation({ navigationType }) {
  if (pageOf(location.href) === pageOf(visit.url)) return;
  const left = visit;
  left.until = performance.now() - DRAWN_AHEAD_MS;
  // Sites also tidy their address while the text stays. That text is owed to the earlier address.
  const isOwed = navigationType === "replace" && !left.sent && !left.withheld;
  begin({
    at: Date.now(),
    since: left.until,
    earlierTexts: left.texts ?? left.earlierTexts,
    replaced: isOwed ? (left.replaced ?? left) : undefined,
  });
}

function isOwnText(shot, { earlierTexts, until }) {
  // Of an address that has been left, perhaps only the menus remain.
  const isEnough = shot.chars > shot.otherChars || (shot.chars >= MIN_NEW_CHARS && until === Infinity);
  if (!isEnough) return false;
  let all = 0;
  let redrawn = 0;
  for (const text of shot.texts) {
    all += text.length;
    if (earlierTexts?.has(text)) redrawn += text.length;
  }
  return redrawn <= REDRAWN_SHARE * all;
}

async function handOver(which, anyway = false) {
  const shown = visit;
  // Whoever asks to remember a page means all that it shows now.
  const span = anyway && which.since ? { since: -1, until: Infinity } : which;
  const shot = await snapshot(span, births, watch);
  if (visit !== shown) return;
  if (shot.hasSecretField && !anyway) {
    which.withheld = "field";
    shot.html = undefined;
  } else if (!anyway && (shot.html === which.sent || !isOwnText(shot, which))) {
    return;
  }
  Object.assign(which, { sent: shot.html, texts: shot.texts });
  const { url, at } = which;
  const title = which === visit ? document.title.slice(0, 1000) : undefined;
  const page = { url, at, title, html: shot.html, cut: shot.isCut, anyway };
  which.reply = await chrome.runtime.sendMessage({ kind: "page", page });
}

async function look() {
  const shown = visit;
  const { replaced } = shown;
  timer = shown.replaced = undefined;
  shown.hasChanged = false;
  isLooking = true;
  try {
    if (replaced) await handOver(replaced);
    if (visit === shown) await handOver(shown);
  } catch (error) {
    if (chrome.runtime?.id) throw error;
    observer.disconnect(); // The extension was reloaded or removed.
  } finally {
    isLooking = false;
    shown.dueAt = performance.now() + shown.rest;
    shown.rest = Math.min(2 * shown.rest, LONGEST_REST_MS);
    schedule();
  }
}

function answerPopup({ kind }, _sender, respond) {
  const describe = () => {
    const { url, withheld, reply } = visit;
    const title = document.title.slice(0, 1000);
    respond({ url, title, withheld, reason: reply?.reason });
  };
  (kind === "remember" ? handOver(visit, true) : Promise.resolve()).finally(describe);
  return true;
}

if (document.body && /^text\/|xhtml/.test(document.contentType)) {
  const [load] = performance.getEntriesByType("navigation");
  const withheld = load?.responseStatus >= 400 ? "error" : undefined;
  begin({ at: Math.round(performance.timeOrigin), since: 0, withheld });
  watch(document.documentElement);
  navigation.addEventListener("currententrychange", followNavigation);
  document.addEventListener("visibilitychange", restartDwell);
  chrome.runtime.onMessage.addListener(answerPopup);
}
