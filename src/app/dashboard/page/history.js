// What the other sessions on this machine spent and saved. Only the live page has them.
/** @import { History, Total } from "../../../../extension/wire.d.ts" */
import { byId, el, fill } from "./dom.js";
import { abbreviate, dollars, dotted, exact, moment, plural, projectName, shortId } from "./format.js";

/** @typedef {{ name: string, note: string, total: Total }} Row */

/** @param {Total} total */
const hasPrices = ({ cost, bare }) => cost > 0 || bare > 0;

/** Less than this many dollars would be shown as zero. */
const LEAST = 0.0005;

/** `$0.40`, or `$0.02 extra` if pruning cost more than it saved. @param {Total} total */
function saved({ cost, bare }) {
  if (Math.abs(bare - cost) < LEAST) return "nothing";
  return `${dollars(Math.abs(bare - cost))}${cost > bare ? " extra" : ""}`;
}

/** @param {{ heading: string, rows: Row[] }} table */
function drawTable({ heading, rows }) {
  /** @type {(tag: string, cells: (Node | string)[]) => HTMLElement} */
  const row = (tag, cells) => el("tr", "", ...cells.map((cell, at) => el(tag, at === 2 ? "optional" : "", cell)));
  const body = rows.map(({ name, note, total }) => {
    const title = Object.assign(el("span", "lines", name, el("span", "quiet", note)), { title: total.project });
    const money = hasPrices(total) ? [dollars(total.cost), saved(total)] : ["no prices", "–"];
    return row("td", [title, exact(total.steps), abbreviate(total.sent), ...money]);
  });
  const head = el("thead", "", row("th", [heading, "Steps", "Tokens sent", "Spent", "Saved"]));
  return el("div", "scroll", el("table", "", head, el("tbody", "", ...body)));
}

/** @param {Total} all */
function sum(all) {
  const count = plural(all.sessions, "session");
  if (!hasPrices(all)) return `${count}: ${abbreviate(all.sent)} tokens sent`;
  if (Math.abs(all.bare - all.cost) < LEAST) return `${count}: ${dollars(all.cost)} spent`;
  return `${count}: ${dollars(all.cost)} spent, about ${saved(all)}${all.cost > all.bare ? "" : " saved"}`;
}

/** @type {(history: History, ownProject: string) => void} */
export function showHistory({ all, projects, sessions, problem }, ownProject) {
  const paths = [ownProject, ...projects.map(({ project }) => project)];
  const names = new Map(paths.map((path) => [path, projectName(path, paths)]));
  /** @param {Total} total */
  const nameOf = ({ project }) => names.get(project) ?? project;
  const tables = [
    {
      heading: "Project",
      rows: projects.map((total) => ({ name: nameOf(total), note: plural(total.sessions, "session"), total })),
    },
    {
      heading: "Session",
      rows: sessions.map(({ id, name, role, models, total }) => ({
        name: dotted(nameOf(total), name),
        note: dotted(moment(total.at), role, models, shortId(id)),
        total,
      })),
    },
  ];
  byId("history-card").hidden = false;
  byId("history-total").textContent = all.sessions ? sum(all) : "";
  fill("history", all.sessions ? tables : [], drawTable, problem ?? "No other session is on record.");
}
