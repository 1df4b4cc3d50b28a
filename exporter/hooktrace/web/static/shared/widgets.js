// Parts that several pages use.

import { h, withCode } from "./dom.js";

export function notice(title, text, ...actions) {
  const sketch = h(".sketch", { "aria-hidden": "true" }, h("i"), h("i"), h("i"));
  return h(".notice", { role: "status" }, sketch, h("h2", title), h("p", withCode(text)), actions);
}

export const loading = () => h("p.loading", "Loading…");

export function pageHead(title, lead, ...controls) {
  return h("header.page-head", h("div", h("h1", title), h("p.lead", lead)), controls);
}

export const pill = (tone, text) => h("span.pill", { "data-tone": tone }, text);

export function figure(label, value, remark) {
  return h(".figure", h("dt", label), h("dd", h("span.value", value), remark && h("span.remark", remark)));
}

/** Radio buttons, for the keyboard behaviour that comes with them. `options` maps values to labels. */
export function choice(label, options, chosen, onChoose) {
  const buttons = options.map(([value, text]) => {
    const input = h("input", { type: "radio", name: label, value, checked: value === chosen });
    input.addEventListener("change", () => onChoose(value));
    return h("label", input, h("span", text));
  });
  return h(".choice", { role: "radiogroup", "aria-label": label }, buttons);
}

export const optionsOf = (options, chosen) =>
  options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));

export function menu(label, options, chosen, onChoose) {
  const onchange = (event) => onChoose(event.target.value);
  return h("select", { "aria-label": label, onchange }, optionsOf(options, chosen));
}

export function searchBox(label, value, onInput) {
  const oninput = (event) => onInput(event.target.value);
  const described = { "aria-label": label, placeholder: label, "aria-keyshortcuts": "/" };
  return h("input", { type: "search", spellcheck: "false", value, oninput, ...described });
}

/** Columns are `{heading, cell, style}`, where `style` is a list of classes such as `.number`. */
export function table(label, columns, rows) {
  const head = h("tr", columns.map(({ heading, style = "" }) => h(`th${style}`, { scope: "col" }, heading)));
  const body = rows.map((row) => h("tr", columns.map(({ cell, style = "" }) => h(`td${style}`, cell(row)))));
  return h(".table-frame", h("table", { "aria-label": label }, h("thead", head), h("tbody", body)));
}

/** Draws the first `count` items, and all of them on request. */
export function shortened(items, count, draw) {
  if (items.length <= count) return draw(items);
  const content = h("div", draw(items.slice(0, count)));
  let isWhole = false;
  const onclick = () => {
    isWhole = !isWhole;
    content.replaceChildren(draw(isWhole ? items : items.slice(0, count)));
    button.textContent = isWhole ? "Show fewer" : `Show all ${items.length}`;
    button.ariaExpanded = String(isWhole);
  };
  const button = h("button.more", { onclick }, `Show all ${items.length}`);
  return [content, button];
}
