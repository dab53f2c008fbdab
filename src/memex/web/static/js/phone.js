// Setting up a phone's share sheet, as `memex phone` does.

import { post } from "./api.js";
import { confirmChange, reporting, showDialog } from "./dialogs.js";
import { button, el } from "./dom.js";
import { drawing } from "./icons.js";
import { card, notice } from "./parts.js";

const NO_ADDRESS =
  "A phone needs a public address to reach this computer, and there is none. `memex tunnel` makes one for as long as it runs. If you have a lasting one, keep it with `memex config set OMNICONTEXT_PUBLIC_URL https://...`. This card then offers the code.";
const DEFAULT_NAMES = { android: "phone", ios: "iphone" };

function qrCode(rows) {
  const squares = rows.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  const picture = drawing(rows.length, squares.join(""));
  return el("div.qr", { role: "img", "aria-label": "QR code of the address below" }, picture);
}

function show({ name, code, address, minutes, steps, warnings }) {
  const title = code ? "Scan this with the phone" : "On the iPhone or iPad";
  const sheet = el(
    "div.sheet",
    { tabindex: -1, autofocus: true },
    el("h2", {}, title),
    code && [
      qrCode(code),
      el("p.soft", {}, el("code", {}, address), ` works once, within ${minutes} minutes.`),
    ],
    warnings.map(notice),
    el(
      "ol.steps",
      {},
      steps.map((step) => el("li", {}, step)),
    ),
    el("p.soft", {}, `The key is named ${name}, and replaces any earlier one of that name.`),
    el(
      "div.actions",
      {},
      button(".button", () => dialog.close(), "Done"),
    ),
  );
  const dialog = showDialog(".question", title, sheet);
}

/** `isTaken` tells whether a working key has a name. */
export function phoneCard(publicAddress, isTaken, onChange) {
  const lead = "Share to the vault from a phone, with a key that can save and nothing else.";
  if (!publicAddress) return card("Phone", lead, notice(NO_ADDRESS));
  const named = el("input", {
    "aria-label": "The phone's name",
    placeholder: "Its name, if you have several",
  });
  const invite = (system) =>
    reporting(async () => {
      const name = named.value.trim() || DEFAULT_NAMES[system];
      // Android's old key works until the code is scanned; an iPhone's is replaced at once.
      const loss = "The phone that has this key can no longer save until it is set up again.";
      const replaces = system === "ios" && isTaken(name);
      if (replaces && !(await confirmChange(`Replace the key ${name}?`, loss, "Replace"))) return;
      show(await post("clients/phone", { system, name }));
      await onChange();
    });
  const android = button(".button", invite("android"), "QR code for Android");
  const ios = button(".button", invite("ios"), "Key for iPhone");
  return card("Phone", `${lead} It will use ${publicAddress}.`, el("div.rule", {}, named, android, ios));
}
