// Which spans the waterfall lists: those that match a search, as a tree or ranked.

import { endOf, isFailure, KINDS } from "./spans.js";

const isCall = (span) => ["model", "tool", "wait", "agent"].includes(span.kind);
const lengthOf = (span) => endOf(span) - span.start;

/** A subagent's length and cost include those of its calls, so it would always come first. */
export const RANKINGS = {
  slowest: { label: "Slowest first", has: (span) => isCall(span) && span.kind !== "agent", by: lengthOf },
  costliest: { label: "Costliest first", has: (span) => span.kind === "model", by: (span) => span.cost },
};

/** The words that the page has for a span, in its row and in its details. */
function described(span) {
  const marks = span.marks.map((mark) => mark.name);
  const failure = isFailure(span) ? "failed failures error" : "";
  const parts = [KINDS[span.kind], span.name, span.note, span.outcome, failure, span.label, span.error, ...marks];
  const text = parts.join(" ").toLowerCase();
  return `${text} ${text.replaceAll("_", " ")}`;
}

/** The spans that have every word, in any order. Null where nothing is asked for. */
export function matching(spans, { text, failuresOnly }) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length && !failuresOnly) return null;
  const hasWords = (span) => {
    const all = described(span);
    return words.every((word) => all.includes(word) || word === span.id);
  };
  return new Set(spans.filter((span) => (!failuresOnly || isFailure(span)) && hasWords(span)));
}

export function ranked(spans, matches, { has, by }) {
  return spans.filter((span) => has(span) && (!matches || matches.has(span))).sort((a, b) => by(b) - by(a));
}

/** The matches with their ancestors, and nothing below a collapsed span. */
export function asTree(spans, matches, collapsed) {
  const found = new Set();
  for (const span of matches ?? []) {
    for (let one = span; one && !found.has(one); one = one.parent) found.add(one);
  }
  let hiddenBelow = Infinity;
  return spans.filter((span) => {
    if ((matches && !found.has(span)) || span.depth > hiddenBelow) return false;
    hiddenBelow = collapsed.has(span.id) ? span.depth : Infinity;
    return true;
  });
}
