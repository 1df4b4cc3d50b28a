// The report's figures: the totals, and the groups as a chart and a table.

import { h, show } from "../shared/dom.js";
import { capitalised, counted, day, duration, percent, spendingOf, tokensOf, whole } from "../shared/format.js";
import { sessionLink } from "../shared/route.js";
import { choice, figure, shortened, table } from "../shared/widgets.js";
import { dayChart, legend, measuredBar, noonOf } from "./charts.js";
import { amount, MEASURES } from "./measures.js";

const [DAYS_SHOWN, GROUPS_SHOWN] = [5, 10];
const failures = (count) => (count ? h("span.bad", `${whole(count)} failed`) : "none failed");
const FIGURES = [
  { topic: "turn", heading: "Turns", cell: (row) => whole(row.turns) },
  { topic: "tool", key: "calls", heading: "Tool calls", cell: (row) => whole(row.tool_calls) },
  { topic: "tool", heading: "Failed calls", cell: (row) => whole(row.failed_tool_calls) },
  { key: "time", heading: "Time", cell: (row) => duration(row.seconds * 1000) },
  { topic: "model", key: "tokens", heading: "Tokens", cell: (row) => spendingOf(row).tokens },
  { topic: "model", key: "cost", heading: "Cost", cell: (row) => spendingOf(row).cost },
];

export function totals({ total }) {
  const context = tokensOf(total) - total.output_tokens;
  const { tokens, cost } = spendingOf(total);
  const unpriced = total.unpriced_calls && `without ${counted(total.unpriced_calls, "unpriced call")}`;
  return h(
    "dl.panel.figures.totals",
    figure("Cost", cost, unpriced || (total.cost_is_lower_bound ? "a lower bound" : "at API list prices")),
    figure("Tokens", tokens, `${percent(total.cache_read_tokens / (context || 1))} of input cached`),
    figure("Time in turns", duration(total.seconds * 1000), counted(total.model_calls, "model call")),
    figure("Turns", whole(total.turns), failures(total.failed_turns)),
    figure("Tool calls", whole(total.tool_calls), failures(total.failed_tool_calls)),
  );
}

function nameColumn({ by, projects }) {
  const projectOf = new Map(projects);
  const cells = {
    day: ({ key }) => day(noonOf(key)),
    session: ({ key }) => [
      h("a.row-link", { href: sessionLink(key) }, projectOf.get(key) || "No project"),
      h("span.branch.id", key.slice(0, 8)),
    ],
  };
  return { heading: capitalised(by), style: ".name", cell: cells[by] ?? (({ key }) => h("span", { title: key }, key)) };
}

function groups(report, measure, applies) {
  const figures = FIGURES.filter(applies).map((column) => ({
    ...column,
    style: column.key === measure.key ? ".number.chosen" : ".number.soft.wide",
  }));
  const label = `Usage by ${report.by}`;
  if (report.by === "day") {
    const draw = (rows) => table(label, [nameColumn(report), ...figures], rows);
    return [dayChart(measure, report.rows), shortened(report.rows.toReversed(), DAYS_SHOWN, draw)];
  }
  const ranked = report.rows.toSorted((a, b) => amount(measure, b) - amount(measure, a));
  const largest = amount(measure, ranked[0]);
  const bar = { heading: "", style: ".bar-cell", cell: (row) => measuredBar(measure, row, largest) };
  const cut = `These are the ${ranked.length} costliest of ${whole(report.groups)}. The report command lists them all.`;
  return [
    shortened(ranked, GROUPS_SHOWN, (rows) => table(label, [nameColumn(report), bar, ...figures], rows)),
    report.groups > ranked.length && h("p.footnote", cut),
  ];
}

export function usage(report, wanted, onMeasure) {
  const applies = (one) => !one.topic || report.topics.includes(one.topic);
  const measures = MEASURES.filter(applies);
  const [title, key, content] = [h("h2"), h("div"), h("div")];
  const find = (name) => measures.find((measure) => measure.key === name) ?? measures[0];
  const draw = (measure) => {
    show(title, `${measure.label} by ${report.by}`);
    show(key, measure.parts.length > 1 && legend(measure.parts));
    show(content, report.rows.length ? groups(report, measure, applies) : h("p.footnote", "None in this period."));
  };
  const chooser = choice("Measure", measures.map((one) => [one.key, one.label]), find(wanted).key, (name) => {
    onMeasure(name);
    draw(find(name));
  });
  draw(find(wanted));
  return h("section.panel.usage", h("header.panel-head", title, key, chooser), content);
}
