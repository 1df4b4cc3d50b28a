// The controls above the waterfall. Their state is a part of the page's address.

import { h, set } from "../shared/dom.js";
import { choice, menu, searchBox } from "../shared/widgets.js";
import { RANKINGS } from "./finding.js";

const SCALES = [["turn", "By turn"], ["session", "Whole session"]];
const ORDERS = [["", "In order of time"], ...Object.entries(RANKINGS).map(([key, { label }]) => [key, label])];

/** `change` takes the parts of the query that the reader has changed. */
export function toolbar(waterfall, query, change, { failureCount, context }) {
  const search = searchBox("Find a span", query.find, (find) => change({ find }));
  search.addEventListener("keydown", (event) => event.key === "Enter" && waterfall.nextMatch(event.shiftKey ? -1 : 1));
  const onclick = () => {
    const isPressed = failures.ariaPressed !== "true";
    set(failures, { "aria-pressed": String(isPressed) });
    change({ failures: isPressed ? "1" : "" });
  };
  const failures = h("button", { "aria-pressed": String(!!query.failures), onclick }, "Failures", failureCount);
  return h(
    ".toolbar",
    search,
    waterfall.matchCount,
    failures,
    menu("Order", ORDERS, query.order, (order) => change({ order })),
    h("button", { onclick: () => waterfall.collapseTurns(true) }, "Collapse turns"),
    h("button", { onclick: () => waterfall.collapseTurns(false) }, "Expand all"),
    context.button,
    choice("Time scale", SCALES, query.scale || "turn", (scale) => change({ scale: scale === "turn" ? "" : scale })),
  );
}
