// /max-context: the command, its files, and a limit that holds.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, CLAUDE, GPT, LOCAL, read, recall, say } from "./support/model.mjs";
import { createPi, startPi, writeFiles } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import { assertPaired, bodyOf, largest, limitFile, prose, reads, SLOW_CLOCK } from "./support/session.mjs";

const PROJECT = ".pi/max-context.json";
const GLOBAL = ".pi/agent/max-context.json";
const saved = (pi) => JSON.parse(readFileSync(join(pi.cwd, PROJECT), "utf8"));

test("the command takes values as people type them, and refuses others with the cause", async (t) => {
  const pi = await startPi(t);
  assert.match(await pi.command("/max-context"), /^No limit\. The context holds/);
  assert.ok(!existsSync(join(pi.cwd, ".pi")));
  for (const typed of ["100K", "100k", "0.1 M", "100,000", "100_000", "100000"]) {
    assert.match(await pi.command(`/max-context ${typed}`), /^Limit: 100k tokens/);
    assert.deepEqual(saved(pi), { maxContextTokens: 100_000 });
  }
  await pi.prompt("Hello.");
  assert.match(pi.footer, /ctx [1-9][\d.]*k\/100k/);
  const refused = { "1,5M": /ambiguous/, "-5k": /negative/, "900M": /more than any/, 500: /too small/, x: /not a num/ };
  for (const [typed, cause] of Object.entries(refused)) assert.match(await pi.command(`/max-context ${typed}`), cause);
  assert.equal(saved(pi).maxContextTokens, 100_000);
  for (const typed of ["off", "0", "NONE"]) {
    await pi.command("/max-context 50k");
    assert.match(await pi.command(`/max-context ${typed}`), /^No limit/);
    assert.equal(saved(pi).maxContextTokens, 0);
    assert.doesNotMatch(pi.footer, /ctx \d/);
  }
});

test("a limit above the window gets one warning, and the window wins", async (t) => {
  const pi = await startPi(t, { models: [{ ...GPT, contextWindow: 40_000 }], files: project(8, 80) });
  assert.match(await pi.command("/max-context 1.5M"), /1\.5M is above the 40k window/);
  await pi.prompt("Read it all.", reads(8));
  assert.equal(pi.notices.length, 1);
  assert.ok(largest(pi.model.requests) < 40_000);
  await pi.restart();
  assert.match(await pi.command("/pcn doctor"), /WARN {2}Limit/);
  assert.match(pi.notices[1].text, /above the 40k window/);
});

test("the project's file wins over the global one, and both are read on every kind of session start", async (t) => {
  const pi = await startPi(t, { home: { [GLOBAL]: '{"maxContextTokens": 90000}' } });
  assert.match(pi.footer, /\/90k/);
  await pi.prompt("One.");
  await pi.prompt("Two.");
  const file = await pi.sessionFile();
  const starts = {
    31: () => pi.command("/test-reload"),
    32: () => pi.restart(),
    33: () => pi.send({ type: "clone" }),
    34: async () =>
      pi.send({ type: "fork", entryId: (await pi.send({ type: "get_fork_messages" })).messages[1].entryId }),
    35: () => pi.send({ type: "new_session" }),
    36: () => pi.send({ type: "switch_session", sessionPath: file }),
  };
  for (const [thousands, start] of Object.entries(starts)) {
    writeFiles(pi.cwd, limitFile(thousands * 1000));
    await start();
    assert.match(pi.footer, new RegExp(`/${thousands}k`));
  }
  writeFiles(pi.cwd, limitFile(0));
  assert.match(await pi.command("/max-context"), /^No limit/);
});

