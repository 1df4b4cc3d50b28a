// Sessions as a table, each row a link to its waterfall.

import { statePill } from "./activity.js";
import { h } from "./dom.js";
import { duration, moment, spendingOf, whole } from "./format.js";
import { sessionLink } from "./route.js";
import { table } from "./widgets.js";

export const projectOf = (session) => session.project || "No project";

const name = (session) => [
  h("a.row-link", { href: sessionLink(session.session_id) }, projectOf(session)),
  h("span.branch", session.branch),
];

const COLUMNS = [
  { heading: "Project", style: ".name", cell: name },
  { heading: "Session", style: ".id.wide", cell: (session) => session.session_id.slice(0, 8) },
  { heading: "State", cell: statePill },
  { heading: "Last active", style: ".soft", cell: (session) => moment(session.end) },
  { heading: "Length", style: ".number.roomy", cell: (session) => duration(session.seconds * 1000) },
  { heading: "Turns", style: ".number.roomy", cell: (session) => whole(session.turns) },
  { heading: "Tools", style: ".number.wide", cell: (session) => whole(session.tool_calls) },
  { heading: "Tokens", style: ".number.wide", cell: (session) => spendingOf(session).tokens },
  { heading: "Cost", style: ".number.roomy", cell: (session) => spendingOf(session).cost },
];

export const sessionTable = (label, sessions) => h(".panel", table(label, COLUMNS, sessions));
