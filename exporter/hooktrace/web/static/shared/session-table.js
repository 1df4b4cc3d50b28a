// Sessions as a table, each row a link to its waterfall.

import { statePill } from "./activity.js";
import { h } from "./dom.js";
import { duration, moment, spendingOf, whole } from "./format.js";
import { link } from "./route.js";
import { table } from "./widgets.js";

export const projectOf = (session) => session.project || "No project";

function name(session) {
  const { session_id: id, title, hit } = session;
  const href = link("session", { id, span: hit?.span_id });
  const branch = h("span.branch", session.branch);
  if (!title) return [h("a.row-link", { href }, projectOf(session)), branch, context(hit)];
  const place = h("span.place", projectOf(session), branch);
  return [h("a.row-link.session-title-cell", { href, title }, title), place, context(hit)];
}

/** Where a search found its words. Every second part is one of them. */
const context = (hit) =>
  hit?.parts && h("span.hit", `${hit.place}: `, hit.parts.map((part, n) => (n % 2 ? h("mark", part) : part)));

const COLUMNS = [
  { heading: "Session", style: ".name", cell: name },
  { heading: "Id", style: ".id.wide", cell: (session) => session.session_id.slice(0, 8) },
  { heading: "State", cell: statePill },
  { heading: "Last active", style: ".soft", cell: (session) => moment(session.end) },
  { heading: "Length", style: ".number.roomy", cell: (session) => duration(session.seconds * 1000) },
  { heading: "Turns", style: ".number.roomy", cell: (session) => whole(session.turns) },
  { heading: "Tools", style: ".number.wide", cell: (session) => whole(session.tool_calls) },
  { heading: "Tokens", style: ".number.wide", cell: (session) => spendingOf(session).tokens },
  { heading: "Cost", style: ".number.roomy", cell: (session) => spendingOf(session).cost },
];

export const sessionTable = (label, sessions) => h(".panel", table(label, COLUMNS, sessions));
