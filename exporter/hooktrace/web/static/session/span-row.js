// The cells of one row of the waterfall.

import { h } from "../shared/dom.js";
import { clock, duration, roundDuration, roundTimeStep, spending, words } from "../shared/format.js";
import { endOf, isFailure, toneOf } from "./spans.js";
import { turnScale } from "./timescale.js";

const RULER_STEPS = 6;
const NOTABLE_IDLE_MS = 10_000;
const OUTCOME_TONES = { error: "error", orphaned: "error", denied: "wait", interrupted: "wait", running: "ok" };

export const outcomeTone = (span) => OUTCOME_TONES[span.outcome] ?? "ok";

function label(span, isCollapsed, isRanked) {
  const idle = span.idleBefore >= NOTABLE_IDLE_MS && `after ${duration(span.idleBefore)} idle`;
  const outcome = isFailure(span) && span.note ? words(span.note) : span.outcome;
  // The error itself says more than "tool error".
  const hasToolError = span.kind === "tool" && span.error;
  return h(
    ".span-label",
    { "--depth": isRanked ? 0 : span.depth },
    h("span.twisty", { "data-open": span.children && !isRanked ? String(!isCollapsed) : null }),
    h("span.swatch", { "data-tone": span.kind }),
    h("span.span-name", { title: span.name }, span.name),
    span.kind === "turn" && h("span.span-clock", clock(span.start)),
    span.label && h("span.span-what", { title: span.label }, span.label),
    span.outcome !== "ok" && !hasToolError && h("span.tag", { "data-tone": outcomeTone(span) }, outcome),
    span.error && h("span.span-what.bad", { title: span.error }, span.error),
    h("span.note", (isRanked && span.turn?.name) || idle || (!isFailure(span) && span.note)),
  );
}

function ruler(length, step) {
  const ticks = [];
  // The last label needs room before the edge.
  for (let at = 0; at < 0.92 * length; at += step) {
    ticks.push(h("span.tick", { "--at": at / length }, roundDuration(at)));
  }
  return ticks;
}

function track(span, wholeSession, isByTurn) {
  const hasOwnScale = isByTurn && span.frame;
  const scale = hasOwnScale ? turnScale(span.frame) : wholeSession;
  const step = hasOwnScale && roundTimeStep(scale.length, RULER_STEPS);
  const place = { "--from": scale.position(span.start), "--to": scale.position(endOf(span)) };
  const marks = span.marks.map(({ name, at }) => {
    const tone = { stop_failure: "error", reconciled: "error", compaction: "agent" }[name] ?? "wait";
    return h("span.mark", { "--at": scale.position(at), "data-tone": tone, title: `${words(name)}, ${clock(at)}` });
  });
  return h(
    hasOwnScale ? ".track.ruled" : ".track",
    hasOwnScale ? { "--step": step / scale.length } : {},
    hasOwnScale && span.kind === "turn" && ruler(scale.length, step),
    h("span.bar", { ...place, "data-tone": toneOf(span), "data-outcome": span.outcome }),
    marks,
  );
}

/** Nothing for a span that called no model. */
export const spentBy = (span) => (span.tokens || span.doubts ? spending(span) : { tokens: "", cost: "" });

export function cells(span, { scale, isByTurn, isCollapsed, isRanked }) {
  return [
    label(span, isCollapsed, isRanked),
    track(span, scale, isByTurn),
    h("span.number", duration(endOf(span) - span.start)),
    h("span.number.soft.spend", spentBy(span).tokens),
    h("span.number.soft.spend", spentBy(span).cost),
  ];
}
