// Bars and columns. Each chart has a table beside it with the same figures, for keyboards and screen readers.

import { h } from "../shared/dom.js";
import { day, shortDay, spendingOf } from "../shared/format.js";
import { amount } from "./measures.js";

const GRID_STEPS = 4;
const DAY_LABELS = 7;
const DAY_MS = 86_400_000;

/** Noon, which no change of the clocks moves to another day. */
export const noonOf = (date) => new Date(`${date.slice(0, 10)}T12:00`).getTime();

export const legend = (parts) => h(".legend", parts.map(({ tone, label }) => h("span", { "data-tone": tone }, label)));

/** `pieces` are `[tone, amount]`, and `size` is the share of its room that the whole bar takes. */
export function stack(pieces, size) {
  const total = pieces.reduce((sum, [, value]) => sum + value, 0);
  const filled = pieces.filter(([, value]) => value > 0);
  const piece = ([tone, value]) => h("i", { "data-tone": tone, "--share": value / total });
  return h("span.stack", { "--size": size }, filled.map(piece));
}

export function measuredBar(measure, row, largest) {
  return stack(measure.parts.map(({ tone, of }) => [tone, of(row)]), amount(measure, row) / (largest || 1));
}

/** Every day from the first with work to the last, so that a day off shows as one. */
function everyDay(rows) {
  const first = noonOf(rows[0].key);
  const numberOf = (row) => Math.round((noonOf(row.key) - first) / DAY_MS);
  const byNumber = new Map(rows.map((row) => [numberOf(row), row]));
  return Array.from({ length: numberOf(rows.at(-1)) + 1 }, (_, number) => ({
    at: first + number * DAY_MS,
    row: byNumber.get(number),
  }));
}

function tip(measure, at, row) {
  const parts = measure.parts.length > 1 ? measure.parts : [];
  return h(
    ".tip",
    h("div", h("span", day(at)), h("b", spendingOf(row)[measure.key] ?? measure.text(amount(measure, row)))),
    parts.map((part) => h(".soft", h("span", part.label), measure.text(part.of(row)))),
  );
}

export function dayChart(measure, rows) {
  const days = everyDay(rows);
  const largest = Math.max(...rows.map((row) => amount(measure, row))) || 1;
  const step = measure.step(largest, GRID_STEPS);
  const lines = Math.ceil(largest / step);
  const grid = Array.from({ length: lines + 1 }, (_, line) =>
    h(".grid-line", { "--at": line / lines }, h("span", measure.tick(line * step))),
  );
  const labelEvery = Math.ceil(days.length / DAY_LABELS);
  const columns = days.map(({ at, row }, number) =>
    h(
      number < days.length / 2 ? ".column" : ".column.late",
      row && [measuredBar(measure, row, lines * step), tip(measure, at, row)],
      number % labelEvery === 0 && h(number % (2 * labelEvery) ? "span.day.roomy" : "span.day", shortDay(at)),
    ),
  );
  return h(".day-chart", { role: "img", "aria-label": `${measure.label} by day` }, grid, columns);
}
