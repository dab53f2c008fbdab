// What the Sources and Settings views share: switches, and following a change until it holds.

import { post } from "./api.js";
import { reporting } from "./dialogs.js";
import { el, fill, prose } from "./dom.js";
import { notice } from "./parts.js";
import { onStatus, refreshStatus, status } from "./status.js";

const FOLLOW_MS = 800;
// The daemon starts again to read its settings, and its sources report a moment later.
const SETTLE_MS = 6000;
let followUntil = 0;
let timer;

function follow() {
  clearTimeout(timer);
  const { meaning } = status;
  const isWorking = meaning?.starting || (meaning?.on && meaning.waiting && !meaning.trouble);
  const isWatched = isWorking && !status.offline && location.hash === "#settings";
  if (document.hidden || !(isWatched || Date.now() < followUntil)) return;
  timer = setTimeout(() => refreshStatus().then(follow), FOLLOW_MS);
}
onStatus(follow);

/** Posts a change, and keeps the status fresh while the daemon takes it up. */
export async function change(path, body) {
  const reply = await post(path, body);
  followUntil = Date.now() + SETTLE_MS;
  await refreshStatus();
  follow();
  return reply;
}

/** Like `fill`, but leaves alone what already reads the same, and so the focus and a selection. */
export function update(element, ...children) {
  const next = fill(element.cloneNode(), ...children);
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

/** A view that is built once and drawn in place, so that what is being typed outlasts a poll. */
export function liveView(heading, children, draw) {
  const notices = el("div", { role: "status" });
  const root = el("div", { hidden: true }, heading, notices, children);
  onStatus(() => {
    if (!status.ok) return;
    const troubles = Object.entries(status.daemon.trouble ?? {});
    const isStuck = status.needsRestart && !status.daemon.restarts;
    update(
      notices,
      status.isDemo && notice("The demo captures nothing, and its settings cannot be changed."),
      isStuck && notice("These settings take effect when Memex is next started."),
      troubles.map(([part, cause]) => notice(`${part}: ${cause}`)),
    );
    draw(status);
    root.hidden = false;
  });
  return () => root;
}

export const isLocked = (name) => status.isDemo || status.settings[name].overridden;

export const overrideNote = (name) =>
  status.settings[name].overridden &&
  el(
    "span.override",
    {},
    prose(`\`${name}\` is set where Memex was started, so it cannot be changed here.`),
  );

let made = 0;

/** A line with a name over its detail, which describes the control at the far end. */
export function controlLine(first, name, control, last = control) {
  control.id = `setting-${++made}`;
  const detail = el("p.soft", { id: `${control.id}-detail` });
  control.setAttribute("aria-describedby", detail.id);
  const label = el("label", { for: control.id }, name);
  return { detail, node: el("div.line.setting", {}, first, el("div", {}, label, detail), last) };
}

/** `act(on)` makes the change. Afterwards the switch shows what holds, whether or not it worked. */
export function switchLine(first, name, act) {
  let isOn, isBusy;
  const input = el("input.switch", {
    type: "checkbox",
    role: "switch",
    onclick: (event) => isBusy && event.preventDefault(),
    async onchange() {
      isBusy = true;
      await reporting(act)(input.checked);
      isBusy = false;
      input.checked = isOn;
    },
  });
  const { node, detail } = controlLine(first, name, input);
  function draw(on, disabled, ...told) {
    isOn = on;
    if (!isBusy) input.checked = on;
    input.disabled = disabled;
    update(detail, told);
  }
  return { node, draw };
}

export function settingSwitch(first, name, setting) {
  const act = (on) => change("settings/switch", { name: setting, on });
  const { node, draw } = switchLine(first, name, act);
  return {
    node,
    draw: (told) =>
      draw(status.settings[setting].value, isLocked(setting), told, overrideNote(setting)),
  };
}
