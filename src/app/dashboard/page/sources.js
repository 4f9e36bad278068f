// The system prompt and the tools, by source. Each source opens into its parts.
/** @import { ContextMap, SourcePart } from "../../../../extension/wire.d.ts" */
import { byId, el, fill, label } from "./dom.js";
import { abbreviate, dollars, plural } from "./format.js";

/** The names of the sources that are unfolded, since a row is drawn again when its figures change. */
const unfolded = new Set();

/** @type {(part: SourcePart, tone: string) => (HTMLElement | false)[]} */
const cells = (part, tone) => [
  label(part.name, tone),
  el("span", "quiet optional", part.used),
  el("span", "number", abbreviate(part.tokens)),
  part.dollars !== null && el("span", "number amount", dollars(part.dollars, 0.01)),
];

/** @param {ContextMap["sources"][number]} source */
function drawSource(source) {
  const parts = source.parts.map((part) => el("li", "row", ...cells(part, `dot ${part.slice}`)));
  const details = el("details", "", el("summary", "row", ...cells(source, "")), el("ul", "parts", ...parts));
  details.toggleAttribute("open", unfolded.has(source.name));
  details.addEventListener("toggle", () => unfolded[details.hasAttribute("open") ? "add" : "delete"](source.name));
  return el("li", "", details);
}

/** @param {ContextMap} map */
export function showSources({ sources }) {
  const tokens = sources.reduce((sum, source) => sum + source.tokens, 0);
  const priced = sources.some((source) => source.dollars !== null) ? "; prices are for 100 calls" : "";
  byId("sources-total").textContent = tokens ? `about ${plural(tokens, "token")} on every call${priced}` : "";
  fill("sources", sources, drawSource, "Nothing yet.");
}
