// A session's spans as a tree, read from the rows of waterfall.py. Parents come before their children.

import { now } from "../shared/feed.js";

export const isFailure = (span) => span.outcome === "error" || span.outcome === "orphaned";
const isProcess = (span) => span.kind === "session" || span.kind === "resume";
export const endOf = (span) => (span.outcome === "running" ? Math.max(span.end, now()) : span.end);
export const toneOf = (span) => (isFailure(span) && !isProcess(span) ? "error" : span.kind);

export const KINDS = {
  session: "Session",
  resume: "Session",
  turn: "Turn",
  model: "Model call",
  tool: "Tool call",
  wait: "Wait",
  agent: "Subagent",
};

function nameOf(kind, subject, note, turn) {
  if (kind === "turn") return `Turn ${turn}`;
  if (kind === "wait") return note === "question" ? "Wait for an answer" : "Wait for permission";
  if (kind === "resume") return "Session resumed";
  return subject || KINDS[kind];
}

export function readSpans(rows, origin) {
  const path = [];
  const spans = [];
  let lastTurn;
  for (const [id, depth, kind, subject, outcome, offset, length, tokens, cost, doubts, note, marks] of rows) {
    const parent = depth ? path[depth - 1] : null;
    const [start, end] = [origin + offset, origin + offset + length];
    const span = { id, depth, kind, outcome, start, end, tokens, cost, doubts, parent, children: 0 };
    if (kind === "turn") {
      span.number = (lastTurn?.number ?? 0) + 1;
      span.idleBefore = lastTurn ? start - lastTurn.frame.end : 0;
      lastTurn = span;
    }
    span.name = nameOf(kind, subject, note, span.number);
    span.note = kind === "wait" ? "" : note;
    span.marks = marks.map(([name, at]) => ({ name, at: origin + at }));
    span.place = parent ? ++parent.children : 1;
    // A frame is the time of a turn and of all below it: a subagent can outlive its turn.
    const frame = kind === "turn" ? { start, end, outcome: "" } : parent?.frame;
    span.frame = frame;
    span.turn = kind === "turn" ? span : parent?.turn;
    if (frame) {
      frame.end = Math.max(frame.end, end);
      if (outcome === "running") frame.outcome = outcome;
    }
    path[depth] = span;
    spans.push(span);
  }
  return spans;
}
