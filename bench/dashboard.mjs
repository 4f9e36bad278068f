// Times the map, the server's endpoints and an event's way to a tab, and what an open tab costs the hooks.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Branch } from "../__test__/support/branch.mjs";
import { launchBrowser, linkIn, serve } from "../__test__/support/dashboard.mjs";
import { GPT, read } from "../__test__/support/model.mjs";
import { Pi, writeFiles } from "../__test__/support/pi.mjs";
import { project, source } from "../__test__/support/samples.mjs";

const MESSAGES = 2000;
const RUNS = 25;
const CONFIG = "dashboard:\n  port: 0\n";
/** Real steps are seconds apart, so a tab has finished drawing before the next. */
const PAUSE_MS = 150;

const table = {};
function note(name, times) {
  const at = (share) => Number(times.toSorted((a, b) => a - b)[Math.floor(times.length * share)].toPrecision(2));
  table[name] = { median: at(0.5), p90: at(0.9) };
}

async function time(name, work) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    await sleep(PAUSE_MS);
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  note(name, times);
}

/** An engine whose conversation reads 300 files round and round, swept as it goes, and a way to add a step. */
function conversation(home) {
  writeFiles(home, { ".pi-ninja/config.yaml": CONFIG });
  const branch = new Branch(home, { ...GPT, contextWindow: 50_000_000 });
  let steps = 0;
  function step() {
    branch.step("read", { path: `src/part${steps % 300}.ts` }, source(`part${steps}`, 10));
    return ++steps;
  }
  while (2 * steps < MESSAGES) step();
  return { engine: branch.engine, step };
}

/** Resolves once the tab's event log has this step. */
const shown = (page, step) =>
  page.evaluate(
    (start) =>
      new Promise((resolve) => {
        const log = document.getElementById("events");
        const check = () => log.textContent.includes(start) && resolve();
        new MutationObserver(check).observe(log, { childList: true });
        check();
      }),
    `Step ${step}`,
  );

async function measureServer(page) {
  const home = mkdtempSync(join(tmpdir(), "pcn-bench-"));
  const { engine, step } = conversation(home);
  const link = linkIn(engine.contextMap("", true, Date.now()).text);
  const open = async (path) => (await once(get(new URL(path, link)), "response"))[0];
  await time("GET /health", async () => text(await open("/health")));
  await time("GET /, with its data", async () => text(await open(link.search)));
  await time("/context-map, with its report", () => engine.contextMap("", true, Date.now()));

  const stream = await open(`/events${link.search}`);
  stream.resume();
  await time("map and snapshot, to an event's first byte", () => {
    engine.observe(false, Date.now());
    return once(stream, "data");
  });
  stream.destroy();

  await page.goto(link.href);
  await time("a step, to the tab", () => {
    const number = step();
    engine.observe(false, Date.now());
    return shown(page, number);
  });
  engine.leave(Date.now());
  engine.contextMap("stop", true, Date.now());
  rmSync(home, { recursive: true });
}

async function measureHooks(page) {
  const files = project(RUNS, 10);
  const args = ["-e", join(import.meta.dirname, "stopwatch.ts")];
  const pi = await Pi.create({ files, config: CONFIG, bare: true, args });
  const replies = Object.keys(files).map((path) => () => sleep(PAUSE_MS, read(path)));
  async function run(name) {
    await pi.send({ type: "new_session" });
    await pi.command("/laps");
    await pi.prompt("Review the code.", replies);
    note(name, JSON.parse(await pi.command("/laps")).laps.context_with_system);
  }
  try {
    await pi.start();
    await pi.prompt("Warm up.", replies);
    await run("context hook in Pi, no server");
    await page.goto((await serve(pi)).href);
    await run("context hook in Pi, a tab open");
  } finally {
    await pi.dispose();
  }
}

const browser = await launchBrowser();
try {
  await measureServer(await browser.newPage());
  await measureHooks(await browser.newPage());
} finally {
  await browser.close();
}
console.log(`Milliseconds. The server's figures are for ${MESSAGES} messages, and the hook's for ${RUNS} steps.`);
console.table(table);
