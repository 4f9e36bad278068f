// /pcn estimate: stored sessions, replayed with and without the package.
import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { createServingPi, launchBrowser, openTab, report, serve, shows } from "./support/dashboard.mjs";
import { CLAUDE, GPT, LOCAL, say, UNCACHED } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import { assertNear, prose, reads, SLOW_CLOCK } from "./support/session.mjs";

/** A session of real Pi: its file's text, and what the provider charged. */
async function record(t, { model = GPT, steps = 50, bare = true, prompt = "Review every part." } = {}) {
  const pi = await startPi(t, { models: [model], files: project(steps, 30), bare, before: SLOW_CLOCK });
  Object.assign(pi.model, { caches: model !== UNCACHED, summary: () => say(prose(1500)) });
  await pi.prompt(prompt, reads(steps));
  const text = readFileSync(await pi.sessionFile(), "utf8");
  return { text, dollars: pi.model.dollars, summaries: pi.model.summaries.length };
}

async function estimate(t, files, { args = "old", ...options } = {}) {
  const pi = await startPi(t, options);
  writeFiles(join(pi.cwd, "old"), files);
  return pi.command(`/pcn estimate ${args}`);
}

/** The two amounts in the row of this name. */
const amounts = (text, name) =>
  new RegExp(`^  ${name}.*? \\$([\\d.]+) +\\$([\\d.]+)`, "m").exec(text).slice(1).map(Number);

for (const model of [CLAUDE, GPT, UNCACHED, { ...GPT, contextWindow: 60_000 }]) {
  test(`on ${model.id} in a window of ${model.contextWindow ?? 200_000}, it foretells a real run with the package`, async (t) => {
    const [bare, ours] = await Promise.all([record(t, { model }), record(t, { model, bare: false })]);
    for (const { text } of [bare, ours]) {
      const answer = await estimate(t, { "one.jsonl": text }, { models: [model] });
      const [without, pruned] = amounts(answer, model.id);
      assertNear(without, bare.dollars, 0.05, answer, 0.005);
      assertNear(pruned / without, ours.dollars / bare.dollars, 0, answer, 0.05);
      assert.equal(/Already pruned/.test(answer), text.includes('"decisions"'));
    }
  });
}

test("a file gives the same answer however it was saved, and what is no session is skipped by name", async (t) => {
  const { text } = await record(t);
  const lines = text.trim().split("\n");
  const unlinked = lines.map((line) => JSON.stringify({ ...JSON.parse(line), id: undefined, parentId: undefined }));
  const forms = {
    "plain.jsonl": text,
    "packed.jsonl.gz": gzipSync(text),
    "deep/windows.jsonl": `\ufeff${lines.join("\r\n")}`,
    "utf16.jsonl": Buffer.from(`\ufeff${text}`, "utf16le"),
    "headless.jsonl": lines.slice(1).join("\n"),
    "version1.jsonl": unlinked.join("\n"),
    "damaged.jsonl": [lines[0], '{"type":"mess', ...lines.slice(1)].join("\n"),
  };
  const others = { "notes.jsonl": '{"a":1}', "empty.jsonl": lines[0], "huge.jsonl": "", "bad.jsonl.gz": "no" };
  const pi = await startPi(t);
  writeFiles(join(pi.cwd, "my old"), { ...forms, ...others });
  truncateSync(join(pi.cwd, "my old", "huge.jsonl"), 257 * 2 ** 20);

  const one = amounts(await pi.command("/pcn estimate my old/plain.jsonl"), GPT.id);
  const answer = await pi.command('/pcn Estimate "my old"');
  assert.match(answer, /^7 sessions in /);
  for (const side of [0, 1]) assertNear(amounts(answer, GPT.id)[side], 7 * one[side], 0.005, answer, 0.04);
  for (const skipped of [
    /not a Pi session: notes.jsonl/,
    /no reply of its own from a model: empty.jsonl/,
    /larger than 256 MB: huge.jsonl/,
    /cannot be read .*: bad.jsonl.gz/,
    /Left out 1 damaged line/,
  ]) {
    assert.match(answer, skipped);
  }
  assert.equal(readFileSync(join(pi.cwd, "my old", "plain.jsonl"), "utf8"), text);
  assert.match(await pi.command("/pcn estimate nowhere"), /No estimate: .*nowhere: No such file/);
});

