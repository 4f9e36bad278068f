// /pcn estimate: stored sessions, replayed with and without the package.
import assert from "node:assert/strict";
import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { createServingPi, launchBrowser, openTab, report, serve, shows } from "./support/dashboard.mjs";
import { CLAUDE, call, GPT, idle, LOCAL, say, UNCACHED } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import { assertNear, compactions, prose, reads, SLOW_CLOCK } from "./support/session.mjs";
import { IN_PLACE, load, toolbox } from "./support/shelf.mjs";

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
      assert.equal(/Made with this package/.test(answer), text === ours.text);
    }
  });
}

test("where Pi's cut splits a turn, the replay and the ledger bill its second summary", async (t) => {
  const model = { ...GPT, contextWindow: 60_000 };
  const [bare, ours] = await Promise.all(
    [true, false].map(async (bare) => {
      const pi = await startPi(t, { models: [model], files: project(60, 30), bare, before: SLOW_CLOCK });
      pi.model.summary = () => say(" word".repeat(1500));
      for (let from = 0; from < 60; from += 10) await pi.prompt("Review these.", reads(10, from));
      return pi;
    }),
  );
  assert.ok(bare.model.summaries.length >= (await compactions(bare)).length + 3);
  const answer = await ours.command("/pcn estimate");
  assertNear(amounts(answer, model.id)[0], bare.model.dollars, 0.02, answer);
  const status = await ours.command("/pcn status");
  assertNear(Number(/against \$([\d.]+)/.exec(status)[1]), bare.model.dollars, 0.03, status);
});

/** Ten sessions that call only `weather`, one more of those, and one that needs `deploy` after some reading. */
async function habitual(t, model, bare) {
  const pi = await startPi(t, { models: [model], files: project(4, 60), bare, before: toolbox() });
  const usual = [call("weather", { what: "rain" }), idle(28)];
  const last = [reads(4), bare ? [] : load("deploy"), call("deploy", { what: "it" }), idle(3)];
  const sessions = [];
  for (const steps of [...Array(11).fill(usual), last]) {
    const before = pi.model.dollars;
    pi.model.forget();
    await pi.prompt("Work.", ...steps);
    sessions.push({ text: readFileSync(await pi.sessionFile(), "utf8"), dollars: pi.model.dollars - before });
    await pi.send({ type: "new_session" });
  }
  return sessions;
}

for (const model of [GPT, IN_PLACE]) {
  test(`on ${model.id} it foretells the shelf from the sessions before, with the price of a load`, async (t) => {
    const [bare, ours] = await Promise.all([true, false].map((isBare) => habitual(t, model, isBare)));
    const paid = (sessions) => sessions.reduce((sum, { dollars }) => sum + dollars, 0);
    for (const sessions of [bare, ours]) {
      // The names run against the order of time, and each session has its number for a title.
      const titled = ({ text }, n) => [`${99 - n}.jsonl`, text.replace('"Work."', `"Work ${n}."`)];
      const files = Object.fromEntries(sessions.map(titled));
      const answer = await estimate(t, files, { models: [model] });
      assert.match(answer, /With unused tools on the shelf: 2 sessions/);
      assertNear(amounts(answer, model.id)[0], paid(bare), 0.02, answer);
      for (const n of [10, 11]) {
        const saved = new RegExp(`Work ${n}\\..* (-?\\d+)% `).exec(answer)[1];
        assertNear(Number(saved), 100 * (1 - ours[n].dollars / bare[n].dollars), 0, answer, 3);
      }
      assert.match(answer, /Work 11\..* \+1$/m);
    }
    const stale = (text) => text.replace(/"timestamp":(\d+)/g, (_, at) => `"timestamp":${at - 40 * 86_400_000}`);
    const files = Object.fromEntries(bare.map(({ text }, n) => [`${n}.jsonl`, text]));
    const forgotten = await estimate(t, { ...files, "0.jsonl": stale(bare[0].text) }, { models: [model] });
    assert.match(forgotten, /on the shelf: 1 session\./);
    for (const config of ["tools: {shelve: false}", "tools: {keep: ['*']}", "analytics: {enabled: false}"])
      assert.doesNotMatch(await estimate(t, files, { models: [model], config }), /on the shelf/, config);
  });
}

test("the table fits 80 columns with any names, and names each session once", async (t) => {
  const model = { ...LOCAL, id: "a-model-with-a-very-long-name-20270104-preview" };
  const { text } = await record(t, { model, steps: 3, prompt: "全部の部品を見直してください。".repeat(5) });
  const files = Object.fromEntries([0, 1, 2, 3].map((n) => [`${n}.jsonl`, text]));
  const answer = await estimate(t, files, { models: [model] });
  const rows = answer.split("\n").filter((line) => /→|Compactions/.test(line));
  const columns = (row) => row.replace(/[\u3000-\u9fff]/g, "..").length;
  assert.deepEqual([...new Set(rows.map(columns))], [78], answer);
  assert.equal(rows.filter((row) => row.includes("全部")).length, 4, answer);
});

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

test("a file past a limit is refused by name, and one that claims an absurd size is replayed", async (t) => {
  const line = (message) => `${JSON.stringify({ type: "message", message })}\n`;
  const prompt = line({ role: "user", content: "Hi." });
  const reply = (input) => line({ role: "assistant", model: "m", content: "Hello.", usage: { input } });
  const toolsAdded = Array.from({ length: 2001 }, (_, n) => ({ name: `tool${n}` }));
  const answer = await estimate(t, {
    "long.jsonl": prompt.repeat(200_000) + reply(9),
    "busy.jsonl": prompt + reply(9).repeat(20_001),
    "tools.jsonl": line({ role: "system", toolsAdded }) + prompt + reply(9),
    "restless.jsonl": line({ role: "system", content: "Be brief." }).repeat(5001) + prompt + reply(9),
    "boast.jsonl": prompt + reply(4e9),
  });
  for (const said of [
    /^1 session in/,
    /200000 lines: long/,
    /20000 steps: busy/,
    /2000 tools: tools/,
    /5000 system messages: restless/,
    /^ +m +\S+ tok/m,
  ])
    assert.match(answer, said);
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
  assert.ok(/my-local-model +[\d.]+k tok /.test(tokens) && !tokens.includes("$"), tokens);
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
