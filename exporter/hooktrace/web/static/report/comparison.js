// The report's period beside the one before it.

import { h } from "../shared/dom.js";
import { capitalised, dollars, duration, moment, quantity, spendingOf, tokensOf, whole } from "../shared/format.js";
import { table } from "../shared/widgets.js";

const seconds = (value) => duration(value * 1000);
/** A figure is its label, its value in a record, and that value's text. */
const figure = (label, name, text, bound = "") => ({
  label,
  of: (record) => record[name],
  text: (record) => (record[name] === null ? "unknown" : text(record[name]) + (record[bound] ? "+" : "")),
});
const TOTALS = [
  figure("Turns", "turns", whole),
  figure("Tool calls", "tool_calls", whole),
  figure("Failed calls", "failed_tool_calls", whole),
  figure("Lines added", "lines_added", whole),
  figure("Commits", "commits", whole),
  { label: "Tokens", of: (total) => tokensOf(total) || null, text: (total) => spendingOf(total).tokens },
  { label: "Cost", of: (total) => total.cost_usd || null, text: (total) => spendingOf(total).cost },
];
const MEDIANS = [
  figure("Time", "seconds", seconds),
  figure("Less waits", "working_seconds", seconds),
  figure("Model calls", "model_calls", String),
  figure("Tool calls", "tool_calls", String),
  figure("Tokens", "tokens", quantity, "usage_is_lower_bound"),
  figure("Output", "output_tokens", quantity, "usage_is_lower_bound"),
  figure("Cost", "cost_usd", dollars, "cost_is_lower_bound"),
];
const CHANGE = new Intl.NumberFormat("en-US", { style: "percent", signDisplay: "exceptZero" });

function beside(title, figures, before, now) {
  const column = (heading, record) => ({ heading, style: ".number", cell: (one) => (record ? one.text(record) : "–") });
  const change = ({ of }) => before && now && of(before) && of(now) !== null && CHANGE.format(of(now) / of(before) - 1);
  const columns = [{ heading: title, cell: ({ label }) => label }, column("Before", before), column("Now", now)];
  return table(title, [...columns, { heading: "Change", style: ".number.chosen", cell: change }], figures);
}

function byGroup(report) {
  const of = ({ per_turn }, period) => per_turn.rows.map((row) => ({ ...row, period }));
  const rows = [...of(report.previous, "before"), ...of(report, "now")].sort((a, b) => a.key.localeCompare(b.key));
  const columns = [
    { heading: capitalised(report.by), style: ".name", cell: ({ key }) => key },
    { heading: "Period", style: ".soft", cell: ({ period }) => period },
    { heading: "Turns", style: ".number", cell: ({ turns }) => whole(turns) },
    ...MEDIANS.map(({ label, text }) => ({ heading: label, style: ".number.wide", cell: text })),
  ];
  const title = `Median per turn by ${report.by}`;
  return report.by !== "session" && rows.length && [h("header.panel-head", h("h2", title)), table(title, columns, rows)];
}

export function comparison(report) {
  const { previous } = report;
  if (!previous) return null;
  const [since, until] = [previous.since ?? 0, previous.until ?? 0].map((time) => moment(new Date(time).getTime()));
  return h(
    "section.panel.comparison",
    { "aria-label": "Comparison" },
    h("header.panel-head", h("h2", "Beside the period before"), h("span.soft", `${since} to ${until}`)),
    h(
      ".halves",
      beside("Total", TOTALS, previous.total, report.total),
      beside("Median per turn", MEDIANS, previous.per_turn.total, report.per_turn.total),
    ),
    byGroup(report),
  );
}
