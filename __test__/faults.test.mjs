// Faults: the session carries on or resumes, nothing is lost, and one notice says what happened.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BREAKER } from "./support/breaker.mjs";
import { CLAUDE, call, GPT, idle, LOCAL, read, say } from "./support/model.mjs";
import { createPi, ROOT, startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import {
  assertExtends,
  assertPaired,
  bodyOf,
  isSwept,
  limitFile,
  reads,
  recalled,
  resumeEdited,
  resumeWithEntries,
  STUB,
  sweepAfter,
} from "./support/session.mjs";

const files = project(3);
const [FIRST] = Object.values(files);
const warnings = (pi) => pi.notices.filter(({ level }) => level !== "info").map(({ text }) => text);
const extensionErrors = (pi) => pi.events.filter(({ type }) => type === "extension_error");

test("a session in the first stored format opens, and every kind of decision has its effect", async (t) => {
  const pi = await createPi(t);
  const sample = readFileSync(join(import.meta.dirname, "samples", "session-v1.jsonl"), "utf8");
  writeFiles(pi.scratch, { "sample.jsonl": sample.replace('"/project"', JSON.stringify(pi.cwd)) });
  await pi.start("--session", join(pi.scratch, "sample.jsonl"));
  const { results, text } = await pi.prompt("Again.");
  assert.deepEqual(results, [
    "Text 2.",
    `Text 3.\n\n[pcn log: the output ends above. Your step s4, shortened. Paths are under ${pi.cwd}/]\ns4 write file4.txt, 1 line: Text 4.`,
    "[pcn r5: removed by codeFilter]",
    "[pcn r6: removed by deduplication]",
    "[pcn r7: removed by errorPurge]",
    "Text 8.",
    "Text 9.",
    "Text 10.",
    "[pcn r11: removed by curator]",
    "[pcn r12: removed by limit]",
    "Text 13.",
  ]);
  assert.match(text, /A start was made\. It is still stored\..*\[pcn log.*s4 write file4\.txt.*Restored thought/s);
  assert.doesNotMatch(text, /Omitted thought/);
  const [stubbed, withheld] = await recalled(pi, { ref: "r5" }, { ref: "r13" });
  assert.equal(bodyOf(stubbed), "Text 5.");
  assert.match(withheld, /withheld/);
  assert.deepEqual(pi.notices, []);
});

test("every export of the addon turns a panic into an error", () => {
  const folder = join(ROOT, "src", "binding");
  const code = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  const exports = [...code.join("\n").matchAll(/#\[napi\b((?:[^\]"]|"[^"]*")*)\]\s*pub (?:async )?fn (\w+)/g)];
  assert.ok(exports.length >= 15);
  for (const [, options, name] of exports) assert.match(options, /catch_unwind/, name);
  assert.doesNotMatch(readFileSync(join(ROOT, "Cargo.toml"), "utf8"), /panic\s*=/);
});

test("a fault in any method of the engine keeps the last view, with one notice", async (t) => {
  const models = [{ ...GPT, contextWindow: 60_000 }];
  const pi = await startPi(t, { models, before: BREAKER, files: { ...project(24, 80), ...limitFile(55_000) } });
  await sweepAfter(pi, reads(24));
  for (const name of (await pi.command("/methods")).split(" ")) {
    await pi.command(`/break ${name}`);
    const request = await pi.prompt("Go on.", call("context_recall", { ref: "r1", limit: 1 }), say(name));
    assert.equal((await pi.send({ type: "get_last_assistant_text" })).text, name);
    assert.ok(request.tokens < 60_000, name);
    assert.ok(isSwept(request), name);
  }
  assertPaired(pi.model.requests);
  assert.deepEqual([extensionErrors(pi), pi.stderr, pi.model.summaries], [[], "", []]);
  assert.equal(warnings(pi).length, 1, `${warnings(pi)}`);
  assert.match(warnings(pi)[0], /failed in ….* nothing is lost/);

  await pi.command("/break pcn");
  assert.match(await pi.command("/pcn status"), /^\/pcn failed: pcn failed/);
  await pi.command("/break");
  assert.match(await pi.command("/pcn doctor"), /WARN +Addon: it failed in this session: \w+ failed in …\n/);
  await pi.command("/break adviseCompaction");
  await pi.send({ type: "compact" });
  assert.match(pi.model.summaries[0].text, /\[pcn r/);
});

/** Runs `act` in place of the write that stores a sweep, with `write(share)` to store a part of it. */
const inSweep = (act) => `import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
export default () => {
  const append = fs.appendFileSync;
  fs.appendFileSync = (path, text, ...rest) => {
    if (!/"customType":"pcn".*"form":"(stub|fold)"/.test(text) || fs.existsSync("mended")) return append(path, text, ...rest);
    const write = (share) => append(path, text.slice(0, share * text.length));
    ${act};
  };
  syncBuiltinESMExports();
};`;

for (const [when, share] of Object.entries({ before: 0, "half-way through": 0.5, "right after": 1 })) {
  test(`Pi killed ${when} storing a sweep resumes with nothing lost`, async (t) => {
    const pi = await startPi(t, { files, before: inSweep(`write(${share}); process.kill(process.pid, "SIGKILL")`) });
    const file = await pi.sessionFile();
    await assert.rejects(sweepAfter(pi, reads(3)), /Pi exited/);
    writeFiles(pi.cwd, { mended: "" });
    pi.model.replies = [];
    await pi.start("--session", file);
    const resumed = await pi.prompt("Go on.");
    assert.ok(isSwept(resumed) || (share < 1 && resumed.results[0] === FIRST));
    const swept = await sweepAfter(pi);
    assert.ok(isSwept(swept));
    await pi.restart();
    assert.equal(bodyOf((await recalled(pi, { ref: "r1" }))[0]), FIRST);
    assertExtends(pi.model.last, swept);
  });
}

test("a sweep that cannot be stored is not made, and one notice says why", async (t) => {
  const pi = await startPi(t, { files: project(12), before: inSweep('throw new Error("ENOSPC: no space left")') });
  await pi.prompt("Read.", reads(12), idle(30));
  assert.deepEqual(pi.model.rewrites(), []);
  assert.equal(warnings(pi).length, 1, `${warnings(pi)}`);
  assert.match(warnings(pi)[0], /ENOSPC: no space left/);
  assert.match(await pi.command("/pcn sweep"), /^\/pcn failed: ENOSPC/);
  writeFiles(pi.cwd, { mended: "" });
  assert.ok(isSwept(await sweepAfter(pi)));
});

const DAMAGE = {
  "of a newer version": (data) => ({ ...data, v: data.v + 1 }),
  "with an unknown kind of decision": (data) => ({ ...data, decisions: [...data.decisions, { kind: "shuffle" }] }),
  "cut short": ({ v, cause }) => ({ v, cause }),
  "with no data": () => undefined,
};

test("an entry of ours that cannot be read leaves its messages whole, with one notice", async (t) => {
  const pi = await startPi(t, { models: [CLAUDE], files });
  await sweepAfter(pi, reads(3));
  await pi.prompt("Think.", { ...read("tick"), thinking: "Signed over the stubs." });
  const entries = (await pi.entries()).slice(1);
  // No new sweep may hide what the damage did.
  writeFiles(pi.cwd, { ".pi/.pi-ninja/.pcn_disabled": "" });
  for (const [name, damage] of Object.entries(DAMAGE)) {
    pi.notices.length = 0;
    const damaged = (entry) => (entry.customType === "pcn" ? { ...entry, data: damage(entry.data) } : entry);
    await resumeWithEntries(pi, () => entries.map(damaged));
    const { results, text } = await pi.prompt("Go on.");
    assert.equal(results[0], FIRST, name);
    assert.doesNotMatch(text, /Signed over the stubs/);
    assert.equal(bodyOf((await recalled(pi, { ref: "r1" }))[0]), FIRST);
    assert.equal(pi.notices.length, 1, name);
    assert.match(pi.notices[0].text, /cannot be read: damaged, or written by a newer version/);
  }
});

test("odd calls and entries do not stop the engine", async (t) => {
  const pi = await startPi(t, { models: [LOCAL], files });
  const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`);
  const odd = [nested(1000), { big: 1e300, small: -1e-300, whole: 2 ** 60 }, { "\ud83d": null, path: [] }, {}];
  await pi.prompt("Try.", [...odd.map((args) => call("bash", { command: "true", ...args })), call("", {})]);
  await resumeEdited(pi, (text) => text.replaceAll(/"usage":\{"input":\d+/g, '"usage":{"input":null'));
  const { results } = await sweepAfter(pi, reads(3));
  assert.match(results.at(-21), STUB);
  assert.deepEqual(warnings(pi), []);
});