test("saving keeps continuePrompt, unknown keys, a link and permissions", async (t) => {
  const pi = await startPi(t, { home: { [GLOBAL]: '{"continuePrompt": "Weiter.", "maxContextTokens": 90000}' } });
  await pi.command("/max-context 50k");
  assert.deepEqual(saved(pi), { continuePrompt: "Weiter.", maxContextTokens: 50_000 });

  const linked = await createPi(t, { files: { "shared.json": '{"note": [1], "continuePrompt": "続けて"}' } });
  mkdirSync(join(linked.cwd, ".pi"));
  chmodSync(join(linked.cwd, "shared.json"), 0o664);
  symlinkSync("../shared.json", join(linked.cwd, PROJECT));
  assert.match((await linked.run("-p", "/max-context 60k")).stdout, /^Limit: 60k/);
  assert.deepEqual(saved(linked), { note: [1], continuePrompt: "続けて", maxContextTokens: 60_000 });
  assert.ok(lstatSync(join(linked.cwd, PROJECT)).isSymbolicLink());
  assert.equal(statSync(join(linked.cwd, PROJECT)).mode & 0o777, 0o664);
});

test("a file as people save it works, and a damaged one is named and never overwritten", async (t) => {
  const pi = await startPi(t, { files: { [PROJECT]: '{\n"maxContextTokens": 50000,\n}' } });
  assert.match(pi.notices[0].text, /max-context\.json, line 3: trailing comma/);
  const damaged = ["[50000]", '{"maxContextTokens": 5', Buffer.from('{"continuePrompt": "Schön"}', "latin1")];
  for (const content of damaged) {
    writeFiles(pi.cwd, { [PROJECT]: content });
    assert.match(await pi.command("/max-context 70k"), /max-context\.json, line 1/);
    assert.deepEqual(readFileSync(join(pi.cwd, PROJECT)), Buffer.from(content));
  }
  const text = '\ufeff{\r\n"maxContextTokens": 50000\r\n}\r\n';
  for (const content of [
    text,
    Buffer.from(text, "utf16le"),
    '{"maxContextTokens": "50K"}',
    '{"maxContextTokens": 5e4}',
  ]) {
    writeFiles(pi.cwd, { [PROJECT]: content });
    assert.match(await pi.command("/max-context"), /^Limit: 50k/);
  }
  writeFiles(pi.cwd, limitFile(-1));
  assert.match(await pi.command("/max-context"), /max-context\.json: maxContextTokens "-1" is negative/);
});

test("a limit that the system prompt fills is refused by the command, and raised to the least that works in a file", async (t) => {
  const pi = await startPi(t, { files: { "AGENTS.md": prose(12_000), ...project(12), ...limitFile(10_000) } });
  assert.match(await pi.command("/max-context 12k"), /too small to work in: the system prompt and tools alone/);
  const { results } = await pi.prompt("Read.", reads(1));
  assert.equal(results[0], project(1)["src/part0.ts"]);
  await pi.prompt("Read on.", reads(11, 1));
  const warnings = pi.notices.flatMap(({ text }) => /10k is too small.*held under (\d+)k/.exec(text)?.[1] ?? []);
  assert.equal(warnings.length, 1);
  assert.match(pi.footer, new RegExp(`/${warnings[0]}k`));
  assert.ok(largest(pi.model.requests) < 1100 * warnings[0]);
});

