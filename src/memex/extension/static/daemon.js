// Calls to the daemon. While it is down any program can take its port, so each call begins with a
// greeting that the daemon must sign, and the key itself is never sent.

const DEFAULT_PORT = 4322;
const GREETING_MS = 5000;
// Chrome stops a worker whose request waits for 30 seconds.
const CALL_MS = 27_000;

// `state` is "unpaired", "down", "stranger", "busy" or "refused". Only the last is for good.
export class Failure extends Error {
  constructor(state, message) {
    super(message);
    this.state = state;
  }
}

const hex = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");

async function sign(secret, ...parts) {
  const bytes = (text) => new TextEncoder().encode(text);
  const method = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(secret), method, false, ["sign"]);
  return hex(new Uint8Array(await crypto.subtle.sign("HMAC", key, bytes(parts.join(" ")))));
}

async function post({ key, port }, action, body, milliseconds) {
  const nonce = `${Date.now()}-${hex(crypto.getRandomValues(new Uint8Array(16)))}`;
  const signature = await sign(key, "extension", port, action, nonce);
  const response = await fetch(`http://127.0.0.1:${port}/extension/${action}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${nonce}.${signature}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(milliseconds),
  }).catch(() => {
    throw new Failure("down", "Memex is not running.");
  });
  if (response.headers.get("Memex-Proof") !== (await sign(key, "daemon", port, action, nonce))) {
    throw new Failure("stranger", `The program on port ${port} does not know this extension's key.`);
  }
  const reply = await response.json();
  if (reply.ok) return reply;
  const mayPass = [408, 429, 503].includes(response.status);
  throw new Failure(mayPass ? "busy" : "refused", reply.error);
}

// `memex extension` writes this file. A store's package has none, and is paired by a code.
const written = () =>
  fetch(chrome.runtime.getURL("pairing.json"), { cache: "no-store" })
    .then((file) => file.json())
    .catch(() => undefined);

// A code outranks the file as it was then, but not one that has been written since.
export async function pairing() {
  const [{ paired }, file] = await Promise.all([chrome.storage.local.get("paired"), written()]);
  return paired && paired.over === file?.key ? paired : file;
}

export async function call(action, body = {}) {
  const paired = await pairing();
  if (!paired) throw new Failure("unpaired", "This extension is not paired with Memex yet.");
  await post(paired, "hello", {}, GREETING_MS);
  return post(paired, action, body, CALL_MS);
}

// The code serves as the key for this one call. It ends in the port, unless that is the usual one.
export async function pair(typed) {
  const [, code, port] = /^(\w{12})(\d{0,5})$/.exec(typed.toUpperCase().replace(/[\s-]/g, "")) ?? [];
  if (!code) throw new Failure("refused", "A code looks like ABCD-EFGH-JKMN.");
  const daemon = { key: code, port: Number(port) || DEFAULT_PORT };
  const { key } = await post(daemon, "pair", {}, GREETING_MS).catch((failure) => {
    if (failure.state !== "stranger") throw failure;
    throw new Failure("refused", "That code is wrong, used or too old.");
  });
  await chrome.storage.local.set({ paired: { key, port: daemon.port, over: (await written())?.key } });
}
