// The map and the saving: true figures, whose parts add up to the whole.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { createServingPi, dataIn, piTotal, report, reportPath } from "./support/dashboard.mjs";
import { bash, CLAUDE, call, GPT, idle, LOCAL, read, recall } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { lines, project, source } from "./support/samples.mjs";

import { SHORT_HOLDS } from "./support/stubs.mjs";

const files = project(12);
const tour = (count) => Array.from({ length: count }, (_, index) => [read(`src/part${index}.ts`), ...idle(3)]).flat();
const start = async (t, options) => (await createServingPi(t, options)).start();
const sum = (items, field) => items.reduce((total, item) => total + item[field], 0);
const near = (actual, expected, share) =>
  assert.ok(Math.abs(actual - expected) <= Math.abs(expected) * share, `${actual} against ${expected}`);

async function mapOf(pi) {
  const { map } = (await report(pi)).snapshot;
  assert.equal(sum(map.slices, "tokens"), map.total);
  assert.equal(sum(map.slices, "percent"), 100);
  return map;
}

test("the map is true after a resume, a reload, a sweep and a compaction", async (t) => {
  const pi = await start(t, { files, settings: { compaction: { keepRecentTokens: 5000 } } });
  await pi.prompt("Review the code.", tour(4), idle(20));
  const before = await mapOf(pi);
  assert.deepEqual([before.total, before.estimated], [await piTotal(pi), false]);
  await pi.restart();
  assert.deepEqual(await mapOf(pi), before);
  await pi.command("/test-reload");
  assert.deepEqual(await mapOf(pi), before);

  await pi.prompt("More.", read("src/part5.ts"), read("src/part6.ts"));
  await pi.send({ type: "compact" });
  const compacted = await mapOf(pi);
  assert.ok(compacted.estimated && compacted.slices.find(({ slice }) => slice === "Summaries").tokens > 0);
  assert.equal(compacted.files.find(({ path }) => path === "src/part0.ts").sight, "Not at all");
  near(compacted.total, (await pi.prompt("Go on.")).tokens, 0.1);

  await pi.prompt(
    lines(3000, (n) => `Requirement ${n}.`),
    read("src/part7.ts"),
    read("src/part8.ts"),
    idle(12),
  );
  const stale = await piTotal(pi);
  assert.match(await pi.command("/pcn sweep"), /^Swept/);
  const swept = await mapOf(pi);
  assert.ok(swept.estimated && swept.total < stale - 1000);
  near(swept.total, (await pi.prompt("Go on.")).tokens, 0.05);
});

test("shell reads count as reads, and a large write has its real weight", async (t) => {
  const pi = await start(t, { files: { ...files, "AGENTS.md": lines(400, (n) => `- Rule ${n}: be exact.`) } });
  const reads = [bash("cat src/part0.ts"), bash("sed -n 1,200p ./src/part1.ts"), bash("head -n 50 src/part2.ts")];
  const { tokens: without } = await pi.prompt("Look.", reads);
  const content = source("big", 60).slice(0, 16 * 1024);
  const { tokens } = await pi.prompt("Write.", call("write", { path: "big.ts", content }));
  await pi.prompt("Edit.", call("edit", { path: "tick", edits: [{ oldText: "tock", newText: "tack" }] }));
  const map = await mapOf(pi);
  assert.deepEqual(Object.fromEntries(map.files.map((file) => [file.path, `${file.operation} ${file.status}`])), {
    "AGENTS.md": "Read Active",
    "src/part0.ts": "Read Legacy",
    "src/part1.ts": "Read Stale",
    "src/part2.ts": "Read Stale",
    "big.ts": "Write Active",
    tick: "Edit Active",
  });
  near(map.files.find(({ path }) => path === "big.ts").tokens, tokens - without, 0.15);
  const labels = map.heaviest.map(({ label }) => label).join("\n");
  for (const label of [/^s\d write big\.ts/, /instructions: AGENTS\.md/, /tool definition: /])
    assert.match(labels, label);
});

test("/context-map draws the map in the terminal, and writes a private report with no token in it", async (t) => {
  const pi = await start(t, { files: { ...files, "a\u001b[31mb.txt": "red" } });
  assert.match(await pi.command("/context-map"), /The context is empty/);
  await pi.prompt("Review the code.", tour(8), idle(10), read("a\u001b[31mb.txt"));
  const text = await pi.command("/context-map");
  assert.match(text, /^Context: \S+ tokens, [\d.]+% of 200k; about \S+ kept out\n {2}System +█+·+ /);
  assert.ok(!text.includes("\u001b"));
  assert.ok(!readFileSync(reportPath(pi), "utf8").includes(/token=(\w+)/.exec(text)[1]));
  assert.equal(statSync(reportPath(pi)).mode & 0o777, 0o600);
  assert.match(text, /kept out\. .* \/removed$/m);
  assert.match(await pi.command("/context-map nonsense"), /^Unknown: .*\n\/context-map files/);
});