const hash = (n) => createHash("sha256").update(String(n)).digest("base64");
const HUGE = {
  "source code": project(1, 130)["src/part0.ts"],
  Chinese: lines(600, (n) => `第${n}条：上下文窗口的大小有限，所以要分页读取文件。`),
  "base64 on one line": lines(900, hash).replaceAll("\n", ""),
};
for (const [kind, content] of Object.entries(HUGE)) {
  test(`one fresh result of ${kind} that alone breaks the limit is paged, and the rest can be had`, async (t) => {
    const pi = await startPi(t, { before: SLOW_CLOCK, files: { huge: content, ...limitFile(10_000) } });
    let got = "";
    const turnPage = ({ results }) => {
      const page = results.at(-1);
      got += results.length > 1 || got ? bodyOf(page) : page.replace(/(?<=^[^\n]*)\n\[pcn r1.*$|\[pcn r1.*$/, "");
      const offset = /offset (\d+)/.exec(page)?.[1];
      if (offset) pi.model.replies.push(turnPage);
      return offset ? recall({ ref: "r1", offset: Number(offset) }) : say("Read it all.");
    };
    await pi.prompt("Read it.", read("huge"), turnPage);
    assert.match(pi.model.requests[1].results[0], /\[pcn r1.*context_recall/);
    assert.equal(got, content);
    assert.ok(largest(pi.model.requests) <= 11_000, `${largest(pi.model.requests)}`);
  });
}

test("parallel results share the room, and a small one stays whole", async (t) => {
  const pi = await startPi(t, { files: { ...project(3, 150), ...limitFile(15_000) } });
  const calls = [...reads(2), bash("cat src/part2.ts"), bash("echo small")].flatMap((step) => step.calls);
  const { results, tokens } = await pi.prompt("Read.", { calls });
  for (const result of results.slice(0, 3)) assert.match(result, /Rule10\(.*\[pcn r\d/s);
  assert.equal(results[3].trim(), "small");
  assert.ok(tokens <= 16_500, `${tokens}`);
});

const LIMIT = 30_000;
const files = project(150, 42);
const task = () => [
  ...reads(150).map((step, n) => ({ ...step, text: prose(150, `part${n}`) })),
  say("The review is complete."),
];
const MODES = {
  async TUI(t, options) {
    const { pi, screen } = await openScreen(t, options);
    pi.model.replies.push(...task());
    await screen.enter("Review every part.");
    await screen.shows(/The review is complete\./);
    await screen.shows(/ctx \d+k\/30k/);
    return pi;
  },
  async print(t, options, args = ["-p"]) {
    const pi = await createPi(t, options);
    pi.model.replies.push(...task());
    const { stdout, stderr, code } = await pi.run(...args, "Review every part.");
    assert.deepEqual([code, stderr], [0, ""]);
    assert.match(stdout, /The review is complete\./);
    return Object.assign(pi, { stdout });
  },
  async JSON(t, options) {
    const pi = await MODES.print(t, options, ["--mode", "json"]);
    assert.equal(JSON.parse(pi.stdout.trim().split("\n").at(-1)).type, "agent_settled");
    return pi;
  },
  async RPC(t, options) {
    const pi = await startPi(t, options);
    await pi.prompt("Review every part.", task());
    assert.deepEqual(pi.notices, []);
    return pi;
  },
};

let bareRun;
/** Bare Pi compacts at the window less its reserve. It keeps as much as we do. */
const bareSummaries = async (t) => {
  const settings = { compaction: { reserveTokens: 200_000 - LIMIT, keepRecentTokens: 0.3 * LIMIT } };
  return (await MODES.print(t, { bare: true, files, settings })).model.summaries.length;
};

for (const [mode, model] of Object.entries({ TUI: GPT, print: CLAUDE, JSON: LOCAL, RPC: GPT })) {
  test(`in ${mode} mode on ${model.id}, one prompt reads 20 times the limit in 150 steps`, async (t) => {
    const options = { models: [model], before: SLOW_CLOCK, files: { ...files, ...limitFile(LIMIT) } };
    bareRun ??= bareSummaries(t);
    const [pi, bare] = await Promise.all([MODES[mode](t, options), bareRun]);
    const { requests, summaries } = pi.model;
    const fresh = requests.slice(1).map(({ blocks }) => blocks.findLast(({ kind }) => kind === "result"));
    assert.deepEqual(
      fresh.map(({ text }) => text),
      Object.values(files),
    );
    const readTokens = fresh.reduce((sum, { tokens }) => sum + tokens, 0);
    t.diagnostic(
      `read ${readTokens} tokens, largest request ${largest(requests)}, ` +
        `${summaries.length} summary calls against bare Pi's ${bare}, ${pi.model.rewrites().length} rewrites`,
    );
    assert.ok(readTokens >= 20 * LIMIT);
    assert.ok(largest([...requests, ...summaries]) <= 1.1 * LIMIT);
    assert.ok(summaries.length >= 1 && summaries.length <= bare / 3);
    assertPaired(requests);
  });
}
