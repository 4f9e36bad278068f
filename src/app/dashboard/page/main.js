// Starts the page, as a live view or as a saved report.
/** @import { Snapshot, Start } from "../../../../extension/wire.d.ts" */
/** @import { State } from "./connection.js" */
import { setUpChart, showChart } from "./chart.js";
import { Connection } from "./connection.js";
import { byId, control, el, fill } from "./dom.js";
import { folderName, moment } from "./format.js";
import { setUpLists, showLists } from "./lists.js";
import { fullness, showComposition, showFigures, showHistory, showMoney } from "./overview.js";
import { setUpTheme } from "./theme.js";

/** @type {Start} */
const start = JSON.parse(byId("start").textContent ?? "");

/** A state's name, and what its notice says before and after the command. @type {Record<State, string[]>} */
const STATES = {
  connecting: ["Connecting"],
  live: ["Live"],
  report: [`Saved ${moment(start.snapshot?.at ?? 0)}`],
  disconnected: [
    "Disconnected",
    "Pi is not answering. This page keeps trying. If Pi has quit, run ",
    " in the next one.",
  ],
  stopped: ["Stopped", "The dashboard is stopped. Run ", " in Pi, and this page picks up again."],
  locked: ["Locked", "This page needs its link. Run ", " in Pi and open the link that it prints."],
};

/** @param {State} state */
function showState(state) {
  if (byId("state").dataset.state === state) return;
  const [name, before, after] = STATES[state];
  byId("state").textContent = name;
  byId("state").dataset.state = state;
  byId("notice").hidden = !before;
  if (before) byId("notice").replaceChildren(before, el("code", "", "/context-map"), after);
}

/** @param {Snapshot} snapshot */
function showSnapshot(snapshot) {
  const project = folderName(snapshot.project);
  document.title = `${fullness(snapshot.map)} · ${project} · Context map`;
  byId("where").textContent = [project, snapshot.model].filter(Boolean).join(" · ");
  fill("sessions", snapshot.sessions, ({ id, project }) => new Option(`${folderName(project)} ${id.slice(-6)}`, id));
  Object.assign(control("sessions"), { value: snapshot.id, hidden: snapshot.sessions.length < 2 });
  byId("data").hidden = false;
  showChart(snapshot.steps);
  showFigures(snapshot);
  showComposition(snapshot.map);
  showMoney(snapshot.bill);
  showLists(snapshot);
}

setUpTheme();
setUpChart();
setUpLists();
if (start.snapshot) showSnapshot(start.snapshot);
if (start.history) showHistory(start.history);
showState(start.live ? "connecting" : "report");
if (start.live) {
  const connection = new Connection({ state: showState, snapshot: showSnapshot, history: showHistory });
  byId("sessions").addEventListener("change", () => connection.turnTo(control("sessions").value));
  connection.run();
}
