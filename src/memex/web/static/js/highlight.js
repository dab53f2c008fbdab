// Marks the words that a search matched, whatever their case and accents.

import { el } from "./dom.js";

const IN_WORD = /[\p{L}\p{N}]/u;
// These scripts put no spaces between words, so a match may begin and end anywhere.
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/u;

const fold = (letter) =>
  letter.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase().toLowerCase();
const joins = (a = "", b = "") => [a, b].every((c) => IN_WORD.test(c) && !UNSPACED.test(c));

/** The folded text, and for each place in it the place in the original. */
function folded(text) {
  const places = [];
  let plain = "";
  let place = 0;
  for (const letter of text) {
    const simple = fold(letter);
    plain += simple;
    places.push(...Array(simple.length).fill(place));
    place += letter.length;
  }
  return { plain, places: [...places, place] };
}

function matches(text, words) {
  const { plain, places } = folded(text);
  const spans = [];
  for (const word of words.map((each) => folded(each).plain).filter(Boolean)) {
    for (let at = plain.indexOf(word); at >= 0; at = plain.indexOf(word, at + 1)) {
      const end = at + word.length;
      if (!joins(plain[at - 1], plain[at]) && !joins(plain[end - 1], plain[end])) {
        spans.push([places[at], places[end]]);
      }
    }
  }
  return spans.sort((a, b) => a[0] - b[0]);
}

export function highlighted(text, words) {
  if (!words.length) return text;
  const pieces = new DocumentFragment();
  let done = 0;
  for (const [start, end] of matches(text, words)) {
    if (start > done || !done) pieces.append(text.slice(done, start), el("mark"));
    pieces.lastChild.append(text.slice(Math.max(start, done), Math.max(end, done)));
    done = Math.max(end, done);
  }
  pieces.append(text.slice(done));
  return pieces;
}
