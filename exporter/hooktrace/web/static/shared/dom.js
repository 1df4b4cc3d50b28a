// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/**
 * `h("a.card", {href}, ...children)`. Properties named `on…` are listeners, and `--…` are CSS variables.
 * @param {string} selector
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag || "div"), classes, content);
}

/** @param {string} selector */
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
  const href = focused?.getAttribute("href");
  const sameLink = [...container.querySelectorAll("a")].find((link) => href && link.getAttribute("href") === href);
  (focused?.isConnected ? focused : sameLink)?.focus({ preventScroll: true });
}

/** An element that index.html has. */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** Makes a function that says whether its data differs from the last call's, so that equal data is not drawn again. */
export function changeDetector() {
  let last;
  return (data) => {
    const before = last;
    last = JSON.stringify(data);
    return last !== before;
  };
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** The daemon's messages put commands between backticks. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
