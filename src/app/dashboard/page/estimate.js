// The answer of /pcn estimate: what stored sessions would have cost with pruning.
/** @import { Comparison, Snapshot, Spent } from "../../../../extension/wire.d.ts" */
import { bar, byId, el, fill, label } from "./dom.js";
import { abbreviate, dollars, percent, plural } from "./format.js";

/** @param {Comparison} comparison */
function cells({ name, bare, pruned }) {
  /** @param {Spent} side */
  const amount = (side) => (bare.dollars > 0 ? side.dollars : side.sent);
  /** @param {Spent} side */
  const shown = (side) => (bare.dollars > 0 ? dollars(side.dollars) : `${abbreviate(side.sent)} tokens`);
  const saved = amount(bare) - amount(pruned);
  const title = el("span", "lines", label(name), bar(Math.max(0, saved / (amount(bare) || 1)), ""));
  const counts = [`${bare.compactions} → ${pruned.compactions}`, String(pruned.fetches - bare.fetches)];
  return [title, shown(bare), shown(pruned), percent(saved, amount(bare)), ...counts];
}

/** @param {{ heading: string, rows: Comparison[] }} table */
function drawTable({ heading, rows }) {
  /** @type {(tag: string, cells: (Node | string)[]) => HTMLElement} */
  const row = (tag, cells) => el("tr", "", ...cells.map((cell, at) => el(tag, at > 3 ? "optional" : "", cell)));
  const head = row("th", [heading, "Bare Pi", "Pruned", "Saved", "Compactions", "Extra fetches"]);
  const body = rows.map((comparison) => row("td", cells(comparison)));
  return el("div", "scroll", el("table", "", el("thead", "", head), el("tbody", "", ...body)));
}

/** @param {Snapshot} snapshot */
export function showEstimate({ estimate }) {
  byId("estimate-card").hidden = !estimate;
  if (!estimate) return;
  const [verdict, { sessions, models, choices, best, worst }] = estimate;
  byId("estimate-total").textContent = `${plural(sessions, "session")} replayed. ${verdict}`;
  const tables = [
    { heading: "Model", rows: Object.values(models).sort((a, b) => b.bare.dollars - a.bare.dollars) },
    { heading: "minRangeTurns", rows: choices },
    { heading: "Gains most", rows: sessions > 1 ? best : [] },
    { heading: "Gains least", rows: worst.filter(({ name }) => !best.some((one) => one.name === name)) },
  ];
  const drawn = tables.filter(({ rows }) => rows.length > 0);
  fill("estimate", drawn, drawTable);
}