test("a report holds its own session's paths and figures, no content, and stays at the path that was printed", async (t) => {
  const pi = await start(t, {
    files: { ...files, "notes.txt": `DB_PASSWORD=private\n${lines(300, (n) => `private ${n}`)}` },
  });
  const elsewhere = await startPi(t, {
    config: `analytics: {dbPath: ${JSON.stringify(`${pi.home}/.pi-ninja/pcn.sqlite`)}}`,
  });
  await elsewhere.prompt("Another project.");
  await elsewhere.stop();
  await pi.send({ type: "set_session_name", name: "A private name" });
  const talk = { ...bash("echo private; cat notes.txt"), text: "A private remark.", thinking: "A private thought." };
  await pi.prompt(
    "A private wish.",
    read("notes.txt"),
    talk,
    recall({ pattern: "private" }),
    read("s3://me:private@bucket/a?key=private"),
    tour(2),
    idle(20),
  );
  await pi.send({ type: "bash", command: "echo private" });
  await pi.command("/pcn sweep");
  const path = /Report +(.*)/.exec(await pi.command("/context-map"))[1];
  const html = readFileSync(path, "utf8");
  assert.equal(html, readFileSync(reportPath(pi), "utf8"));
  assert.doesNotMatch(JSON.stringify(dataIn(html)).replaceAll(pi.cwd, ""), /private|DB_PASSWORD|Applies part/);
  assert.ok(
    !html.includes(elsewhere.cwd) && dataIn(html).snapshot.removed.rows.some(({ what }) => /notes\.txt/.test(what)),
  );

  await pi.send({ type: "new_session" });
  await pi.command("/context-map");
  assert.equal(readFileSync(path, "utf8"), html);
  assert.notEqual((await report(pi)).snapshot.id, dataIn(html).snapshot.id);
});

for (const model of [CLAUDE, GPT]) {
  test(`the saving on ${model.id} is within 3 points of a bare Pi's real bill, and its parts add up`, async (t) => {
    const [pi, bare] = await Promise.all([
      start(t, { models: [model], files, config: SHORT_HOLDS }),
      startPi(t, { models: [model], files, bare: true }),
    ]);
    await Promise.all([
      pi.prompt("Review the code.", tour(12), recall({ ref: "r1" }), read("src/part1.ts"), idle(10)),
      bare.prompt("Review the code.", tour(12), idle(10)),
    ]);
    const { bill, steps } = (await report(pi)).snapshot;
    near(bill.cost, pi.model.dollars, 1e-6);
    near(bill.bare, bare.model.dollars, 0.03);
    near(steps.at(-1).bare, bare.model.last.tokens, 0.05);
    near(sum(bill.parts, "dollars"), bill.bare - bill.cost, 1e-6);
    assert.deepEqual(
      bill.parts.filter(({ dollars }) => dollars < 0).map(({ name }) => name),
      ["cache rewrites", "recalls and re-reads", "hint and recall tool"],
    );
    const spent = `$${bill.cost.toFixed(2)} spent, against $${bill.bare.toFixed(2)}`;
    assert.ok((await pi.command("/pcn status")).includes(spent));
    await pi.restart();
    assert.deepEqual((await report(pi)).snapshot.bill, bill);
  });
}

test("a sweep that never earns its rewrite back shows as a loss", async (t) => {
  const pi = await start(t, { models: [CLAUDE], files });
  await pi.prompt(
    lines(4000, (n) => `Requirement ${n}.`),
    read("src/part0.ts"),
    read("src/part1.ts"),
    idle(12),
  );
  assert.match(await pi.command("/context-map"), /tokens are out of use\..* \/pcn sweep --dry-run$/m);
  assert.match(await pi.command("/pcn sweep"), /^Swept/);
  await pi.prompt("That is all.");
  assert.match(await pi.command("/pcn status"), /Saving +none so far, it cost about \$0\.\d+ more \(\d+%\)/);
});

test("bare Pi is not credited with more than its window, and a model with no prices gets tokens", async (t) => {
  const settings = { compaction: { reserveTokens: 4000 } };
  const pi = await start(t, { models: [{ ...LOCAL, contextWindow: 30_000 }], files, settings });
  await pi.prompt("Review the code.", tour(12));
  const { steps, bill } = (await report(pi)).snapshot;
  const largest = Math.max(...steps.map(({ bare }) => bare));
  assert.ok(largest > 22_000 && largest <= 26_000, `${largest}`);
  assert.deepEqual(bill.parts, []);
  assert.match(await pi.command("/pcn status"), /Saving +unknown, as the model has no prices; \S+ tokens sent/);
});
