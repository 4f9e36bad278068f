// The heaviest items and the event log.
/** @import { Snapshot } from "../../../../extension/wire.d.ts" */
import { el, fill, label } from "./dom.js";
import { abbreviate, clock } from "./format.js";

/** @param {Snapshot} snapshot */
export function showLists({ map, events }) {
  fill(
    "heaviest",
    map.heaviest,
    (item) => el("li", "row", label(item.label, `dot ${item.slice}`), el("span", "number", abbreviate(item.tokens))),
    "Nothing yet.",
  );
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
