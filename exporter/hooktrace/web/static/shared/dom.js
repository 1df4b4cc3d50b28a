// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/** `h("a.card", {href}, ...children)`. Properties named `on…` are listeners, and `--…` are CSS variables. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, content);
}

function fill(element, classes, content) {
  if (classes.length) element.classList.add(...classes);
  if (content[0]?.constructor === Object) set(element, content.shift());
  element.append(...present(content));
  return element;
}

export function set(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
}

const present = (children) => children.flat(Infinity).filter(Boolean);

export function show(element, ...children) {
  keepingFocus(element, () => element.replaceChildren(...present(children)));
}

/** Moving or replacing an element drops its focus. It returns to the same one, or to a link to the same place. */
export function keepingFocus(container, change) {
  const focused = document.activeElement;
  const wasInside = container !== focused && container.contains(focused);
  change();
  if (!wasInside || document.activeElement === focused) return;
  const sameLink = focused.href && [...container.querySelectorAll("a")].find((link) => link.href === focused.href);
  (focused.isConnected ? focused : sameLink)?.focus({ preventScroll: true });
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** The daemon's messages put commands between backticks. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
