// Says whether the page is live, and if it is not, why and what brings it back.
/** @import { Off } from "../../../../extension/wire.d.ts" */
import { byId, el } from "./dom.js";

/** @typedef {keyof typeof STATES} State */

/** Each state's name and notice. Text in backticks is a command. */
const STATES = {
  connecting: ["Connecting"],
  live: ["Live"],
  report: ["Saved"],
  locked: ["Locked", "This page needs its link. Run `/context-map` in Pi and open the link that it prints."],
  disconnected: [
    "Disconnected",
    "Pi is not answering. If it has quit, run `/context-map` in the next Pi and open the link that it prints.",
  ],
  stopped: [
    "Stopped",
    "The dashboard is stopped. Run `/context-map` in Pi. If this tab does not come back, open the link that it prints.",
  ],
  ended: ["Ended", "This session is no longer open. For the one that is, run `/context-map` in Pi and open its link."],
  replaced: [
    "Disconnected",
    "Another Pi now has this address. Run `/context-map` in the Pi that you want, and open the link that it prints.",
  ],
};

/** @param {Off} off */
function offNotice({ state, remedy }) {
  const way = remedy.startsWith("/") ? `. Run \`${remedy}\`` : `, where ${remedy}. Change that`;
  return `The dashboard is ${state}${way}, then run \`/context-map\` in Pi and open the link that it prints.`;
}

let shown = "";

/**
 * @param {State} state
 * @param {string} [asOf] When the figures on the page were last updated.
 * @param {Off | null} [off] The setting that switched the dashboard off, if one did.
 */
export function showState(state, asOf, off) {
  const [name, notice] = off ? ["Off", offNotice(off)] : STATES[state];
  const text = notice ? `${notice}${asOf ? ` These figures are from ${asOf}.` : ""}` : "";
  // Drawing it again would make a screen reader repeat it, and would undo a selection.
  if (shown === name + text) return;
  shown = name + text;
  byId("state").textContent = state === "report" ? `${name} ${asOf}` : name;
  byId("state").dataset.state = state;
  document.body.toggleAttribute("data-stale", Boolean(notice));
  document.title = `${notice ? `(${name}) ` : ""}${document.title.replace(/^\(\w+\) /, "")}`;
  byId("notice").hidden = !notice;
  byId("notice").replaceChildren(...text.split("`").map((part, index) => (index % 2 ? el("code", "", part) : part)));
}
