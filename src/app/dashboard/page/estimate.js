// The answer of /pcn estimate: what stored sessions would have cost with pruning.
/** @import { EstimateTable, Snapshot } from "../../../../extension/wire.d.ts" */
import { bar, byId, el, fill, label } from "./dom.js";
import { plural } from "./format.js";

/** @type {(tag: string, cells: (Node | string)[]) => HTMLElement} */
const row = (tag, cells) => el("tr", "", ...cells.map((cell, at) => el(tag, at > 3 ? "optional" : "", cell)));

/** @param {EstimateTable} table */
function drawTable({ head, rows }) {
  const body = rows.map(({ name, figures, saved }) =>
    row("td", [el("span", "lines", label(name), bar(Math.max(0, saved), "")), ...figures]),
  );
  const top = el("thead", "", row("th", [head.name, ...head.figures]));
  return el("div", "scroll", el("table", "", top, el("tbody", "", ...body)));
}

/** @param {Snapshot} snapshot */
export function showEstimate({ estimate }) {
  byId("estimate-card").hidden = !estimate;
  if (!estimate) return;
  byId("estimate-total").textContent = `${plural(estimate.sessions, "session")} replayed. ${estimate.verdict}`;
  fill("estimate", estimate.tables, drawTable);
}
