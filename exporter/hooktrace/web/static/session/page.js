// A session's page: its totals, its waterfall and the selected span.

import { doing, statePill } from "../shared/activity.js";
import { attempt, get, poll } from "../shared/daemon.js";
import { h, setText, show, withCode } from "../shared/dom.js";
import { LIVE_MS, now } from "../shared/feed.js";
import { counted, duration, moment, spending, stopwatch, whole } from "../shared/format.js";
import { keep, link, recall, remember } from "../shared/route.js";
import { projectOf } from "../shared/session-table.js";
import { setTitle } from "../shared/title.js";
import { figure, loading, notice } from "../shared/widgets.js";
import { Labels } from "./labels.js";
import { ContextPanel } from "./context.js";
import { SpanDetails } from "./span-details.js";
import { resumeButton } from "./span-text.js";
import { isFailure, readSpans } from "./spans.js";
import { toolbar } from "./toolbar.js";
import { Waterfall } from "./waterfall.js";

// A session that has ended can still be resumed.
const ENDED_MS = 1000;
const ADDRESS_MS = 300;
const KEYS = [["↑ ↓", "move"], ["← →", "collapse, expand"], ["/", "find"], ["Enter", "next match"], ["Esc", "close"]];

const nameOf = (session) => session.title || projectOf(session);

/** Counted from the spans, which unlike the session's totals include the work in progress. */
function heading(session, spans, { timer, length }, resume) {
  const all = (kind) => spans.filter((span) => span.kind === kind);
  const total = (key) => all("model").reduce((sum, span) => sum + span[key], 0);
  const doubts = spans.map((span) => span.doubts).join("");
  const { tokens, cost } = spending({ tokens: total("tokens"), cost: total("cost"), doubts });
  const place = session.title && [projectOf(session), session.branch].filter(Boolean).join(" · ");
  const name = [h("h1", { title: session.title }, nameOf(session)), !place && h("span.branch", session.branch)];
  const facts = [place, moment(session.start), session.model].filter(Boolean).join(" · ");
  const activity = session.activity && h("span.doing", doing(session.activity), " · ", timer);
  return [
    h(
      ".session-name",
      h(".session-title", name, statePill(session), activity),
      h("p.lead", facts, " · ", h("span.id", session.session_id), session.resume && resume),
      session.text_problem && h("p.text-problem", withCode(session.text_problem)),
    ),
    h(
      "dl.figures",
      figure("Length", length),
      figure("Turns", whole(all("turn").length)),
      figure("Tool calls", whole(all("tool").length)),
      figure("Tokens", tokens),
      figure("Cost", cost),
    ),
  ];
}

export function sessionPage(main, query, signal) {
  let session, addressTimer;
  let revision = "";
  let refusal = "";
  let spans = [];
  const [labels, resume] = [new Labels(), resumeButton(() => session.resume)];
  const close = () => {
    waterfall.select("");
    waterfall.focus();
  };
  const details = new SpanDetails(close, signal);
  // Browsers limit how often the address may change, and a held arrow key exceeds that.
  const noteSoon = () => {
    clearTimeout(addressTimer);
    addressTimer = setTimeout(() => {
      if (signal.aborted || !session) return;
      remember("session", { ...query, id: session.session_id });
      keep("waterfall", waterfall.place);
    }, ADDRESS_MS);
  };
  const onSelect = (span) => {
    details.show(session.session_id, span);
    // In a narrow window the details are below the spans.
    if (span) details.element.scrollIntoView({ block: "nearest" });
    query.span = span?.id;
    noteSoon();
  };
  const waterfall = new Waterfall(onSelect, noteSoon, signal);
  const change = (changes) => {
    Object.assign(query, changes);
    waterfall.setFilter({ text: query.find ?? "", failuresOnly: !!query.failures, order: query.order ?? "" });
    waterfall.setByTurn(query.scale !== "session");
    remember("session", query);
    noteSoon();
  };
  const labelOf = (id) => spans.find((span) => span.id === id)?.label ?? "";
  const context = new ContextPanel((id) => waterfall.select(id), labelOf, signal);
  const place = recall("waterfall");
  const [head, failureCount, spanCount] = [h("header.session-head"), h("span.tally"), h("span")];
  const clocks = { timer: h("span"), length: h("span") };
  const keys = h("span.keys", KEYS.map(([key, meaning]) => h("span", h("kbd", key), meaning)));
  const panel = h(
    ".panel.trace",
    { onkeydown: (event) => event.key === "Escape" && !event.target.matches("[type=search]") && close() },
    waterfall.overview.element,
    toolbar(waterfall, query, change, { failureCount, context }),
    context.element,
    h(".trace-body", waterfall.element, details.element),
    h("footer", spanCount, keys),
  );
  show(main, loading());

  function draw(data) {
    const isFirst = !panel.isConnected;
    spans = labels.apply(readSpans(data.spans, data.session.start));
    [session, revision, refusal] = [data.session, data.revision, ""];
    if (isFirst) show(main, head, panel);
    setTitle({ page: nameOf(session) });
    show(head, heading(session, spans, clocks, resume));
    setText(failureCount, whole(spans.filter(isFailure).length));
    setText(spanCount, counted(spans.length, "span"));
    context.update(session.session_id);
    if (isFirst) change({});
    waterfall.setSpans(spans, session.outcome === "open");
    if (isFirst && query.span) waterfall.select(query.span);
    else details.show(session.session_id, waterfall.selected);
    if (isFirst && place) waterfall.place = place;
    if (isFirst) waterfall.focus();
  }

  async function refresh() {
    // Redrawing thousands of spans would cost the scroll a frame. The next poll catches up.
    if (waterfall.isScrolling) return;
    const data = await get("session", { id: session?.session_id ?? query.id ?? "", revision }, signal);
    if (data.spans) draw(data);
    else if (session.outcome === "open" && !document.hidden) waterfall.tick();
    // Not awaited, or the spans would stand still while a large file is read.
    const relabel = () => {
      waterfall.setSpans(labels.apply(spans), false);
      context.update(session.session_id);
    };
    attempt(signal, () => labels.load(session.session_id, spans, signal, relabel), () => {});
    details.tick();
    setText(clocks.length, duration((session.activity ? now() : session.end) - session.start));
    if (session.activity) setText(clocks.timer, stopwatch(now() - session.activity.since));
  }

  function refuse(message) {
    revision = "";
    if (refusal === message) return;
    refusal = message;
    const search = h("a.button", { href: link("history") }, "Search the history");
    show(main, notice("This session cannot be shown", message, search));
  }

  poll(signal, () => (revision && session.activity ? LIVE_MS : ENDED_MS), refresh, refuse);
}
