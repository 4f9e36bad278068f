// The size of each request, with and without pruning.
/** @import { Mark, Point } from "../../../../extension/wire.d.ts" */
import { byId, control, el, svg } from "./dom.js";
import { abbreviate, exact } from "./format.js";

const MARGIN = { left: 40, right: 10, top: 10, bottom: 22 };
/** Each mark has a shape as well as a colour. @type {Record<Mark, { name: string, shape: string }>} */
const MARKS = {
  sweep: { name: "a sweep", shape: "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0" },
  compaction: { name: "a compaction", shape: "m-5 -5h10v10h-10z" },
  miss: { name: "a cache miss", shape: "m0 -7l6.5 12h-13z" },
};

/** @type {Point[]} */
let points = [];
/** The step that is read out. With none picked it is the latest. @type {number | undefined} */
let picked;

/** About `count` round values for an axis, from zero to at least `most`. @type {(most: number, count: number) => number[]} */
function ticks(most, count) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / count, 1)));
  const step = [1, 2, 5].map((factor) => factor * power).find((size) => size * count >= most) ?? 10 * power;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

const plotWidth = () => byId("chart").clientWidth - MARGIN.left - MARGIN.right;
/** @type {(step: number, span: number) => number} */
const xOf = (step, span) => MARGIN.left + span * (points.length > 1 ? step / (points.length - 1) : 0.5);

function drawChart() {
  const chart = byId("chart");
  // Measured before anything changes, which would force a layout.
  const [{ clientWidth: width, clientHeight: height }, span] = [chart, plotWidth()];
  control("cursor").hidden = !points.length;
  byId("reading").textContent = "";
  if (!points.length) return chart.replaceChildren(el("p", "empty", "The chart starts with the first reply."));
  const levels = ticks(
    points.reduce((most, { sent, bare }) => Math.max(most, sent, bare), 1),
    5,
  );
  const [floor, top] = [height - MARGIN.bottom, Math.max(...levels)];
  /** @param {number} tokens */
  const yOf = (tokens) => floor - ((floor - MARGIN.top) * tokens) / top;
  const xs = points.map((_, step) => xOf(step, span).toFixed(1));
  /** @param {"sent" | "bare"} field */
  const trace = (field) => points.map((point, step) => `${xs[step]} ${yOf(point[field]).toFixed(1)}`);
  const [sent, bare] = [trace("sent"), trace("bare")];
  const numbered = ticks(points.length, Math.max(4, width / 90)).filter((step) => step && step <= points.length);
  /** @type {(className: string, d: string) => SVGElement} */
  const path = (className, d) => svg("path", { class: className, d });
  chart.replaceChildren(
    svg(
      "svg",
      { width, height, role: "img", "aria-label": "Tokens sent in each step, with and without pruning" },
      ...levels.flatMap((level) => [
        path("grid-line", `M${MARGIN.left} ${Math.round(yOf(level)) + 0.5}H${width - MARGIN.right}`),
        svg("text", { x: MARGIN.left - 8, y: yOf(level) + 4, "text-anchor": "end" }, abbreviate(level)),
      ]),
      ...numbered.map((step) => svg("text", { x: xs[step - 1], y: height - 4, "text-anchor": "middle" }, `${step}`)),
      path("saved-area", `M${bare.join("L")}L${sent.toReversed().join("L")}z`),
      path("sent-area", `M${xs[0]} ${floor}L${sent.join("L")}V${floor}z`),
      path("bare-line", `M${bare.join("L")}`),
      path("sent-line", `M${sent.join("L")}`),
      svg("path", { id: "cursor-line", class: "cursor-line" }),
      // A line needs two points, so a single step is drawn as a dash.
      ...(points.length > 1 ? [] : [path("sent-line", `M${sent[0]}m-8 0h16`)]),
      ...points.flatMap(({ marks = [] }, step) =>
        marks.map((mark, index) => path(`marker ${mark}`, `M${sent[step]}m0 ${-13 * index}${MARKS[mark].shape}`)),
      ),
    ),
  );
  readOut();
}

function readOut() {
  const step = Math.min(picked ?? Infinity, points.length - 1);
  if (step < 0) return;
  const { sent, bare, marks = [] } = points[step];
  const after = marks.length ? `, after ${marks.map((mark) => MARKS[mark].name).join(" and ")}` : "";
  const text = `Step ${step + 1}${after}: ${exact(sent)} tokens sent, about ${abbreviate(bare)} without pruning`;
  byId("reading").textContent = text;
  Object.assign(control("cursor"), { max: points.length, value: step + 1, ariaValueText: text });
  const line = () => `M${xOf(step, plotWidth())} ${MARGIN.top}V${byId("chart").clientHeight - MARGIN.bottom}`;
  byId("cursor-line").setAttribute("d", picked === undefined ? "" : line());
}

/** @param {number} [step] */
function pick(step) {
  picked = step;
  readOut();
}

/** @param {Point[]} steps */
export function showChart(steps) {
  points = steps;
  drawChart();
}

export function setUpChart() {
  const [chart, cursor] = [byId("chart"), control("cursor")];
  new ResizeObserver(drawChart).observe(chart);
  chart.addEventListener("pointermove", ({ clientX }) => {
    const share = (clientX - chart.getBoundingClientRect().left - MARGIN.left) / plotWidth();
    pick(Math.max(0, Math.round(share * (points.length - 1))));
  });
  chart.addEventListener("pointerleave", () => pick());
  cursor.addEventListener("input", () => pick(cursor.valueAsNumber - 1));
  cursor.addEventListener("blur", () => pick());
}
