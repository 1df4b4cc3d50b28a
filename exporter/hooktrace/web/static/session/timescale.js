// The time axis of a whole session. A session is mostly idle, so the gaps between turns are squeezed.

import { endOf } from "./spans.js";

const SHORTEST_GAP_MS = 10_000;
// As shares of the busy time.
const WIDEST_GAP = 0.04;
const ALL_GAPS = 0.2;

function gapsIn(spans, start, end) {
  const frames = spans.filter((span) => span.kind === "turn").map((turn) => turn.frame);
  const gaps = [];
  let busyUntil = start;
  for (const frame of [...frames.sort((a, b) => a.start - b.start), { start: end, end }]) {
    if (frame.start - busyUntil >= SHORTEST_GAP_MS) gaps.push({ start: busyUntil, end: frame.start });
    busyUntil = Math.max(busyUntil, endOf(frame));
  }
  return gaps;
}

/** Reads `to` at `value` of `from`, along straight lines between their points. */
function interpolate(from, to, value) {
  let [low, high] = [0, from.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (from[middle] <= value) low = middle;
    else high = middle;
  }
  const share = (value - from[low]) / (from[high] - from[low] || 1);
  return to[low] + Math.min(1, Math.max(0, share)) * (to[high] - to[low]);
}

/** `position` gives a time's place from 0 to 1, and `timeAt` is its inverse. */
export function sessionScale(spans) {
  const start = spans.reduce((first, span) => Math.min(first, span.start), spans[0]?.start ?? 0);
  const end = spans.reduce((last, span) => Math.max(last, endOf(span)), start + 1);
  const gaps = gapsIn(spans, start, end);
  const idle = gaps.reduce((sum, gap) => sum + gap.end - gap.start, 0);
  const widest = Math.max(1, end - start - idle) * Math.min(WIDEST_GAP, ALL_GAPS / gaps.length);
  const [times, lengths] = [[start], [0]];
  let total = 0;
  const extend = (time, limit = Infinity) => {
    total += Math.min(limit, time - times[times.length - 1]);
    lengths.push(total);
    times.push(time);
  };
  for (const gap of gaps) {
    extend(gap.start);
    extend(gap.end, widest);
  }
  extend(end);
  const places = lengths.map((length) => length / total);
  return {
    start,
    end,
    gaps,
    idle,
    position: (time) => interpolate(times, places, time),
    timeAt: (place) => interpolate(places, times, place),
  };
}

export function turnScale(frame) {
  const length = Math.max(1, endOf(frame) - frame.start);
  return { length, position: (time) => Math.min(1, Math.max(0, (time - frame.start) / length)) };
}
