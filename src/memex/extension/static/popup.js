// Says whether the current page is remembered, and why not.

const REFRESH_MS = 1500;
// The names under which Memex reads each browser's history.
const BROWSERS = `Arc Brave Chrome Chromium Edge Firefox Floorp LibreWolf Opera Vivaldi Waterfox
  Zen`.split(/\s+/);
const HELD_BACK = {
  field: "It has a password or card field, so only its address and title are kept.",
  error: "The site answered with an error.",
};
const UNREADABLE = "Memex cannot read this tab. If it is a web page, reload it.";

const element = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
const tellPage = (kind) => chrome.tabs.sendMessage(tab.id, { kind }).catch(() => undefined);
let page;

function say(id, text) {
  // Screen readers announce every change.
  if (element(id).textContent !== (text ?? "")) element(id).textContent = text ?? "";
  element(id).hidden = !text;
}

function verdict(answer) {
  if (answer.error) return [answer.state === "unpaired" ? "Not paired" : "Not connected", answer.error];
  if (answer.remembered) return ["Remembered", answer.note ?? "Its text is in your vault."];
  if (answer.paused) return ["Paused", "Nothing is captured, from any source."];
  if (!page) return ["Not remembered", UNREADABLE];
  const reason = answer.reason ?? HELD_BACK[page.withheld] ?? page.reason;
  if (reason) return ["Not remembered", reason];
  return [
    "Not remembered yet",
    "A page is taken once its text has been in view for a few seconds, unless you forgot this visit.",
  ];
}

function queueText({ waiting, dropped }) {
  if (!waiting) return "";
  const lost = dropped ? ` ${counted(dropped, "older page")} did not fit.` : "";
  return `Waiting in memory until Memex answers or the browser quits: ${counted(waiting, "page")}.${lost}`;
}

async function refresh() {
  page = await tellPage("describe");
  const { url, title } = page ?? {};
  const answer = await chrome.runtime.sendMessage({ kind: "ask", url, title });
  const [headline, why] = verdict(answer);
  say("headline", headline);
  say("why", why);
  say("queue", queueText(answer));
  element("headline").classList.toggle("good", Boolean(answer.remembered));
  element("pairing").hidden = !["unpaired", "stranger"].includes(answer.state);
  element("actions").hidden = !answer.ok || !element("question").hidden;
  element("remember").hidden = !page || answer.remembered || !answer.mayRemember;
  element("never").hidden = !page || answer.withheld === "excluded";
  element("pauses").hidden = answer.paused;
  element("resume").hidden = !answer.paused;
  return answer;
}

async function request(kind, details) {
  const reply = await chrome.runtime.sendMessage({ kind, ...details });
  say("error", reply.error);
  return reply;
}

function on(id, type, work) {
  element(id).addEventListener(type, async (event) => {
    event.preventDefault();
    await work();
    await refresh();
  });
}

let doomed;
on("never", "click", async () => {
  doomed = page.url;
  const { ok, site, count } = await request("site", { url: doomed });
  if (!ok) return;
  say("consequence", `Never capture ${site} or its subdomains, and erase ${counted(count, "item")} from there?`);
  element("question").hidden = false;
});
on("confirm", "click", async () => {
  await request("never", { url: doomed });
  element("question").hidden = true;
});
on("cancel", "click", () => (element("question").hidden = true));
on("remember", "click", async () => say("error", (await tellPage("remember"))?.reason));
on("pause-hour", "click", () => request("pause", { duration: "1h" }));
on("pause", "click", () => request("pause"));
on("resume", "click", () => request("resume"));
on("pairing", "submit", () => request("pair", { code: element("code").value }));
on("name", "change", () => request("name", { name: element("name").value }));

element("name").append(...BROWSERS.map((name) => new Option(name)));
element("name").value = (await refresh()).browser;
setInterval(refresh, REFRESH_MS);
