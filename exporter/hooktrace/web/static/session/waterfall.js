// The tree of spans. Only the rows in view exist as elements, so its size does not matter.

import { h, set, setText, show } from "../shared/dom.js";
import { clock, counted, whole } from "../shared/format.js";
import { asTree, matching, RANKINGS, ranked } from "./finding.js";
import { Overview } from "./overview.js";
import { cells } from "./span-row.js";
import { endOf } from "./spans.js";
import { sessionScale } from "./timescale.js";

const ROW = 28;
const SPARE_ROWS = 10;
const SHADED_GAPS = 40;
const SCROLL_PAUSE_MS = 100;

export class Waterfall {
  #spans = [];
  #rows = [];
  #elements = new Map();
  #collapsed = new Set();
  #filter = { text: "", failuresOnly: false, order: "" };
  /** The listed spans that match the search, without their ancestors. */
  #matches = [];
  #onMove;
  #isByTurn = true;
  #selectedId = "";
  #selectedIndex = -1;
  #scale = sessionScale([]);
  #scrolledAt = -Infinity;
  #onSelect;
  #axis = h(".track.axis");
  #canvas = h(".canvas", { role: "none" });
  #nothing = h("p.nothing", { hidden: true, role: "status" }, "No span matches.");
  #tree = h(".tree", { role: "tree", tabindex: "0", "aria-label": "Spans", "--row": `${ROW}px` }, this.#canvas);

