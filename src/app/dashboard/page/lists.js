// Files, the heaviest items, what was removed, and the event log.
/** @import { MappedFile, Removed, Snapshot } from "../../../../extension/wire.d.ts" */
import { bar, byId, control, el, fill, label } from "./dom.js";
import { abbreviate, clock, exact, plural } from "./format.js";

/** More than this are found by searching. */
const MOST_FILES = 300;

/** @type {MappedFile[]} */
let files = [];

function drawFiles() {
  const words = control("search").value.toLowerCase().split(/\s+/);
  const [status, operation] = [control("status").value, control("operation").value];
  const found = files.filter(
    (file) =>
      words.every((word) => file.path.toLowerCase().includes(word)) &&
      (!status || file.status === status) &&
      (!operation || file.operation === operation),
  );
  // Rounded as they are shown, so that a row is not drawn again for a change that nobody sees.
  const rows = found.slice(0, MOST_FILES).map((file) => ({
    ...file,
    tokens: abbreviate(file.tokens),
    keptOut: file.keptOut > 0 && abbreviate(file.keptOut),
    share: Math.round((50 * file.tokens) / (files[0].tokens || 1)) / 50,
  }));
  const more =
    found.length > MOST_FILES ? [`${exact(found.length - MOST_FILES)} lighter ones. Search to find them.`] : [];
  /** @param {string | (typeof rows)[number]} file */
  const draw = (file) =>
    typeof file === "string"
      ? el("li", "empty", file)
      : el(
          "li",
          "row",
          el("span", "path", ...file.path.split(/(?<=\/)/).flatMap((part) => [part, el("wbr")])),
          file.keptOut && el("span", "quiet optional", `${file.keptOut} kept out`),
          el("span", "quiet operation", file.operation),
          el("span", `badge ${file.status}`, file.status),
          bar(file.share, "optional"),
          el("span", "number", file.tokens),
        );
  fill("files", [...rows, ...more], draw, files.length ? "No file matches." : "No file is in the context.");
}

/** @param {Omit<Removed, "tokens">} item */
function drawDetail({ ref, rule, reason, preview, stub }) {
  /** @type {(title: string, text: string | null) => HTMLElement[]} */
  const excerpt = (title, text) => (text ? [el("p", "quiet", title), el("pre", "", text)] : []);
  const [action, command] = rule ? ["To bring it back: ", `/removed restore ${ref}`] : ["To read it: ", "/removed"];
  return el(
    "div",
    "detail",
    el("p", "", `Why: ${reason}`),
    ...excerpt("It began", preview),
    ...excerpt("The model is sent", stub),
    el("p", "quiet", action, el("code", "", command)),
  );
}

/** An item's frame is kept apart from its content, so that it stays unfolded when that changes. @param {Removed[]} removed */
function showRemoved(removed) {
  const frame = () => el("li", "", el("details", "", el("summary", "row"), el("div")));
  const refs = removed.map(({ ref }) => ref);
  fill("removed", refs, frame, "Nothing is removed. The model is sent the whole conversation.");
  for (const [index, details] of [...byId("removed").querySelectorAll("details")].entries()) {
    const { tokens, ...item } = removed[index];
    const cells = [
      ["ref", item.ref],
      ["name", item.label],
      ["name quiet optional", item.reason],
      ["badge", item.rule ?? "no rule"],
      ["number", abbreviate(tokens)],
    ];
    fill(details.children[0], cells, ([className, title]) => Object.assign(el("span", className, title), { title }));
    fill(details.children[1], [item], drawDetail);
  }
}

/** @param {Snapshot} snapshot */
export function showLists({ map, removed, removedCount, events }) {
  files = map.files;
  drawFiles();
  fill(
    "heaviest",
    map.heaviest,
    (item) => el("li", "row", label(item.label, `dot ${item.slice}`), el("span", "number", abbreviate(item.tokens))),
    "Nothing yet.",
  );

  const shown = removed.length < removedCount ? `the latest ${removed.length} of ` : "";
  byId("removed-count").textContent = removedCount ? shown + plural(removedCount, "item") : "";
  showRemoved(removed);

  fill(
    "events",
    events,
    ({ at, kind, text }) =>
      el(
        "li",
        "row event",
        el("time", "quiet", clock(at)),
        kind === "step" ? label(text, "step") : el("span", `dot ${kind}`, text),
      ),
    "Nothing has happened yet.",
  );
}

export function setUpLists() {
  for (const id of ["search", "status", "operation"]) byId(id).addEventListener("input", drawFiles);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    byId("search").focus();
  });
}
