// The panel beside the waterfall: all that is known of the selected span.

import { attempt, get, latestOnly } from "../shared/daemon.js";
import { h, setText, show, withCode } from "../shared/dom.js";
import { capitalised, clock, duration, whole, words } from "../shared/format.js";
import { figure, pill } from "../shared/widgets.js";
import { outcomeTone, spentBy } from "./span-row.js";
import { textSections } from "./span-text.js";
import { endOf, isFailure, KINDS } from "./spans.js";

// A held arrow key passes over many spans.
const SETTLE_MS = 60;

function valueText(value) {
  if (typeof value !== "number") return String(value);
  return Number.isInteger(value) ? whole(value) : String(Number(value.toFixed(6)));
}

const pairs = (entries) =>
  h("dl.pairs", entries.map(([name, value]) => h("div", h("dt", name), h("dd", valueText(value)))));
const section = (title, content) => h("section", h("h3", title), content);

function event({ name, at, attributes }, start) {
  const tone = name.endsWith("_failure") ? "error" : "quiet";
  const when = h("span.soft", { title: clock(at) }, `+${duration(at - start)}`);
  return h("li", { "data-tone": tone }, h(".event-head", h("b", name), when), pairs(Object.entries(attributes)));
}

function failure({ outcome, note }, attributes) {
  if (outcome === "orphaned") return "Still open when the client went away";
  // The note names the call's family, which need not be the one of its commands that failed.
  if (attributes["process.exit.code"]) return `Failed: exit code ${attributes["process.exit.code"]}`;
  return note ? `Failed: ${words(note)}` : "Failed";
}

function body(span, { name, trace_id, span_id, events, attributes, links, sections }) {
  const linked = links.map((one) => ["Linked trace", one.trace_id]);
  return [
    isFailure(span) && h("p.failure", failure(span, attributes)),
    textSections(sections),
    events.length && section("Events", h("ol.events", events.map((one) => event(one, span.start)))),
    section("Attributes", pairs(Object.entries(attributes).sort(([a], [b]) => a.localeCompare(b)))),
    section("In a backend", pairs([["Name", name], ["Trace id", trace_id], ["Span id", span_id], ...linked])),
  ];
}

export class SpanDetails {
  #title = h(".details-title");
  #figures = h("dl.figures");
  #length = h("span");
  #body = h(".details-body");
  #span;
  #timer;
  #drawn = "";
  #nextSignal;

  constructor(onClose, signal) {
    this.#nextSignal = latestOnly(signal);
    const close = h("button.close", { "aria-label": "Close the details", onclick: onClose }, "×");
    const described = { "aria-label": "Span details", tabindex: "0", hidden: true };
    this.element = h("aside.details", described, h("header", this.#title, close), this.#figures, this.#body);
  }

  show(sessionId, span) {
    const signal = this.#nextSignal();
    clearTimeout(this.#timer);
    if (span?.id !== this.#span?.id) this.#fill("", () => null);
    this.#span = span;
    this.element.hidden = !span;
    if (!span) return;
    const kind = h("p.kind", h("span.swatch", { "data-tone": span.kind }), KINDS[span.kind]);
    kind.append(pill(outcomeTone(span), span.outcome === "ok" ? "OK" : capitalised(span.outcome)));
    const { tokens, cost } = spentBy(span);
    show(this.#title, kind, h("h2", span.name));
    show(
      this.#figures,
      figure("Started", clock(span.start)),
      figure("Time", this.#length),
      tokens && figure("Tokens", tokens),
      cost && figure("Cost", cost),
    );
    this.tick();
    const load = async () => {
      const details = await get("span", { session: sessionId, id: span.id }, signal);
      this.#fill(JSON.stringify(details), () => body(span, details));
    };
    const refuse = (message) => this.#fill(message, () => h("p.soft", withCode(message)));
    this.#timer = setTimeout(() => attempt(signal, load, refuse), SETTLE_MS);
  }

  tick() {
    if (this.#span) setText(this.#length, duration(endOf(this.#span) - this.#span.start));
  }

  /** Unchanged details are left alone, so that text stays selected while the session goes on. */
  #fill(version, content) {
    if (this.#drawn !== version) show(this.#body, content());
    this.#drawn = version;
  }
}
