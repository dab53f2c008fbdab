// Copies what a page shows into plain HTML, a few milliseconds at a time.

const MAX_CHARS = 2_000_000;
const MAX_NODES = 300_000;
const MAX_ATTRIBUTE_CHARS = 200;
const SLICE_MS = 6;
// Shorter texts, such as a menu's, recur on every page of a site.
const TELLING_CHARS = 40;

const LEFT_OUT = new Set(
  `audio button canvas datalist embed iframe img input link meta noscript object script select
   style svg template textarea video`.split(/\s+/),
);
// The reader tells an article from its surroundings by these. They are not stored.
const KEPT_ATTRIBUTES = ["class", "id", "role", "itemprop", "itemtype"];
const KEPT_META = ["author", "description", "og:description", "og:site_name", "og:title"];
const SECRET_AUTOCOMPLETE = /\b(cc-(number|csc|exp)|(current|new)-password|one-time-code)/i;
const CARD_NAME =
  /(card|\bcc)[-_ ]?(num|no\b)|(credit|debit)[-_ ]?card|(?<![a-z])(cvv|cvc)2?(?![a-z])/i;
const PAYMENT_FRAME = /\b(payment|card (number|data|details))\b|hosted-field/i;

const escaped = (text) =>
  text.replace(/[&<>"\0-\x08\x0b\x0e-\x1f]/g, (c) => (c < " " ? " " : `&#${c.charCodeAt(0)};`));
const attributesOf = (element, ...names) =>
  names.map((name) => element.getAttribute(name)?.slice(0, MAX_ATTRIBUTE_CHARS) ?? "").join(" ");

// Only a field that is shown counts: many sites keep a closed login box on every page.
function asksForSecret(element) {
  if (element.localName === "iframe") {
    return PAYMENT_FRAME.test(attributesOf(element, "title", "name")) && element.checkVisibility();
  }
  return (
    element.localName === "input" &&
    (element.type === "password" ||
      SECRET_AUTOCOMPLETE.test(attributesOf(element, "autocomplete")) ||
      CARD_NAME.test(attributesOf(element, "name", "id", "placeholder", "aria-label"))) &&
    element.checkVisibility({ visibilityProperty: true })
  );
}

// Some frameworks put the whole page into one <form>.
const isForm = (element) =>
  element.localName === "form" &&
  !element.querySelector("main, article, [role=main], input[name=__VIEWSTATE]");

const isEditable = (element) =>
  element.isContentEditable || element.matches("[role=textbox], .monaco-editor, .CodeMirror");

function shownChildren(element) {
  if (element.shadowRoot) return element.shadowRoot.childNodes;
  if (element.localName === "details" && !element.open) {
    return element.querySelectorAll(":scope > summary");
  }
  const assigned = element.localName === "slot" ? element.assignedNodes() : [];
  return assigned.length ? assigned : element.childNodes;
}

function openingTag(element) {
  let tag = `<${element.localName}`;
  for (const name of KEPT_ATTRIBUTES) {
    if (element.hasAttribute(name)) tag += ` ${name}="${escaped(attributesOf(element, name))}"`;
  }
  return tag + (element.localName === "a" && element.hasAttribute("href") ? ' href="#">' : ">");
}

function head(withMeta) {
  const tags = (withMeta ? KEPT_META : []).map((name) => {
    const meta = document.head?.querySelector(`meta[name="${name}"], meta[property="${name}"]`);
    return meta ? `<meta name="${name}" content="${escaped(meta.content.slice(0, 1000))}">` : "";
  });
  return `<head><title>${escaped(document.title.slice(0, 1000))}</title>${tags.join("")}</head>`;
}

// Takes only text that entered the page from `since` to `until`; `births` says when a node did.
// The walk goes on through what is left out, since a password field may be anywhere.
async function snapshot({ since, until }, births, onShadowRoot) {
  const shot = { chars: 0, otherChars: 0, texts: new Set(), hasSecretField: false, isCut: false };
  const parts = [];
  const stack = [{ children: [document.body].values(), birth: 0, end: "" }];
  let size = 0;
  let nodes = 0;
  let restAt = performance.now() + SLICE_MS;

  function add(html) {
    parts.push(html);
    size += html.length;
  }

  function addText(text, birth) {
    const chars = text.trim().length;
    if (chars && (birth < since || birth >= until)) {
      shot.otherChars += chars;
      return;
    }
    shot.chars += chars;
    if (chars >= TELLING_CHARS) shot.texts.add(text);
    add(escaped(text));
  }

  function enter(element, parent, birth) {
    shot.hasSecretField ||= asksForSecret(element);
    // A button in a heading is how an accordion shows its title.
    const isTitle = element.localName === "button" && /^h\d$/.test(element.parentNode?.localName);
    if (LEFT_OUT.has(element.localName) && !isTitle) return;
    const style = getComputedStyle(element);
    if (style.display === "none" || style.contentVisibility === "hidden") return;
    if (element.shadowRoot) onShadowRoot(element.shadowRoot);
    const isLeftOut = parent.isLeftOut || isForm(element) || isEditable(element);
    const hasTag = !isLeftOut && !["form", "slot"].includes(element.localName);
    if (hasTag) add(openingTag(element));
    stack.push({
      children: shownChildren(element)[Symbol.iterator](),
      birth,
      isLeftOut,
      isMute: isLeftOut || style.visibility !== "visible" || style.webkitTextSecurity === "disc",
      end: hasTag && !["br", "hr", "wbr"].includes(element.localName) ? `</${element.localName}>` : "",
    });
  }

  while (stack.length && !shot.isCut) {
    const parent = stack.at(-1);
    const node = parent.children.next().value;
    if (!node) {
      add(stack.pop().end);
      continue;
    }
    const birth = Math.max(parent.birth, births.get(node) ?? 0);
    if (node.nodeType === Node.ELEMENT_NODE) {
      enter(node, parent, birth);
    } else if (node.nodeType === Node.TEXT_NODE && !parent.isMute) {
      addText(node.substringData(0, MAX_CHARS - size), birth);
    }
    shot.isCut = size >= MAX_CHARS || ++nodes >= MAX_NODES;
    if (performance.now() > restAt) {
      await new Promise((resume) => setTimeout(resume));
      restAt = performance.now() + SLICE_MS;
    }
  }
  if (shot.isCut) shot.hasSecretField ||= [...document.querySelectorAll("input")].some(asksForSecret);
  // A single-page site seldom updates its <meta> tags, so they describe only its first address.
  shot.html = `<html>${head(since === 0)}${parts.join("").slice(0, MAX_CHARS)}`;
  return shot;
}
