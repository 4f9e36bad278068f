// Times every hook and command, recall and resume inside real Pi, on histories of 50, 500 and 5,000 steps.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { GPT, read, recall } from "../__test__/support/model.mjs";
import { Pi } from "../__test__/support/pi.mjs";
import { lines, project, source } from "../__test__/support/samples.mjs";

const SIZES = [50, 500, 5000];
const LIVE_STEPS = 20;
const COMMANDS = [
  "/pcn status",
  "/pcn doctor",
  "/pcn export",
  "/pcn sweep",
  "/max-context",
  "/ctx diff",
  "/removed",
  "/removed restore r2",
  "/pcn pin src/old3.ts",
  "/context-map",
];

/** A saved session of reads, test runs and writes, about 10 KB a step, with a prompt every 25 steps. */
function history(cwd, steps) {
  const session = SessionManager.create(cwd, join(cwd, "sessions"));
  const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost: { total: 0 } };
  let timestamp = Date.now() - 86_400_000;
  const add = (message) => session.appendMessage({ ...message, timestamp: timestamp++ });
  const reply = (content, stopReason) =>
    add({ role: "assistant", content, stopReason, usage, api: GPT.api, provider: "mock", model: GPT.id });
  for (let step = 0; step < steps; step++) {
    if (step % 25 === 0) add({ role: "user", content: `Work on part ${step}.` });
    if (step % 25 === 24) {
      reply([{ type: "text", text: "That part is done." }], "stop");
      continue;
    }
    const [name, args, text] = [
      ["read", { path: `src/old${step}.ts` }, source(`old${step}`, 40)],
      [
        "bash",
        { command: `npm test -- part${step}` },
        lines(150, (line) => `case ${line} of part ${step} took ${line % 17} ms`),
      ],
      ["write", { path: `src/new${step}.ts`, content: source(`new${step}`, 28) }, "Wrote the file."],
    ][step % 3];
    reply([{ type: "toolCall", id: `old_${step}`, name, arguments: args }], "toolUse");
    add({
      role: "toolResult",
      toolCallId: `old_${step}`,
      toolName: name,
      content: [{ type: "text", text }],
      isError: false,
    });
  }
  return session.getSessionFile();
}

const sum = (values = []) => values.reduce((a, b) => a + b, 0);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measure(steps) {
  const pi = await Pi.create({
    models: [{ ...GPT, contextWindow: 50_000_000 }],
    files: project(LIVE_STEPS),
    settings: { compaction: { enabled: false } },
    bare: true,
    args: ["-e", join(import.meta.dirname, "stopwatch.ts")],
  });
  const take = async () => JSON.parse(await pi.command("/laps"));
  try {
    const file = history(pi.cwd, steps);
    const figures = { "history, MB": statSync(file).size / 1e6 };
    await pi.start("--session", file);
    await pi.prompt("Go on.");
    figures["first sweep of all of it"] = sum((await take()).laps.context_with_system);

    await pi.restart();
    const resumed = await take();
    figures.resume = sum(resumed.laps.session_start);
    figures["memory, MB"] = resumed.memory / 1e6;

    await pi.prompt(
      "Go on.",
      Array.from({ length: LIVE_STEPS }, (_, index) => read(`src/part${index}.ts`)),
    );
    for (const [event, laps] of Object.entries((await take()).laps)) figures[`hook ${event}`] = median(laps);

    for (const [name, query] of Object.entries({
      "by ref": { ref: "r1" },
      "by pattern": { pattern: "the body of old0 7" },
    })) {
      await pi.prompt("Look it up.", recall(query));
      figures[`recall ${name}`] = sum((await take()).laps.tool);
    }
    for (const command of COMMANDS) {
      await pi.command(command);
      figures[command] = sum((await take()).laps.command);
    }
    await pi.send({ type: "compact" });
    figures["hook session_before_compact"] = sum((await take()).laps.session_before_compact);
    return figures;
  } finally {
    await pi.dispose();
  }
}

const table = {};
for (const steps of SIZES) {
  console.error(`Measuring ${steps} steps`);
  for (const [name, value] of Object.entries(await measure(steps)))
    table[name] = { ...table[name], [`${steps} steps`]: Number(value.toPrecision(2)) };
}
console.log("Milliseconds, unless another unit is named. Hooks are medians; the rest are single first runs.");
console.table(table);

for (const script of ["startup.mjs", "capture.mjs", "dashboard.mjs"])
  execFileSync(process.execPath, [join(import.meta.dirname, script)], { stdio: "inherit" });
