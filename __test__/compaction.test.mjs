// Compaction, ours and Pi's: when it happens, what it keeps, and how it fails.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, CLAUDE, call, GPT, idle, LOCAL, read, say } from "./support/model.mjs";
import { createPi, startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import {
  bodyOf,
  compactions,
  findings,
  largest,
  limitFile,
  prose,
  reads,
  recalled,
  resumeWithEntries,
  SLOW_CLOCK,
  STILL_CLOCK,
  STUB,
  sweepAfter,
  until,
  write,
} from "./support/session.mjs";

const files = project(6);
const CONTINUE = /continue where you left off/;
const limited = (t, limit, options) =>
  startPi(t, { before: SLOW_CLOCK, ...options, files: { ...files, ...limitFile(limit), ...options?.files } });
const count = (pi, type) => pi.events.filter((event) => event.type === type).length;

for (const [model, continuePrompt] of [[GPT], [CLAUDE, "Press on."], [LOCAL, "Weiter."]]) {
  test(`on ${model.id} a compaction lets the run go on, and what came before can be recalled`, async (t) => {
    const pi = await limited(t, 20_000, { models: [model], files: limitFile(20_000, { continuePrompt }) });
    const { text, blocks } = await pi.prompt("Study this.", reads(1), findings(11));
    assert.equal((await compactions(pi)).length, 1);
    assert.equal(count(pi, "agent_start"), 1);
    assert.equal(text.split(continuePrompt ?? CONTINUE).length, 2);
    assert.match(text, /Finish the scripted task.*Call context_recall.*r1 read src\/part0\.ts/s);
    assert.equal(blocks.filter(({ kind }) => kind === "user").length, model === LOCAL ? 1 : 2);
    assert.ok(largest(pi.model.requests) <= 22_000);
    assert.equal(bodyOf((await recalled(pi, { ref: "r1" }))[0]), files["src/part0.ts"]);
  });
}

test("a sweep comes first, and leaves room for the next steps", async (t) => {
  const pi = await limited(t, 30_000, { files: project(30) });
  await pi.prompt("Read.", reads(30));
  assert.deepEqual(pi.model.summaries, []);
  assert.ok(largest(pi.model.requests) <= 33_000);
  const rewrites = pi.model.rewrites();
  assert.ok(rewrites.length > 0 && rewrites.every((at) => !rewrites.includes(at + 1)), `${rewrites}`);
});

for (const [name, limit, model] of [
  ["the same size", 24_000, GPT],
  ["a lower limit", 23_000, CLAUDE],
  ["a higher limit", 25_000, LOCAL],
]) {
  test(`crossing Pi's threshold and ${name} at once makes one compaction`, async (t) => {
    const settings = { compaction: { reserveTokens: 16_000, keepRecentTokens: 6000 } };
    const pi = await limited(t, limit, {
      models: [{ ...model, contextWindow: 40_000 }],
      settings,
      files: project(1, 70),
    });
    await pi.prompt("Study this.", findings(9), reads(1), idle(3));
    await pi.prompt("And then?", idle(1));
    assert.equal((await compactions(pi)).length, 1);
    assert.equal(pi.model.summaries.length, 1);
    assert.deepEqual(pi.notices, []);
  });
}

const FAILURES = {
  "a provider error": [{ status: 400, text: "Bad key" }, /Bad key/],
  "an empty summary": [say(" "), /summary was empty/],
  "a tool call in place of a summary": [read("tick"), /call a tool/],
};
for (const [name, [reply, cause]] of Object.entries(FAILURES)) {
  test(`${name} stores no compaction, a stopgap holds the limit, and the next try waits`, async (t) => {
    const pi = await limited(t, 20_000, { before: STILL_CLOCK });
    const works = pi.model.summary;
    pi.model.summary = () => reply;
    const { text } = await pi.prompt("Study this.", reads(1), findings(13));
    assert.equal(pi.model.summaries.length, 1);
    assert.deepEqual(await compactions(pi), []);
    assert.match(text, /made without a model.*Study this.*finding12/s);
    assert.ok(largest(pi.model.requests) <= 22_000);
    assert.match(pi.notices[0].text, cause);
    await pi.command("/test-wait 3600");
    pi.model.summary = works;
    const next = await pi.prompt("Again.");
    assert.ok(next.tokens < 20_000);
    // The real summary takes the stopgap's place, and is made from all that the stopgap stood for.
    assert.match(pi.model.summaries[1].text, /Study this.*finding0/s);
    assert.match(next.text, /scripted task/);
    assert.doesNotMatch(next.text, /made without a model/);
  });
}

test("an overloaded summariser is retried as Pi's own is", async (t) => {
  const pi = await limited(t, 20_000);
  const replies = [{ status: 529 }, say("All of it.")];
  pi.model.summary = () => replies.shift();
  assert.match((await pi.prompt("Study this.", findings(11))).text, /All of it\./);
  assert.deepEqual(pi.notices, []);
});

test("an abort over RPC stores no summary", async (t) => {
  const pi = await limited(t, 20_000);
  pi.model.summary = () => ({ hang: true });
  const run = pi.prompt("Study this.", reads(1), findings(11));
  await until(() => pi.model.summaries.length);
  await Promise.all([pi.send({ type: "abort" }), run]);
  assert.deepEqual(await compactions(pi), []);
  assert.deepEqual(pi.notices, []);
});

test("the TUI shows a compaction, and Escape cancels it with nothing lost", async (t) => {
  const { pi, screen } = await openScreen(t, { files: { ...files, ...limitFile(30_000) } });
  const works = pi.model.summary;
  pi.model.summary = () => ({ hang: true });
  pi.model.replies.push(...reads(1), ...findings(20));
  await screen.enter("Study this.");
  await screen.shows(/Compacting the context/);
  await until(() => pi.model.summaries.length === 1);
  screen.press("Escape");
  await until(() => !/Compacting the context|Working/.test(screen.text()));

  // The same before a prompt, which then goes out with a stopgap summary.
  pi.model.replies = [say("Nothing was lost.")];
  await screen.enter("/max-context 25k");
  await screen.enter("/test-wait 3600");
  await screen.enter("Where were we?");
  await until(() => pi.model.summaries.length === 2);
  await screen.shows(/Compacting/);
  screen.press("Escape");
  await screen.shows(/Nothing was lost\./);
  assert.match(pi.model.last.text, /made without a model.*Study this.*Where were we\?/s);
  assert.ok(pi.model.last.tokens < 25_000);

  pi.model.summary = works;
  pi.model.replies = [say("Now it is short.")];
  await screen.enter("/test-wait 7200");
  await screen.enter("Once more.");
  await screen.shows(/Now it is short\./);
  assert.match(pi.model.summaries[2].text, /Study this.*finding0/s);
  assert.ok(pi.model.last.tokens < 25_000);
});

test("a limit reached on the final answer compacts before the next prompt, with no continue", async (t) => {
  const pi = await limited(t, 30_000);
  await pi.prompt("Study this.", findings(10), say(prose(12_000)));
  assert.deepEqual([pi.model.requests.length, pi.model.summaries.length], [11, 0]);
  const { text, tokens } = await pi.prompt("Thanks.");
  assert.doesNotMatch(text, CONTINUE);
  assert.ok(tokens < 30_000);
});

test("so it does with a history too short for Pi's own /compact", async (t) => {
  const pi = await limited(t, 12_000);
  await pi.prompt("Study this.", findings(4), say(prose(4000)));
  const { text, tokens } = await pi.prompt("Thanks.");
  assert.doesNotMatch(text, CONTINUE);
  assert.ok(tokens < 12_000, `${tokens}`);
  assert.deepEqual(
    pi.events.filter(({ errorMessage }) => errorMessage),
    [],
  );
});

test("a tool that ends the run, and a queued follow-up, get no continue either", async (t) => {
  const after = `export default (pi) => pi.registerTool({ name: "finish", label: "finish", description: "Ends the run.",
    parameters: { type: "object", properties: {} }, execute: async () => ({ content: [], terminate: true }) });`;
  const pi = await limited(t, 30_000, { after });
  await pi.prompt("Study this.", findings(10), call("finish", {}, { text: prose(12_000) }));
  const answerLate = async () => {
    await pi.send({ type: "follow_up", message: "One more thing." });
    return say(prose(10_000));
  };
  const { text } = await pi.prompt("Thanks.", findings(5), answerLate);
  assert.match(text, /One more thing\.$/);
  assert.equal((await compactions(pi)).length, 2);
  assert.ok(pi.model.requests.every((request) => !CONTINUE.test(request.text) && request.tokens <= 33_000));
});

test("room is made for a long prompt, in print mode too", async (t) => {
  const pi = await createPi(t, { files: limitFile(30_000) });
  pi.model.replies.push(...findings(12), say("First."), say("Second."));
  const { stdout } = await pi.run("-p", "Study this.", prose(12_000));
  assert.equal(stdout, "Second.\n");
  assert.ok(largest(pi.model.requests) <= 33_000, `${largest(pi.model.requests)}`);
});

test("15 seconds pass between two compactions", async (t) => {
  const pi = await limited(t, 20_000, { before: STILL_CLOCK });
  await pi.prompt("Study this.", findings(22));
  await pi.command("/test-wait 14");
  await pi.prompt("More.", idle(1));
  assert.equal(pi.model.summaries.length, 1);
  await pi.command("/test-wait 2");
  await pi.prompt("More.", idle(1));
  assert.equal(pi.model.summaries.length, 2);
});

test("three compactions that do not help pause it, until a new limit or a smaller context", async (t) => {
  const pi = await limited(t, 20_000, { settings: { compaction: { keepRecentTokens: 1000 } } });
  const works = pi.model.summary;
  const pauses = () => pi.notices.filter(({ text }) => /compaction is paused.* It starts/.test(text)).length;
  pi.model.summary = () => say(prose(23_000));
  await pi.prompt("Study this.", findings(16));
  assert.deepEqual([pi.model.summaries.length, pauses()], [3, 1]);
  await pi.command("/max-context 21k");
  await pi.prompt("More.", findings(6));
  assert.deepEqual([pi.model.summaries.length, pauses()], [6, 2]);
  pi.model.summary = works;
  await pi.send({ type: "compact" });
  const { tokens } = await pi.prompt("More.", findings(12));
  assert.ok(tokens < 21_000);
});

test("a summary lists only as many files as leave room to work", async (t) => {
  const paths = Array.from({ length: 400 }, (_, n) => `packages/service-${n}/src/handlers/request-handler-${n}.ts`);
  const pi = await limited(t, 12_000, { files: Object.fromEntries(paths.map((path) => [path, "x"])) });
  const steps = findings(20, 500).map((step, n) => ({
    ...step,
    calls: paths.slice(20 * n, 20 * n + 20).flatMap((path) => read(path).calls),
  }));
  await pi.prompt("Study this.", steps);
  assert.ok((await compactions(pi)).at(-1).summary.length < 4000);
  assert.ok(largest(pi.model.requests) <= 13_200, `${largest(pi.model.requests)}`);
});

const KEPT_FROM = {
  "a record of ours": { type: "custom", customType: "pcn", data: { v: 1, cause: "arrival", decisions: [] } },
  "a change of thinking level": { type: "thinking_level_change", thinkingLevel: "medium" },
  "a !! command": {
    type: "message",
    message: { role: "bashExecution", command: "ls", output: "", excludeFromContext: true, timestamp: 1 },
  },
};
for (const [name, entry] of Object.entries(KEPT_FROM)) {
  test(`stubs outlive a compaction that keeps everything from ${name} on`, async (t) => {
    const pi = await startPi(t, { models: [LOCAL], files });
    await pi.prompt("First.");
    const before = await sweepAfter(pi, reads(3));
    await resumeWithEntries(pi, (entries) => {
      const { timestamp } = entries.at(-1);
      const at = entries.findIndex(({ message }) => message?.role === "assistant") + 1;
      const compaction = {
        type: "compaction",
        id: "c",
        timestamp,
        summary: "Hello.",
        firstKeptEntryId: "k",
        tokensBefore: 1,
      };
      return [...entries.toSpliced(at, 0, { ...entry, id: "k", timestamp }), compaction];
    });
    const after = await pi.prompt("More.");
    assert.match(after.results[0], STUB);
    assert.deepEqual(after.results, before.results);
  });
}

const native = (rest = "") => `nativeCompactionIntegration:\n  enabled: true\n${rest}`;
const keepLittle = { compaction: { keepRecentTokens: 200 } };

test("a native summary keeps the user's words, files, open errors, the last answer and refs, in 16 KB", async (t) => {
  const pi = await startPi(t, { files, config: native("  maxContextSize: 1000\n"), settings: keepLittle });
  const fixed = [bash("test -f out.ts"), write("out.ts", "export {};"), bash("test -f out.ts")];
  await pi.prompt("Port the rules. Never touch billing.", reads(2), fixed, bash("echo 'error: no linker'; exit 1"));
  await pi.prompt(prose(30_000));
  await pi.prompt("Use tabs, 日本語も.", say("The linker is missing."));
  await pi.prompt(prose(300));
  const { summary } = await pi.send({ type: "compact" });
  assert.deepEqual(pi.model.summaries, []);
  assert.match(summary, /Never touch billing\..*all of it is in u2.*Use tabs, 日本語も\./s);
  assert.match(summary, /Files changed\ns4 out\.ts.*Files read\nr1 src\/part0\.ts\nr2 src\/part1\.ts/s);
  assert.match(summary, /Unresolved errors\nr6 [^\n]*error: no linker\n\n## The last answer\ns\d+: The linker is/);
  assert.ok(Buffer.byteLength(summary) <= 16_384);
  await pi.restart();
  assert.equal(bodyOf((await recalled(pi, { ref: "r2" }))[0]), files["src/part1.ts"]);
  await pi.prompt(prose(300));
  assert.match((await pi.send({ type: "compact" })).summary, /Never touch billing\..*out\.ts.*no linker/s);
});

test("the model writes the summary below maxContextSize, with instructions, and when not enabled", async (t) => {
  const pi = await startPi(t, { settings: keepLittle });
  const forms = [[native()], [native("  maxContextSize: 0\n"), "Focus on tests."], ["nativeCompactionIntegration:\n"]];
  for (const [config, customInstructions] of forms) {
    writeFiles(pi.home, { ".pi-ninja/config.yaml": config });
    await pi.prompt("Study this.");
    await pi.prompt(prose(300));
    assert.match((await pi.send({ type: "compact", customInstructions })).summary, /scripted task/);
  }
});

test("a limit is held by native summaries, with no model call", async (t) => {
  const pi = await limited(t, 20_000, { config: native("  maxContextSize: 10000\n") });
  const { text } = await pi.prompt("Study this, carefully.", reads(2), findings(25));
  assert.ok((await compactions(pi)).length >= 2);
  assert.deepEqual(pi.model.summaries, []);
  assert.match(text, /Study this, carefully\./);
  assert.ok(largest(pi.model.requests) <= 22_000);
});

test("fallbackOnFailure lets Pi summarise what we cannot, or cancels", async (t) => {
  const after = `export default (pi) => pi.registerCommand("job", { handler: async () =>
    pi.sendMessage({ customType: "job", content: "A job with no prompt.", display: true }, { triggerTurn: true }) });`;
  const config = native("  maxContextSize: 0\n  fallbackOnFailure: false\n");
  const pi = await startPi(t, { after, config, settings: keepLittle });
  await pi.prompt("/job", findings(4));
  await assert.rejects(pi.send({ type: "compact" }), /cancelled/);
  assert.match(pi.notices[0].text, /fallbackOnFailure is off/);
  writeFiles(pi.home, { ".pi-ninja/config.yaml": native("  maxContextSize: 0\n") });
  await pi.command("/test-reload");
  assert.match((await pi.send({ type: "compact" })).summary, /scripted task/);
});
