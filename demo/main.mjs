// Runs one scripted coding task through real Pi, with and without the package, and prints what was measured.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { CLAUDE } from "../__test__/support/model.mjs";
import { Pi, ROOT } from "../__test__/support/pi.mjs";
import { BURIED, FILES } from "./project.mjs";
import { TASK } from "./task.mjs";

const STEPS = TASK.reduce((sum, [, ...replies]) => sum + replies.length, 0);

async function work(pi, label) {
  let step = 0;
  const showingProgress = (reply) => (request) => {
    const line = `${label}: step ${++step} of ${STEPS}, ${request.tokens.toLocaleString("en")} tokens`;
    if (process.stdout.isTTY) process.stdout.write(`\r\x1b[K${line}${step === STEPS ? "\n" : ""}`);
    else if (step % 20 === 0 || step === STEPS) console.log(line);
    return typeof reply === "function" ? reply(request) : reply;
  };
  await pi.start();
  for (const [prompt, ...replies] of TASK) await pi.prompt(prompt, replies.map(showingProgress));
}

function compare(bare, ours) {
  const row = (name, measure, show) => {
    const [before, after] = [measure(bare), measure(ours)];
    const change = `${Math.round((100 * (after - before)) / before)}%`;
    console.log(`${name.padEnd(26)}${show(before).padStart(11)}${show(after).padStart(14)}${change.padStart(9)}`);
  };
  const count = (tokens) => tokens.toLocaleString("en");
  console.log(`\n${"".padEnd(26)}${"bare Pi".padStart(11)}${"with package".padStart(14)}`);
  row("Last request, tokens", ({ last }) => last.tokens, count);
  row("All requests, tokens", ({ requests }) => requests.reduce((sum, { tokens }) => sum + tokens, 0), count);
  row(
    "Bill, with a prompt cache",
    ({ dollars }) => dollars,
    (dollars) => `$${dollars.toFixed(2)}`,
  );
}

const [bare, ours] = await Promise.all(
  [true, false].map((bare) => Pi.create({ models: [CLAUDE], files: FILES, bare })),
);
try {
  console.log(`A ${STEPS}-step task: real Pi and its real tools, with a scripted model priced like ${CLAUDE.id}.\n`);
  await work(bare, "Bare Pi");
  await work(ours, "With the package");
  compare(bare.model, ours.model);
  console.log(`\n/pcn status\n${await ours.command("/pcn status")}`);

  const [standIn] = /^\[pcn (r\d|log).*(\n.+){0,5}/m.exec(ours.model.last.text) ?? ["Nothing was removed."];
  console.log(`\nThe start of what stands in for removed content:\n${standIn}\n…`);
  const recalled = ours.model.last.results.at(-1);
  if (ours.model.requests.at(-2).text.includes(BURIED) || !recalled.includes(BURIED))
    throw new Error("The recall did not work.");
  console.log(
    `\nThe notes were out of the context when the user asked about them. context_recall found:\n${recalled.trimEnd()}`,
  );

  await ours.command("/context-map");
  const report = join(ROOT, "demo-output", "report.html");
  mkdirSync(join(report, ".."), { recursive: true });
  copyFileSync(join(ours.home, ".pi", "context-map", "report.html"), report);
  console.log(`\nOpen the report: ${report}`);
} finally {
  await Promise.all([bare.dispose(), ours.dispose()]);
}