test("a fork is billed only for its own steps, and a branch that was left is not replayed", async (t) => {
  const { text, dollars } = await record(t);
  const [header, ...entries] = text.trim().split("\n").map(JSON.parse);
  const file = (...all) => all.map((entry) => JSON.stringify(entry)).join("\n");
  const middle = entries.filter(({ message }) => message?.role === "toolResult")[24];
  const paid = (some) => some.reduce((sum, { message }) => sum + (message?.usage?.cost.total ?? 0), 0);
  const early = paid(entries.slice(0, entries.indexOf(middle)));

  const fork = file(
    { ...header, parentSession: "/parent.jsonl", timestamp: new Date(middle.message.timestamp) },
    ...entries,
  );
  assertNear(amounts(await estimate(t, { "fork.jsonl": fork }), GPT.id)[0], dollars - early, 0.03, "the fork");
  const turn = { type: "label", id: "turn", parentId: middle.id, timestamp: middle.timestamp };
  const branched = file(header, ...entries, turn);
  assertNear(amounts(await estimate(t, { "tree.jsonl": branched }), GPT.id)[0], early, 0.03, "the branch");
});

test("it follows the settings, speaks in tokens without prices, and says when there is nothing to gain", async (t) => {
  const [long, short, free] = await Promise.all([
    record(t),
    record(t, { steps: 3 }),
    record(t, { model: LOCAL, steps: 3 }),
  ]);
  const usual = await estimate(t, { "a.jsonl": long.text });
  assert.match(usual, /Pruning would have saved about \d+% of the bill/);
  assert.ok(amounts(usual, "12 \\(more careful")[1] > amounts(usual, "3 \\(bolder")[1], usual);
  const careful = await estimate(t, { "a.jsonl": long.text }, { config: "backgroundIndexing: {minRangeTurns: 12}" });
  assert.deepEqual(amounts(careful, GPT.id), amounts(usual, "12 \\(more careful"));
  assert.match(await estimate(t, { "a.jsonl": short.text }), /There is nothing to gain here/);
  const tokens = await estimate(t, { "a.jsonl": free.text }, { models: [LOCAL] });
  assert.ok(/my-local-model +[\d.]+k tokens/.test(tokens) && !tokens.includes("$"), tokens);
});

test("it takes this project's sessions or every project's, in print mode too, and status mentions it", async (t) => {
  const { text } = await record(t, { steps: 3 });
  const pi = await startPi(t, { home: { ".pi/agent/sessions/--other--/a.jsonl": text } });
  assert.match(await pi.command("/pcn status"), /\/pcn estimate/);
  assert.match(await pi.command("/pcn estimate"), /There is no session to replay/);
  await pi.prompt("Hello.");
  assert.match(await pi.command("/pcn estimate"), /^1 session in /);
  assert.match((await pi.run("-p", "/pcn estimate all")).stdout, /^2 sessions in /);
});

test("it shows its progress, and Escape stops it", async (t) => {
  const packed = gzipSync((await record(t)).text);
  const { pi, screen } = await openScreen(t);
  writeFiles(pi.cwd, Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`old/${n}.jsonl.gz`, packed])));
  await screen.enter("/pcn estimate old");
  await screen.shows(/Replaying sessions: \d+ of 3000 \(Escape stops it\)/);
  screen.press("Escape");
  await screen.shows(/The estimate was stopped/);
  assert.doesNotMatch(screen.text(), /Replaying sessions/);
});

test("the page draws it, with a prompt as text, and the report leaves it out", async (t) => {
  const sessions = await Promise.all([record(t, { prompt: "<b>Review</b>" }), record(t, { steps: 3 })]);
  const pi = await (await createServingPi(t)).start();
  writeFiles(pi.cwd, { "old/a.jsonl": sessions[0].text, "old/b.jsonl": sessions[1].text });
  const browser = await launchBrowser();
  const page = await openTab(t, browser, await serve(pi));
  t.after(() => browser.close());
  const [, pruned] = amounts(await pi.command("/pcn estimate old"), GPT.id);
  await shows(page, "#estimate-total", "2 sessions replayed. Pruning would have saved");
  await shows(page, "#estimate td", `$${pruned.toFixed(2)}`);
  await shows(page, "#estimate td", "<b>Review</b>");
  assert.ok(!JSON.stringify(await report(pi)).includes("<b>Review"));
});