  /** `onMove` runs when `place` may have changed. */
  constructor(onSelect, onMove, signal) {
    this.#onMove = onMove;
    this.matchCount = h("span.match-count", { role: "status" });
    this.#onSelect = onSelect;
    this.overview = new Overview((time) => this.#goTo(time));
    const figures = [h("span.number", "Time"), h("span.number.spend", "Tokens"), h("span.number.spend", "Cost")];
    const head = h(".span-head", { "aria-hidden": "true" }, h(".span-label", "Span"), this.#axis, figures);
    this.element = h(".waterfall", head, this.#nothing, this.#tree);
    // Not on click: in an open session a row's cells can be replaced while the button is down.
    set(this.#tree, {
      onmousedown: (event) => this.#press(event),
      onkeydown: (event) => this.#key(event),
      onscroll: () => {
        this.#scrolledAt = performance.now();
        this.#draw();
        onMove();
      },
    });
    const observer = new ResizeObserver(() => this.#draw());
    observer.observe(this.#tree);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  get selected() {
    return this.#spans.find((span) => span.id === this.#selectedId);
  }

  get isScrolling() {
    return performance.now() - this.#scrolledAt < SCROLL_PAUSE_MS;
  }

  /** With `follow`, a view that is at the end stays there as rows are added. */
  setSpans(spans, follow) {
    const tree = this.#tree;
    const isAtEnd = tree.scrollHeight - tree.scrollTop - tree.clientHeight < ROW;
    const { top, offset } = this.place;
    this.#spans = spans;
    this.#rescale();
    this.#list();
    if (follow && isAtEnd && !this.#selectedId) tree.scrollTop = tree.scrollHeight;
    else this.#scrollTo(top, offset);
  }

  /** Where the reader is. It names a row, because rows are added above it while a background subagent works. */
  get place() {
    const { scrollTop, clientHeight } = this.#tree;
    const selectedAt = this.#selectedIndex * ROW - scrollTop;
    const isSelectedInView = this.#selectedIndex >= 0 && selectedAt >= 0 && selectedAt < clientHeight;
    const index = isSelectedInView ? this.#selectedIndex : Math.floor(scrollTop / ROW);
    return { top: this.#rows[index]?.id, offset: scrollTop - index * ROW, collapsed: [...this.#collapsed] };
  }

  set place({ top, offset, collapsed }) {
    this.#collapsed = new Set(collapsed);
    this.#list();
    this.#scrollTo(top, offset);
  }

  /** Selects the match after the selected span, or with -1 the one before it. */
  nextMatch(direction) {
    const isPast = (span) => direction * (this.#rows.indexOf(span) - this.#selectedIndex) > 0;
    const ahead = direction > 0 ? this.#matches : this.#matches.toReversed();
    const next = ahead.find(isPast) ?? ahead[0];
    if (next) this.select(next.id);
  }

  /** Lets running spans grow. */
  tick() {
    this.#rescale();
    this.#draw(true);
  }

  setFilter(changes) {
    if (Object.entries(changes).every(([name, value]) => this.#filter[name] === value)) return;
    Object.assign(this.#filter, changes);
    // A match below a collapsed span would look like no match.
    this.#collapsed.clear();
    this.#tree.scrollTop = 0;
    this.#list();
    this.#reveal(this.#selectedIndex);
  }

  setByTurn(isByTurn) {
    this.#isByTurn = isByTurn;
    this.tick();
  }

  collapseTurns(isCollapsed) {
    const turns = this.#spans.filter((span) => isCollapsed && span.kind === "turn");
    this.#collapsed = new Set(turns.map((turn) => turn.id));
    this.#list();
    this.#reveal(this.#selectedIndex);
    this.#onMove();
  }

  select(id) {
    this.#selectedId = id;
    this.#selectedIndex = this.#rows.findIndex((span) => span.id === id);
    this.#onSelect(this.selected);
    this.#countMatches();
    this.#reveal(this.#selectedIndex);
    this.#draw();
  }

  focus() {
    this.#tree.focus({ preventScroll: true, focusVisible: false });
  }

  #rescale() {
    const scale = sessionScale(this.#spans);
    this.#scale = scale;
    this.overview.draw(this.#spans, scale);
    const longest = scale.gaps.toSorted((a, b) => b.end - b.start - (a.end - a.start)).slice(0, SHADED_GAPS);
    const stops = longest.sort((a, b) => a.start - b.start).map((gap) => {
      const [from, to] = [gap.start, gap.end].map((time) => `${100 * scale.position(time)}%`);
      return `transparent 0 ${from}, var(--idle) 0 ${to}, `;
    });
    const shading = `linear-gradient(90deg, ${stops.join("")}transparent 0 100%)`;
    set(this.element, { "--gaps": this.#isByTurn ? "none" : shading });
    const ticks = [0, 0.25, 0.5, 0.75].map((at) => h("span.tick", { "--at": at }, clock(scale.timeAt(at))));
    show(this.#axis, this.#isByTurn ? "Scaled per turn" : ticks);
  }

  #list() {
    const [matches, ranking] = [matching(this.#spans, this.#filter), this.#ranking];
    this.#rows = ranking ? ranked(this.#spans, matches, ranking) : asTree(this.#spans, matches, this.#collapsed);
    this.#matches = matches ? this.#rows.filter((span) => matches.has(span)) : [];
    this.#selectedIndex = this.#rows.findIndex((span) => span.id === this.#selectedId);
    this.#canvas.style.height = `${this.#rows.length * ROW}px`;
    this.#nothing.hidden = this.#rows.length > 0 || !this.#spans.length;
    this.#countMatches();
    this.#draw(true);
  }

  get #ranking() {
    return Object.hasOwn(RANKINGS, this.#filter.order) ? RANKINGS[this.#filter.order] : null;
  }

  #countMatches() {
    const [count, index] = [this.#matches.length, this.#matches.findIndex((span) => span.id === this.#selectedId)];
    const text = index < 0 ? counted(count, "match", "matches") : `${whole(index + 1)} of ${whole(count)}`;
    setText(this.matchCount, count ? text : "");
  }

  #scrollTo(id, offset) {
    const index = this.#rows.findIndex((span) => span.id === id);
    const wanted = index * ROW + offset;
    if (index < 0 || Math.abs(wanted - this.#tree.scrollTop) < 1) return;
    this.#tree.scrollTop = wanted;
    this.#draw();
  }

  #draw(isStale = false) {
    const { scrollTop, clientHeight } = this.#tree;
    const [top, bottom] = [Math.floor(scrollTop / ROW), Math.ceil((scrollTop + clientHeight) / ROW)];
    const [first, end] = [Math.max(0, top - SPARE_ROWS), Math.min(this.#rows.length, bottom + SPARE_ROWS)];
    const indexes = Array.from({ length: Math.max(0, end - first) }, (_, offset) => first + offset);
    // A screen reader needs the selected row even when it is out of view.
    if (this.#selectedIndex >= end) indexes.push(this.#selectedIndex);
    else if (this.#selectedIndex >= 0 && this.#selectedIndex < first) indexes.unshift(this.#selectedIndex);
    const elements = new Map(indexes.map((index) => [this.#rows[index].id, this.#row(index, isStale)]));
    for (const [id, element] of this.#elements) if (!elements.has(id)) element.remove();
    let next = this.#canvas.firstChild;
    for (const element of elements.values()) {
      if (element === next) next = next.nextSibling;
      else this.#canvas.insertBefore(element, next);
    }
    this.#elements = elements;
    set(this.#tree, { "aria-activedescendant": this.#selectedIndex >= 0 && `span-${this.#selectedId}` });
    const inView = this.#rows.slice(top, bottom).filter((span) => span.frame);
    this.overview.frame(Math.min(...inView.map((span) => span.start)), Math.max(...inView.map(endOf)));
  }

  #row(index, isStale) {
    const span = this.#rows[index];
    const known = this.#elements.get(span.id);
    const element = known ?? h(".span-row", { role: "treeitem", id: `span-${span.id}`, "data-kind": span.kind });
    const isSelected = String(index === this.#selectedIndex);
    if (element.ariaSelected !== isSelected) set(element, { "aria-selected": isSelected });
    if (known && !isStale) return element;
    const isCollapsed = this.#collapsed.has(span.id);
    element.style.top = `${index * ROW}px`;
    set(element, {
      "data-index": index,
      "aria-level": span.depth + 1,
      "aria-posinset": span.parent && span.place,
      "aria-setsize": span.parent?.children,
      "aria-expanded": span.children ? String(!isCollapsed) : null,
    });
    const view = { scale: this.#scale, isByTurn: this.#isByTurn, isCollapsed, isRanked: !!this.#ranking };
    element.replaceChildren(...cells(span, view));
    return element;
  }

  #reveal(index) {
    if (index < 0) return;
    const tree = this.#tree;
    tree.scrollTop = Math.min(index * ROW, Math.max(tree.scrollTop, (index + 1) * ROW - tree.clientHeight));
  }

  #goTo(time) {
    const distance = (span) => (span.frame ? Math.max(0, span.start - time, time - endOf(span)) : Infinity);
    // Of the spans that cover a time, the last is the innermost.
    const nearest = this.#rows.reduce((best, span) => (distance(span) <= distance(best) ? span : best), this.#rows[0]);
    if (!nearest) return;
    this.#tree.scrollTop = this.#rows.indexOf(nearest) * ROW - this.#tree.clientHeight / 3;
    this.select(nearest.id);
    this.focus();
  }

  #toggle(span) {
    if (!span.children || this.#ranking) return;
    if (!this.#collapsed.delete(span.id)) this.#collapsed.add(span.id);
    this.#list();
    this.#onMove();
  }

  #press(event) {
    const span = this.#rows[event.target.closest(".span-row")?.dataset.index];
    if (!span || event.button) return;
    event.preventDefault();
    this.focus();
    if (event.target.matches(".twisty[data-open]")) this.#toggle(span);
    else this.select(span.id);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !this.#rows.length) return;
    const index = this.#selectedIndex;
    const span = this.#rows[index];
    const move = (to) => this.select(this.#rows[Math.min(this.#rows.length - 1, Math.max(0, to))].id);
    const step = (by) => move(span ? index + by : Math.ceil(this.#tree.scrollTop / ROW));
    const page = Math.max(1, Math.floor(this.#tree.clientHeight / ROW) - 1);
    const isCollapsed = this.#collapsed.has(span?.id);
    const toggle = () => (span ? this.#toggle(span) : step(0));
    const action = {
      ArrowDown: () => step(1),
      ArrowUp: () => step(-1),
      PageDown: () => step(page),
      PageUp: () => step(-page),
      Home: () => move(0),
      End: () => move(Infinity),
      ArrowRight: () => (isCollapsed ? toggle() : step(span?.children ? 1 : 0)),
      ArrowLeft: () => (span?.children && !isCollapsed ? toggle() : span?.parent && this.select(span.parent.id)),
      Enter: toggle,
      " ": toggle,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
