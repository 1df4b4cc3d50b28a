// The whole session in one strip, with the stretch that the waterfall shows. A click goes to that time.

import { h, set, setText, svg } from "../shared/dom.js";
import { clock, duration, moment } from "../shared/format.js";
import { endOf, toneOf } from "./spans.js";
import { sessionScale } from "./timescale.js";

const COLUMNS = 1000;
const LANES = [["model", "Model"], ["tool", "Tools"], ["wait", "You"], ["error", "Failures"]];
const [LANE, BAR, MARGIN] = [10, 7, 5];
const HEIGHT = LANES.length * LANE + 2 * MARGIN - (LANE - BAR);

/** One path for any number of stretches, merged where they touch. */
function bars(stretches, scale, top, height) {
  const filled = new Uint8Array(COLUMNS + 1);
  for (const stretch of stretches) {
    const first = Math.min(COLUMNS - 1, Math.floor(scale.position(stretch.start) * COLUMNS));
    filled.fill(1, first, Math.max(first + 1, Math.round(scale.position(endOf(stretch)) * COLUMNS)));
  }
  let path = "";
  for (let first = filled.indexOf(1); first >= 0; ) {
    const end = filled.indexOf(0, first);
    path += `M${first} ${top}H${end}v${height}H${first}z`;
    first = filled.indexOf(1, end);
  }
  return path;
}

export class Overview {
  #gaps = svg("path.gaps");
  #lanes = LANES.map(([tone]) => svg("path.lane", { "data-tone": tone }));
  #window = h(".window");
  #from = h("span");
  #idle = h("span");
  #to = h("span");
  #scale = sessionScale([]);

  constructor(onPick) {
    const onclick = (event) => {
      const box = event.currentTarget.getBoundingClientRect();
      onPick(this.#scale.timeAt((event.clientX - box.left) / box.width));
    };
    const shape = { viewBox: `0 0 ${COLUMNS} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" };
    const legend = h(".legend", LANES.map(([tone, label]) => h("span", { "data-tone": tone }, label)));
    this.element = h(
      ".overview",
      h(".strip", { onclick }, svg("svg", shape, this.#gaps, this.#lanes), this.#window),
      h(".strip-foot", this.#from, h(".strip-key", legend, this.#idle), this.#to),
    );
  }

  draw(spans, scale) {
    this.#scale = scale;
    set(this.#gaps, { d: bars(scale.gaps, scale, 0, HEIGHT) });
    LANES.forEach(([tone], lane) => {
      const members = spans.filter((span) => toneOf(span) === tone);
      set(this.#lanes[lane], { d: bars(members, scale, MARGIN + lane * LANE, BAR) });
    });
    const isOneDay = new Date(scale.start).toDateString() === new Date(scale.end).toDateString();
    setText(this.#from, (isOneDay ? clock : moment)(scale.start));
    setText(this.#to, (isOneDay ? clock : moment)(scale.end));
    setText(this.#idle, scale.idle ? `${duration(scale.idle)} idle, squeezed` : "");
  }

  frame(start, end) {
    this.#window.hidden = !(start <= end);
    set(this.#window, { "--from": this.#scale.position(start), "--to": this.#scale.position(end) });
  }
}
