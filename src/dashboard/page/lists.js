// Files, the heaviest items, what was removed, and the event log.
/** @import { File, Removed, Snapshot } from "./snapshot.d.ts" */
import { bar, byId, control, el, fill, label } from "./dom.js";
import { clock, compact, exact, plural } from "./format.js";

/** More than this are found by searching. */
const MOST_FILES = 300;

/** @type {File[]} */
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
  const rows = found.slice(0, MOST_FILES).map((file) => ({ ...file, share: file.tokens / (files[0].tokens || 1) }));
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
          file.keptOut > 0 && el("span", "quiet optional", `${compact(file.keptOut)} kept out`),
          el("span", "quiet operation", file.operation),
          el("span", `badge ${file.status}`, file.status),
          bar(file.share, "optional"),
          el("span", "number", compact(file.tokens)),
        );
  fill("files", [...rows, ...more], draw, files.length ? "No file matches." : "No file is in the context.");
}

/** @param {Removed} item */
function drawRemoved({ ref, label: what, tokens, rule, reason, preview, stub }) {
  /** @type {(title: string, text: string | null) => HTMLElement[]} */
  const excerpt = (title, text) => (text ? [el("p", "quiet", title), el("pre", "", text)] : []);
  const summary = el(
    "summary",
    "row",
    el("span", "ref", ref),
    label(what),
    label(reason, "quiet optional"),
    el("span", "badge", rule ?? "no rule"),
    el("span", "number", compact(tokens)),
  );
  const detail = el(
    "div",
    "detail",
    el("p", "", `Why: ${reason}`),
    ...excerpt("It began", preview),
    ...excerpt("The model is sent", stub),
    rule
      ? el("p", "quiet", "To bring it back: ", el("code", "", `/removed restore ${ref}`))
      : el("p", "quiet", "To read it: ", el("code", "", "/removed")),
  );
  return el("li", "", el("details", "", summary, detail));
}

/** @param {Snapshot} snapshot */
export function showLists({ map, removed, removedCount, events }) {
  files = map.files;
  drawFiles();
  fill(
    "heaviest",
    map.heaviest,
    (item) => el("li", "row", label(item.label, `dot ${item.slice}`), el("span", "number", compact(item.tokens))),
    "Nothing yet.",
  );

  const shown = removed.length < removedCount ? `the latest ${removed.length} of ` : "";
  byId("removed-count").textContent = removedCount ? shown + plural(removedCount, "item") : "";
  // A size moves a little with every reply. Leaving it out of the key keeps an unfolded item open.
  const steady = removed.map((item) => ({ ...item, toJSON: () => [item.ref, item.reason, item.stub] }));
  fill("removed", steady, drawRemoved, "Nothing is removed. The model is sent the whole conversation.");
  byId("removed")
    .querySelectorAll("summary .number")
    .forEach((size, index) => {
      size.textContent = compact(removed[index].tokens);
    });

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
