// The report's figures: the totals, and the groups as a chart and a table.

import { h, show } from "../shared/dom.js";
import { bytes, capitalised, counted, day, duration, percent, quantity, spendingOf, tokensOf, whole } from "../shared/format.js";
import { link, sessionLink } from "../shared/route.js";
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
const RESULTS = { heading: "Results", cell: (row) => bytes(row.result_bytes) };
const LINES = { heading: "Lines", cell: (row) => `+${quantity(row.lines_added)} −${quantity(row.lines_removed)}` };
const COMMITS = { heading: "Commits", cell: (row) => whole(row.commits) };
const FURTHER = { tool: [RESULTS], command: [RESULTS], mcp: [RESULTS], pr: [LINES, COMMITS] };
const NAMES = { pr: "pull request", mcp: "MCP server" };
const PULL_REQUEST_RULE =
  "A pull request has the work on its branch, and other work of its session since the one before it.";

export const groupingName = (by) => NAMES[by] ?? by;

export function totals({ total }) {
  const context = tokensOf(total) - total.output_tokens;
  const { tokens, cost } = spendingOf(total);
  const made = [counted(total.commits, "commit"), counted(total.pull_requests, "PR")];
  const unpriced = total.unpriced_calls && `without ${counted(total.unpriced_calls, "unpriced call")}`;
  return h(
    "dl.panel.figures.totals",
    figure("Cost", cost, unpriced || (total.cost_is_lower_bound ? "a lower bound" : "at API list prices")),
    figure("Tokens", tokens, `${percent(total.cache_read_tokens / (context || 1))} of input cached`),
    figure("Time in turns", duration(total.seconds * 1000), counted(total.model_calls, "model call")),
    figure("Turns", whole(total.turns), failures(total.failed_turns)),
    figure("Tool calls", whole(total.tool_calls), failures(total.failed_tool_calls)),
    figure("Lines added", quantity(total.lines_added), made.join(", ")),
  );
}

/** The sessions behind a row. Those of a pull request are found by the call that opened it. */
function historyLink(by, key, { since, project }) {
  const [, owner, pr] = key.match(/^(.*)#(\d+)$/) ?? [];
  if (by === "pr") return pr && link("history", { project: owner, pr });
  if (by === "week" || by === "month" || (by === "project" && key === "(none)")) return "";
  return link("history", { since: since === "all" ? "" : since, project, [by]: key });
}

function nameColumn({ by, projects }, query) {
  const projectOf = new Map(projects);
  const cells = {
    day: ({ key }) => day(noonOf(key)),
    week: ({ key }) => `Week of ${day(noonOf(key))}`,
    session: ({ key, title }) => [
      h("a.row-link", { href: sessionLink(key), title }, title || projectOf.get(key) || "No project"),
      title && h("span.branch", projectOf.get(key)),
      h("span.branch.id", key.slice(0, 8)),
    ],
  };
  const named = ({ key }) => {
    const href = historyLink(by, key, query);
    return h(href ? "a.row-link" : "span", { href: href || null, title: key }, key);
  };
  return { heading: capitalised(groupingName(by)), style: ".name", cell: cells[by] ?? named };
}

function groups(report, query, measure, applies) {
  const figures = [...FIGURES.filter(applies), ...(FURTHER[report.by] ?? [])].map((column) => ({
    ...column,
    style: column.key === measure.key ? ".number.chosen" : ".number.soft.wide",
  }));
  const label = `Usage by ${report.by}`;
  if (report.by === "day") {
    const draw = (rows) => table(label, [nameColumn(report, query), ...figures], rows);
    return [dayChart(measure, report.rows), shortened(report.rows.toReversed(), DAYS_SHOWN, draw)];
  }
  const bySize = report.rows.toSorted((a, b) => amount(measure, b) - amount(measure, a)).slice(0, report.largest);
  const ranked = report.by === "week" || report.by === "month" ? report.rows.toReversed() : bySize;
  const largest = amount(measure, bySize[0]);
  const bar = { heading: "", style: ".bar-cell", cell: (row) => measuredBar(measure, row, largest) };
  const cut = `These are the largest ${ranked.length} of ${whole(report.groups)}. The report command lists them all.`;
  return [
    shortened(ranked, GROUPS_SHOWN, (rows) => table(label, [nameColumn(report, query), bar, ...figures], rows)),
    report.groups > ranked.length && h("p.footnote", cut),
    report.by === "pr" && h("p.footnote", PULL_REQUEST_RULE),
  ];
}

export function usage(report, query, onMeasure) {
  const wanted = query.measure;
  const applies = (one) => !one.topic || report.topics.includes(one.topic);
  const measures = MEASURES.filter(applies);
  const [title, key, content] = [h("h2"), h("div"), h("div")];
  const find = (name) => measures.find((measure) => measure.key === name) ?? measures[0];
  const draw = (measure) => {
    show(title, `${measure.label} by ${groupingName(report.by)}`);
    show(key, measure.parts.length > 1 && legend(measure.parts));
    show(content, report.rows.length ? groups(report, query, measure, applies) : h("p.footnote", "None in this period."));
  };
  const chooser = choice("Measure", measures.map((one) => [one.key, one.label]), find(wanted).key, (name) => {
    onMeasure(name);
    draw(find(name));
  });
  draw(find(wanted));
  return h("section.panel.usage", h("header.panel-head", title, key, chooser), content);
}
