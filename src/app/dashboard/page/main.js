// Starts the page, as a live view or as a saved report.
/** @import { Snapshot, Start } from "../../../../extension/wire.d.ts" */
import { setUpChart, showChart } from "./chart.js";
import { Connection } from "./connection.js";
import { byId, control, fill } from "./dom.js";
import { showEstimate } from "./estimate.js";
import { setUpFiles, showFiles } from "./files.js";
import { dotted, moment, projectName, shortId } from "./format.js";
import { showHistory } from "./history.js";
import { showLists } from "./lists.js";
import { fullness, showComposition, showFigures, showMoney } from "./overview.js";
import { connectRemoved, showRemoved } from "./removed.js";
import { showSources } from "./sources.js";
import { showState } from "./state.js";
import { setUpTheme } from "./theme.js";

/** @type {Start} */
const start = JSON.parse(byId("start").textContent ?? "");
/** @type {Snapshot | undefined} */
let current;

/** @param {Snapshot} snapshot */
function showHeader({ id, name, role, project, model, branch, sessions, map }) {
  const title = name ?? `Session ${shortId(id)}`;
  document.title = dotted(fullness(map), projectName(project), title, "Context map");
  Object.assign(byId("name"), { textContent: title, title });
  const where = dotted(projectName(project), role, model, name && shortId(id));
  Object.assign(byId("where"), { textContent: where, title: project });
  Object.assign(byId("branch"), { textContent: dotted(branch, project), title: branch ?? "" });
  fill("sessions", sessions, (one) => new Option(dotted(one.role, one.name, shortId(one.id)), one.id));
  Object.assign(control("sessions"), { value: id, hidden: sessions.length < 2 });
}

/** @param {Snapshot} snapshot */
function showSnapshot(snapshot) {
  current = snapshot;
  showHeader(snapshot);
  byId("data").hidden = false;
  showChart(snapshot.steps);
  showFigures(snapshot);
  showComposition(snapshot.map);
  showSources(snapshot.map);
  showMoney(snapshot.bill);
  showFiles(snapshot);
  showRemoved(snapshot);
  showLists(snapshot);
  showEstimate(snapshot);
}

const asOf = () => current && moment(current.at);

function connect() {
  const connection = new Connection({
    state: (state, off) => showState(state, asOf(), off),
    snapshot: showSnapshot,
    history: (history) => showHistory(history, current?.project ?? ""),
  });
  connectRemoved(connection);
  byId("sessions").addEventListener("change", () => connection.turnTo(control("sessions").value));
  connection.run();
}

setUpTheme();
setUpChart();
setUpFiles();
if (start.live) connect();
if (start.snapshot) showSnapshot(start.snapshot);
showState(start.live ? "connecting" : "report", asOf());
