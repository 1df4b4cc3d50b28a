// The prompts, commands and errors beside the spans. They come after the spans, so that a large file delays nothing.

import { get } from "../shared/daemon.js";
import { now } from "../shared/feed.js";
import { isTextHidden } from "../shared/text-switch.js";
import { endOf } from "./spans.js";

// A row can be written this long after its span has begun or ended.
const LATE_MS = 3000;

export class Labels {
  #found = new Map();
  /** The ids of the spans whose text can no longer change. */
  #settled = new Set();
  #isLoading = false;

  /** Gives each span its `label` and `error`. */
  apply(spans) {
    for (const span of spans) [span.label, span.error] = this.#found.get(span.id) ?? ["", ""];
    return spans;
  }

  /** Asks for what these spans still lack, and calls `onChange` whenever there is more. */
  async load(session, spans, signal, onChange) {
    if (this.#isLoading || isTextHidden()) return;
    const isPending = (span) => span.outcome === "running" && this.#found.has(span.id);
    const wanted = spans.filter((span) => ["turn", "tool", "agent"].includes(span.kind) && !this.#settled.has(span.id));
    if (wanted.every(isPending)) return;
    const askedAt = now();
    this.#isLoading = true;
    try {
      let from = Math.max(0, wanted.reduce((least, span) => Math.min(least, span.end), Infinity) - LATE_MS);
      while (from !== null) {
        const { labels, next } = await get("labels", { session, from }, signal);
        const news = Object.entries(labels).filter(([id, label]) => String(this.#found.get(id)) !== String(label));
        for (const [id, label] of news) this.#found.set(id, label);
        if (news.length) onChange();
        from = next;
      }
    } finally {
      this.#isLoading = false;
    }
    for (const span of wanted) {
      if (endOf(span) < askedAt - LATE_MS) this.#settled.add(span.id);
      else if (!this.#found.has(span.id) && span.start < askedAt - LATE_MS) this.#found.set(span.id, ["", ""]);
    }
  }
}
