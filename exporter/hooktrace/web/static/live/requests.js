// The requests that can be answered from the page. Each has a panel of its own, which only ever answers that request.

import { attempt, get, post } from "../shared/daemon.js";
import { h, set, setText, show } from "../shared/dom.js";
import { now, onFeed } from "../shared/feed.js";
import { stopwatch } from "../shared/format.js";
import { sessionLink } from "../shared/route.js";
import { nameOf } from "./names.js";

// A click that was meant for what stood in a panel's place a moment ago must not answer it.
const SETTLE_MS = 600;
const LINGER_MS = 5000;
const DONE = { allow: "Allowed.", deny: "Denied.", answer: "Answered." };
const ENDED = "This request was answered elsewhere, or has ended.";

function questionForm({ question, options, multiSelect }, name) {
  const boxes = options.map(() => h("input", { type: multiSelect ? "checkbox" : "radio", name }));
  const other = h("input", { type: "text", placeholder: "Your own answer", "aria-label": "Your own answer" });
  if (!multiSelect) {
    other.addEventListener("input", () => {
      for (const box of boxes) box.checked = false;
    });
    for (const box of boxes) box.addEventListener("change", () => Object.assign(other, { value: "" }));
  }
  const rows = options.map(({ label, description, preview }, n) =>
    h("label", boxes[n], h("span", h("b", label), " ", h("span.soft", description), preview && h("pre", preview))),
  );
  return {
    element: h("fieldset.question", h("legend", question), rows, other),
    reply: () => ({ choices: boxes.flatMap((box, n) => (box.checked ? [n] : [])), other: other.value }),
  };
}

class Panel {
  #where = h("a");
  #timer = h("span.soft.number");
  #controls = h("fieldset.request-body", { disabled: true });
  #buttons = [];
  #status = h("p.request-status", { role: "status" });
  #request;
  #settling;
  #isSending = false;
  endedAt = 0;

  constructor(request, signal) {
    this.#request = request;
    set(this.#where, { href: sessionLink(request.session_id) });
    const head = h(".request-head", h("h3", request.tool), this.#where, this.#timer);
    this.element = h("article.request", { "aria-label": `${request.tool} request` }, head, this.#controls, this.#status);
    const load = async () => this.#fill(await get("request", { id: request.id }, signal));
    attempt(signal, load, (problem) => setText(this.#status, problem));
  }

  #fill({ fields, questions }) {
    const forms = questions.map((question, n) => questionForm(question, `${this.#request.id}-${n}`));
    const reason = h("input", { type: "text", placeholder: "Reason to deny (optional)", "aria-label": "Reason to deny" });
    const button = (label, answer) => h("button", { type: "button", onclick: () => this.#send(answer()) }, label);
    const accept = forms.length
      ? button("Answer", () => ({ decision: "answer", replies: forms.map((form) => form.reply()) }))
      : button("Allow once", () => ({ decision: "allow" }));
    accept.classList.add("primary");
    this.#buttons = [accept, button("Deny", () => ({ decision: "deny", reason: reason.value }))];
    const input = h("dl", fields.map(([name, value]) => [h("dt", name), h("dd", h("pre", value))]));
    const actions = h(".request-actions", this.#buttons[0], reason, this.#buttons[1]);
    show(this.#controls, forms.length ? forms.map((form) => form.element) : input, actions);
    set(this.#controls, { disabled: Boolean(this.endedAt) });
    this.element.dispatchEvent(new Event("moved", { bubbles: true }));
  }

  async #send(answer) {
    this.#isSending = true;
    set(this.#controls, { disabled: true });
    const problem = await post("answer", { request: this.#request.id, answer });
    this.#isSending = false;
    setText(this.#status, problem || DONE[answer.decision]);
    if (!problem) this.endedAt = Date.now();
    set(this.#controls, { disabled: Boolean(this.endedAt) });
  }

  settle() {
    const disable = (disabled) => {
      for (const button of this.#buttons) set(button, { disabled });
    };
    disable(true);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => disable(false), SETTLE_MS);
  }

  update(isPending, session) {
    if (session) setText(this.#where, nameOf(session));
    if (isPending) setText(this.#timer, stopwatch(now() - this.#request.since));
    else if (!this.endedAt && !this.#isSending) {
      this.endedAt = Date.now();
      set(this.#controls, { disabled: true });
      setText(this.#status, ENDED);
    }
    set(this.element, { "data-ended": Boolean(this.endedAt) });
  }
}

export function requestsSection(signal) {
  const panels = new Map();
  const settleAll = () => {
    for (const panel of panels.values()) panel.settle();
  };
  const section = h("section", { "aria-label": "Requests", hidden: true, onmoved: settleAll }, h("h2", "Requests"));
  onFeed(({ answering, open, error }) => {
    if (error) return;
    const pending = answering?.requests ?? [];
    for (const request of pending.filter(({ id }) => !panels.has(id))) {
      const panel = Object.assign(new Panel(request, signal), { sessionId: request.session_id });
      panels.set(request.id, panel);
      section.append(panel.element);
    }
    for (const [id, panel] of panels) {
      const isPending = pending.some((request) => request.id === id);
      panel.update(isPending, open.find((session) => session.session_id === panel.sessionId));
      if (isPending || !panel.endedAt || Date.now() - panel.endedAt < LINGER_MS) continue;
      panel.element.remove();
      panels.delete(id);
      settleAll();
    }
    section.hidden = !panels.size;
  }, signal);
  return section;
}
