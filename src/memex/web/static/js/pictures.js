// An <img> cannot send the session's token, so each picture is fetched as it comes into view.

import { getPicture } from "./api.js";
import { el } from "./dom.js";

const waiting = new Map();
const observer = new IntersectionObserver(
  (entries) =>
    entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => load(target)),
  { rootMargin: "400px" },
);

function stopWaiting(image) {
  observer.unobserve(image);
  waiting.delete(image);
}

async function load(image) {
  const query = waiting.get(image);
  stopWaiting(image);
  try {
    image.src = URL.createObjectURL(await getPicture(query));
    await image.decode();
  } catch {
    image.replaceWith(el("span.soft", {}, "Picture unavailable"));
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

export function picture(classes, alt, query) {
  const image = el(`img${classes}`, { alt });
  waiting.set(image, query);
  observer.observe(image);
  return image;
}

/** Lets go of the pictures that left the page before they were ever in view. */
export function dropUnusedPictures() {
  [...waiting.keys()].filter((image) => !image.isConnected).forEach(stopWaiting);
}
