// The headline figures, the composition and the money.
/** @import { Bill, ContextMap, Snapshot } from "../../../../extension/wire.d.ts" */
import { bar, byId, el, fill, label } from "./dom.js";
import { abbreviate, dollars, exact, percent, plural } from "./format.js";

/** @typedef {{ title: string, value: string, note: string, tone?: string }} Figure */

/** @param {number} amount */
const toneOf = (amount) => (amount < 0 ? "loss" : "gain");

/** How full the window is, to the digit that Pi's footer shows. @param {ContextMap} map */
export const fullness = (map) =>
  map.window ? `${((100 * map.total) / map.window).toFixed(1)}%` : abbreviate(map.total);

/** @type {(bill: Bill) => Figure} */
function saving({ cost, bare, sent, bareSent }) {
  if (!sent) return { title: "Saved", value: "–", note: "nothing spent yet" };
  if (!bare)
    return { title: "Tokens saved", value: abbreviate(bareSent - sent), note: "estimated; no prices are known" };
  if (Math.abs(bare - cost) < 0.0005)
    return { title: "Saved", value: "–", note: `nothing yet; ${dollars(cost)} spent` };
  const note = `about ${percent(Math.abs(bare - cost), bare)} ${cost > bare ? "more" : "less"}; ${dollars(cost)} spent`;
  const title = cost > bare ? "Extra cost so far" : "Saved";
  return { title, value: dollars(Math.abs(bare - cost)), note, tone: toneOf(bare - cost) };
}

/** @param {Snapshot} snapshot */
export function showFigures({ map, bill, steps, sweeps, compactions, tally }) {
  const room = `${map.window ? ` of ${abbreviate(map.window)}` : ""} tokens${map.limit ? `; limit ${abbreviate(map.limit)}` : ""}`;
  /** @type {Figure[]} */
  const figures = [
    {
      title: "Context",
      value: fullness(map),
      note: `${map.estimated && map.total ? "about " : ""}${abbreviate(map.total)}${room}`,
      tone: map.window && map.total > 0.9 * map.window ? "loss" : "",
    },
    { title: "Kept out by pruning", value: abbreviate(map.keptOut), note: `tokens, estimated; in /removed: ${tally}` },
    saving(bill),
    {
      title: "Steps",
      value: exact(steps.length),
      note: `${plural(sweeps, "sweep")}, ${plural(compactions, "compaction")}`,
    },
  ];
  fill("figures", figures, ({ title, value, note, tone = "" }) =>
    el("div", "card figure", el("h2", "", title), el("p", `value ${tone}`, value), el("p", "quiet", note)),
  );
}

/** @param {ContextMap["slices"]} slices */
function drawSlices(slices) {
  const parts = slices.flatMap(({ slice, tokens }) => {
    const part = Object.assign(el("span", slice), { title: `${slice}: ${plural(tokens, "token")}` });
    part.style.flexGrow = String(tokens);
    return tokens ? part : [];
  });
  const names = slices.map(({ slice, tokens, percent }) =>
    el("li", `dot ${slice}`, slice, el("b", "", abbreviate(tokens)), el("span", "quiet", `${percent}%`)),
  );
  return el("div", "", el("div", "stack", ...parts), el("ul", "slices", ...names));
}

/** @param {ContextMap} map */
export function showComposition({ total, estimated, slices, insights }) {
  byId("total").textContent = total ? `${estimated ? "about " : ""}${plural(total, "token")}` : "";
  fill("composition", total ? [slices] : [], drawSlices, "Nothing yet. Send a prompt in Pi, and the map fills in.");
  fill("insights", insights, ({ text, command }) => el("li", "", `${text} `, el("code", "", command)));
}

/** @param {Bill} bill */
export function showMoney({ parts, cost, bare, sent }) {
  const sizes = parts.map((part) => Math.abs(part.dollars));
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const rows = [...parts, { name: "Net saving", dollars: bare - cost }].map((part) => ({ ...part, least, most }));
  const whenEmpty = sent && !bare ? "Pi has no prices for this model." : "Nothing saved or spent on pruning yet.";
  /** @param {(typeof rows)[number]} row */
  const draw = (row) => {
    const isNet = row === rows.at(-1);
    return el(
      "div",
      isNet ? "row net" : "row",
      label(row.name[0].toUpperCase() + row.name.slice(1)),
      !isNet && bar(Math.abs(row.dollars) / most, toneOf(row.dollars)),
      el("span", "number amount", dollars(row.dollars, least)),
    );
  };
  fill("money", parts.length ? rows : [], draw, whenEmpty);
}
