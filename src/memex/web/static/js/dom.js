// Builds elements. A string only ever becomes a text node, so captured text cannot become markup.

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** `el("a.link", {href}, "text")`. Attributes that start with `on` are listeners. */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

export const button = (classes, onclick, ...children) =>
  el(`button${classes}`, { type: "button", onclick }, ...children);

// The control that may be clicked again at once, such as one that steps through a list.
let repeatable = null;

/** The rest of a double click is dropped once its first click has changed something. */
export const endClicks = () => (repeatable = null);

// It is also dropped if it lands on another control, which has taken the place of the first.
function dropStrayClick(event) {
  const control = event.target.closest("label")?.control ?? event.target.closest("button, a, input");
  if (event.detail < 2) repeatable = control;
  else if (control && control !== repeatable) {
    event.preventDefault();
    event.stopPropagation();
  }
}

// A key that is held down would press that other control too.
function dropHeldEnter(event) {
  if (event.repeat && event.key === "Enter" && event.target.closest("button") !== repeatable)
    event.preventDefault();
}

addEventListener("click", dropStrayClick, true);
addEventListener("keydown", dropHeldEnter, true);

/** One of Memex's own messages, with `commands` set as code. Not for captured text. */
export const prose = (message) =>
  message.split("`").map((part, place) => (place % 2 ? el("code", {}, part) : part));

/** The address if it is safe to link to: `javascript:`, `data:` and `file:` are not. */
export function webAddress(text) {
  try {
    const url = new URL(text);
    return ["http:", "https:"].includes(url.protocol) ? url : null;
  } catch {
    return null;
  }
}
