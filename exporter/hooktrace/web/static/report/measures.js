// What a chart can show of a group. Each measure is a stack of parts, and belongs to a topic of the report.

import { dollars, duration, quantity, roundDuration, roundStep, roundTimeStep, whole } from "../shared/format.js";

const part = (label, tone, of) => ({ label, tone, of });

export const MEASURES = [
  {
    key: "cost",
    label: "Cost",
    topic: "model",
    parts: [part("Cost", "accent", (row) => row.cost_usd)],
    text: dollars,
    tick: (cost) => dollars(cost).replace(/\.00$|(?<=\.\d\d+?)0+$/, ""),
    step: roundStep,
  },
  {
    key: "tokens",
    label: "Tokens",
    topic: "model",
    parts: [
      part("Cache read", "accent", (row) => row.cache_read_tokens),
      part("Cache write", "tool", (row) => row.cache_write_tokens),
      part("Input", "agent", (row) => row.input_tokens),
      part("Output", "wait", (row) => row.output_tokens),
    ],
    text: quantity,
    tick: (count) => quantity(count).replace(".0", ""),
    step: (range, count) => Math.max(1, roundStep(range, count)),
  },
  {
    key: "time",
    label: "Time",
    parts: [part("Time", "accent", (row) => row.seconds * 1000)],
    text: duration,
    tick: roundDuration,
    step: roundTimeStep,
  },
  {
    key: "calls",
    label: "Tool calls",
    topic: "tool",
    parts: [
      part("Did not fail", "tool", (row) => row.tool_calls - row.failed_tool_calls),
      part("Failed", "error", (row) => row.failed_tool_calls),
    ],
    text: whole,
    tick: whole,
    step: (range, count) => Math.max(1, roundStep(range, count)),
  },
];

export const amount = (measure, row) => measure.parts.reduce((sum, { of }) => sum + of(row), 0);
