// The items that are out of the view. On the live page they can be searched, and opened to their original.
/** @import { Contents, ListedItem, RemovedRows, Snapshot } from "../../../../extension/wire.d.ts" */
/** @import { Connection } from "./connection.js" */
import { byId, control, el, fill, label } from "./dom.js";
import { exact } from "./format.js";

/** Undefined in a saved report, which holds no content. @type {Connection | undefined} */
let server;
/** The latest items, which are shown while there is no search. @type {RemovedRows} */
let latest = { summary: "", rows: [], more: 0 };
/** Counts searches, so that a slow answer does not replace a newer one. */
let searches = 0;
/** Refs are only unique within one session. */
let session = "";

/** @type {(error: unknown) => string} */
const why = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(item: ListedItem, contents: Contents) => HTMLElement} */
function drawDetail({ ref, byRule }, { original, stub }) {
  /** @type {(title: string, text: string) => HTMLElement} */
  const side = (title, text) => el("div", "", el("p", "quiet", title), el("pre", "", text));
  return el(
    "div",
    "detail",
    el("div", "sides", side("The original", original), side("Sent instead", stub)),
    byRule && el("p", "quiet", "To bring it back: ", el("code", "", `/removed restore ${ref}`)),
  );
}

/** @type {WeakMap<Element, ListedItem>} */
const itemOf = new WeakMap();

/** @param {HTMLDetailsElement} details */
async function open(details) {
  const item = itemOf.get(details);
  if (!details.open || !item || !server) return;
  try {
    /** @type {Contents} */
    const contents = await server.get("/original", { ref: item.ref });
    fill(details.children[1], [contents], () => drawDetail(item, contents));
  } catch (error) {
    details.children[1].replaceChildren(el("p", "detail quiet", why(error)));
  }
}

/** An item's frame is drawn apart from its cells, so that it stays open when they change. */
function drawFrame() {
  if (!server) return el("li", "", el("div", "row"));
  const details = /** @type {HTMLDetailsElement} */ (el("details", "", el("summary", "row"), el("div")));
  details.addEventListener("toggle", () => open(details));
  return el("li", "", details);
}

/** @type {(found: RemovedRows, whenEmpty: string) => void} */
function draw({ summary, rows, more }, whenEmpty) {
  const rest = more ? `. The ${exact(more)} earliest are not listed${server ? ": search for them" : ""}.` : "";
  byId("removed-count").textContent = summary.charAt(0).toUpperCase() + summary.slice(1) + rest;
  const keys = rows.map(({ ref }) => `${session} ${ref}`);
  fill("removed", keys, drawFrame, whenEmpty);
  for (const [index, row] of [...byId("removed").querySelectorAll(".row")].entries()) {
    const { ref, what, reason, size } = rows[index];
    if (row.parentElement) itemOf.set(row.parentElement, rows[index]);
    fill(row, [[ref], [what, reason], [size]], ([text, under]) =>
      under
        ? el("span", "lines", label(text), label(under, "quiet"))
        : el("span", text === ref ? "ref" : "number", text),
    );
  }
}

async function refresh() {
  const [search, number] = [control("removed-search").value.trim(), ++searches];
  if (!search || !server) return draw(latest, "Nothing is removed. The model is sent the whole conversation.");
  try {
    const found = await server.get("/removed", { search });
    if (number === searches) draw(found, "No removed item matches.");
  } catch (error) {
    if (number === searches) draw({ summary: "", rows: [], more: 0 }, why(error));
  }
}

/** @param {Snapshot} snapshot */
export function showRemoved({ id, removed }) {
  [session, latest] = [id, removed];
  refresh();
}

/** @param {Connection} connection */
export function connectRemoved(connection) {
  server = connection;
  byId("removed-search").hidden = false;
  byId("removed-search").addEventListener("input", refresh);
}
