// Requests to the daemon. Each carries the session's token as well as its cookie.

import { endClicks } from "./dom.js";

const TOKEN = "memex-token";

/** True on the page that a sign-in link leads to, which is the only one given the token. */
export function keepNewToken() {
  const token = document.querySelector(`meta[name=${TOKEN}]`).content;
  if (token) localStorage.setItem(TOKEN, token);
  return Boolean(token);
}

async function request(path, options) {
  const headers = { "X-Memex-Token": localStorage.getItem(TOKEN) ?? "", ...options.headers };
  const reply = await fetch(`/app/api/${path}`, { ...options, headers }).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("Memex is not answering. Start it with `memex run`.");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("signedout"));
  const body = await reply.json().catch(() => ({}));
  throw new Error(body.error ?? `Memex answered with status ${reply.status}.`);
}

export async function get(path, query = {}, signal = undefined) {
  return (await request(`${path}?${new URLSearchParams(query)}`, { signal })).json();
}

/** A question that is too long for an address. It changes nothing. */
export async function ask(path, body, signal = undefined) {
  const headers = { "Content-Type": "application/json" };
  const options = { method: "POST", headers, body: JSON.stringify(body), signal };
  return (await request(path, options)).json();
}

export function post(path, body = {}) {
  endClicks();
  return ask(path, body);
}

/** Sends a file, and yields each line of JSON in the answer as it comes. */
export async function* upload(path, query, file, signal) {
  const options = { method: "POST", body: file, signal };
  const reply = await request(`${path}?${new URLSearchParams(query)}`, options);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export async function getPicture(query) {
  return (await request(`picture?${new URLSearchParams(query)}`, {})).blob();
}

export async function signOut() {
  await post("sign-out");
  localStorage.removeItem(TOKEN);
  location.replace("/");
}
