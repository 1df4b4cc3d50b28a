// The context at each model call of the main conversation, with the results that filled it and its compactions.

import { attempt, get, latestOnly } from "../shared/daemon.js";
import { h, set, show, svg } from "../shared/dom.js";
import { bytes, percent, quantity } from "../shared/format.js";

const HEIGHT = 100;

function chart({ steps, fillers, compactions }, onPick) {
  const top = steps.reduce((most, { tokens }) => Math.max(most, tokens), 1);
  const outline = steps.map(({ tokens }) => `V${(HEIGHT * (1 - tokens / top)).toFixed(1)}h1`).join("");
  const shape = { viewBox: `0 0 ${steps.length} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const stepAt = ({ currentTarget, clientX }) => {
    const box = currentTarget.getBoundingClientRect();
    return steps[Math.min(steps.length - 1, Math.max(0, Math.floor(((clientX - box.left) / box.width) * steps.length)))];
  };
  const pin = ({ step }, rank) =>
    step < steps.length && h("span.pin", { "--x": step / steps.length, "--y": steps[step].tokens / top }, `${rank + 1}`);
  return h(
    ".context-chart",
    {
      role: "img",
      "aria-label": `Context at ${steps.length} model calls, up to ${quantity(top)} tokens`,
      onclick: (event) => onPick(stepAt(event).span_id),
      onmousemove: (event) => set(event.currentTarget, { title: `${quantity(stepAt(event).tokens)} tokens` }),
    },
    svg("svg", shape, svg("path", { d: `M0 ${HEIGHT}${outline}V${HEIGHT}z` })),
    compactions.map(({ step }) => h("span.cut", { "--x": step / steps.length })),
    fillers.map(pin),
  );
}

function summary({ steps, window }) {
  const last = steps.at(-1).tokens;
  const peak = steps.reduce((most, { tokens }) => Math.max(most, tokens), 0);
  const share = window ? `, ${percent(last / window)} of ${quantity(window)}` : "";
  return h("p.soft", `${quantity(last)} tokens at the last model call${share}. The most was ${quantity(peak)}.`);
}

function causes({ fillers, compactions }, onPick, labelOf) {
  const line = (id, mark, name, amount) =>
    h("li", h("button", { onclick: () => onPick(id) }, mark, h("span.name", name), h("span.number", amount)));
  const filler = ({ span_id, name, result_bytes }, rank) =>
    line(span_id, h("span.pin", `${rank + 1}`), `${name} ${labelOf(span_id)}`.trim(), bytes(result_bytes));
  const compaction = ({ span_id, trigger, tokens_before: before, tokens_after: after }) => {
    const change = before ? `${quantity(before)}${after ? ` to ${quantity(after)}` : ""} tokens` : "";
    return line(span_id, h("span.cut"), `Compaction (${trigger})`, change);
  };
  return h("ul", { "aria-label": "Largest results and compactions" }, fillers.map(filler), compactions.map(compaction));
}

export class ContextPanel {
  element = h("section.context", { "aria-label": "Context", hidden: true });
  button = h("button", { "aria-pressed": "false", onclick: () => this.#toggle() }, "Context");
  #session = "";
  #onPick;
  #labelOf;
  #nextSignal;

  /** Both functions are given the id of a span. */
  constructor(onPick, labelOf, signal) {
    this.#onPick = onPick;
    this.#labelOf = labelOf;
    this.#nextSignal = latestOnly(signal);
  }

  #toggle() {
    this.element.hidden = !this.element.hidden;
    set(this.button, { "aria-pressed": String(!this.element.hidden) });
    this.update(this.#session);
  }

  update(session) {
    this.#session = session;
    if (this.element.hidden) return;
    const current = this.#nextSignal();
    const explain = (text) => show(this.element, h("p.soft", text));
    const task = async () => {
      const growth = await get("context", { id: session }, current);
      if (!growth.steps.length) return explain("No model call of this session has its tokens recorded.");
      const list = causes(growth, this.#onPick, this.#labelOf);
      show(this.element, h("div", chart(growth, this.#onPick), summary(growth)), list);
    };
    attempt(current, task, explain);
  }
}
