// Promise 3: every request stays valid, whatever happens to the session.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, CLAUDE, GPT, idle, LOCAL, read, say } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import {
  assertExtends,
  assertPaired,
  bodyOf,
  compactions,
  isSwept,
  LOG,
  largest,
  NOTE,
  prose,
  reads,
  recalled,
  resumeWithEntries,
  SLOW_CLOCK,
  STUB,
  sweepAfter,
  until,
  write,
} from "./support/session.mjs";

const files = project(6);
const parallel = (...steps) => ({ calls: steps.flat().flatMap(({ calls }) => calls) });
const notes = (name) => write(name, prose(1500, name));

for (const model of [CLAUDE, GPT]) {
  test(`on ${model.id} calls and results stay paired in a history with gaps`, async (t) => {
    const pi = await startPi(t, { models: [model], files });
    const steps = [0, 2, 4].map((from) => parallel(notes(`n${from}.md`), reads(2, from)));
    await pi.prompt("Work.", steps, notes("aborted.md"), parallel(reads(2)));
    await resumeWithEntries(pi, (entries) =>
      entries.flatMap((entry) => {
        const { id, timestamp, message } = entry;
        const aside = { type: "custom_message", id: `${id}a`, timestamp, customType: "x", content: "An aside." };
        if (["call_1", "call_11"].includes(message?.toolCallId)) return [aside, entry];
        if (["call_4", "call_9"].includes(message?.toolCallId)) return [];
        if (message?.content?.[0]?.id === "call_9") message.stopReason = "aborted";
        return entry;
      }),
    );
    const { text } = await sweepAfter(pi);
    assert.match(text, /^\[pcn (log|record)/m);
    assert.equal(text.split("An aside.").length, 3);
    assertPaired(pi.model.requests);
    assert.deepEqual(
      pi.notices.filter(({ level }) => level !== "info"),
      [],
    );
  });
}

const IDS = { "the same id": () => "call_0", "an empty id": () => "", "ids that start over": (n) => `call_${n % 3}` };
for (const [name, callId] of Object.entries(IDS)) {
  test(`with ${name} for every call, fresh results are untouched and refs are distinct`, async (t) => {
    const pi = await startPi(t, { models: [{ ...LOCAL, api: CLAUDE.api }], files });
    pi.model.callId = callId;
    const { results } = await sweepAfter(pi, reads(2), parallel(reads(2, 2)));
    assert.deepEqual(
      results.slice(0, 4).map((text) => STUB.exec(text)?.[0]),
      [1, 2, 3, 4].map((n) => `[pcn r${n}`),
    );
    assert.deepEqual((await pi.prompt("More.", reads(2, 4))).results.slice(-2), Object.values(files).slice(4));
    for (const n of [0, 1, 2, 3])
      assert.equal(bodyOf((await recalled(pi, { ref: `r${n + 1}` }))[0]), files[`src/part${n}.ts`]);
  });
}

test("with no limit, sweeps act during one prompt of 150 calls", async (t) => {
  const pi = await startPi(t, { models: [LOCAL], files: project(150, 10) });
  const { results } = await pi.prompt("Read it all.", reads(150));
  assert.ok(results.filter((text) => /the body of part\d+ 7/.test(text)).length < 75);
  assert.ok(pi.model.rewrites().length < 20);
});

for (const model of [CLAUDE, GPT, LOCAL]) {
  test(`on ${model.id} the view is the same after resume, reload, clone, fork and /tree`, async (t) => {
    const pi = await startPi(t, { models: [model], files });
    const thinks = (step) => ({ ...step, thinking: "Let me see." });
    await pi.prompt("Read.", reads(1, 5));
    const swept = await sweepAfter(pi, [...reads(3), notes("a.md"), bash("seq 2000")].map(thinks));
    assert.ok(isSwept(swept));
    const prompts = async () => (await pi.send({ type: "get_fork_messages" })).messages.map(({ entryId }) => entryId);
    const changes = [
      () => pi.restart(),
      () => pi.command("/test-reload"),
      () => pi.send({ type: "clone" }),
      async () => pi.send({ type: "fork", entryId: (await prompts()).at(-1) }),
      async () => pi.command(`/test-tree ${(await prompts()).at(-1)}`),
    ];
    for (const change of changes) {
      await change();
      assertExtends(await pi.prompt("Again."), swept);
    }

    const [leaf, last] = [(await pi.entries()).at(-1).id, pi.model.last];
    await pi.command(`/test-tree ${(await prompts())[1]}`);
    assert.deepEqual((await pi.prompt("Another way.")).results, [files["src/part5.ts"]]);
    assert.match((await recalled(pi, { pattern: "part0Rule" }))[0], /^No match/);
    await pi.command(`/test-tree ${leaf}`);
    assertExtends(await pi.prompt("Back."), last);
  });
}

test("a branch summary keeps the branch's files, and none of its refs", async (t) => {
  const pi = await startPi(t, { files });
  await pi.prompt("First.", reads(1), notes("kept.md"));
  await sweepAfter(pi, notes("tried.md"), reads(1, 1));
  const [, { entryId }] = (await pi.send({ type: "get_fork_messages" })).messages;
  await pi.command(`/test-tree ${entryId} summarize`);
  assert.match(pi.model.summaries[0].text, /tried\.md/);
  assert.doesNotMatch(pi.model.summaries[0].text, /\[pcn/);
  const { text } = await sweepAfter(pi);
  assert.match(text, /scripted task.*<modified-files>\ntried\.md/s);
  assert.match((await recalled(pi, { pattern: "scripted task" }))[0], /^u2, summary/);
});

const WINDOW = 60_000;
/** A session whose raw history is three times the window. */
async function outgrown(t, options) {
  const models = [{ ...GPT, contextWindow: WINDOW, maxTokens: 8000 }];
  const pi = await startPi(t, { models, files: project(24, 80), ...options });
  pi.model.refusesOverflow = true;
  await pi.prompt("Read it all.", reads(24), idle(20));
  await pi.command("/pcn sweep");
  assert.ok((await pi.prompt("Go on.")).tokens < WINDOW / 2);
  return pi;
}
const refused = ({ model }) => [...model.requests, ...model.summaries].filter((request) => request.refused).length;

test("a history of three windows outlasts a retried 529, an aborted reply and /pcn disable", async (t) => {
  const pi = await outgrown(t);
  await pi.prompt("Retry.", { status: 529 }, idle(1));
  const seen = pi.model.requests.length;
  const run = pi.prompt("Abort.", { hang: true });
  await until(() => pi.model.requests.length > seen);
  await Promise.all([pi.send({ type: "abort" }), run]);
  const before = await pi.prompt("Go on.");
  assert.match(await pi.command("/pcn disable"), /already out stays out/);
  await pi.prompt("Retry.", { status: 529 }, idle(1));
  await pi.restart();
  assertExtends(await pi.prompt("Go on."), before);
  assert.equal(bodyOf((await recalled(pi, { ref: "r1" }))[0]), project(1, 80)["src/part0.ts"]);
  assert.deepEqual([refused(pi), pi.model.summaries.length], [0, 0]);
});

test("/compact gives the summariser the view, and refs survive it", async (t) => {
  const pi = await outgrown(t);
  await pi.send({ type: "compact" });
  assert.match(pi.model.summaries[0].text, /\[pcn .*\br1\b/s);
  const { text, tokens } = await pi.prompt("Go on.");
  assert.match(text, /r\d+ read src\/part\d+\.ts/);
  assert.ok(tokens < WINDOW / 2);
  assert.equal(refused(pi), 0);
});

test("after /compact the model is told the names that it worked with, and their ref leads to the source", async (t) => {
  const pi = await startPi(t, { files: project(2, 10), settings: { compaction: { keepRecentTokens: 10 } } });
  await pi.prompt("Look.", reads(2), bash("echo part1Rule7"), idle(2));
  await pi.prompt("Thanks.", say(prose(100)));
  await pi.send({ type: "compact" });
  const { text } = await pi.prompt("Go on.");
  const [, ref] = /(r\d+) read src\/part1\.ts: part1Rule7\b/.exec(text);
  assert.doesNotMatch(text, /part1Rule6/);
  assert.equal(bodyOf((await recalled(pi, { ref }))[0]), project(2, 10)["src/part1.ts"]);
});

test("a summariser gets a folded step as the model's own, and never as the user's words", async (t) => {
  const pi = await startPi(t, { settings: { compaction: { keepRecentTokens: 100 } } });
  await sweepAfter(pi, notes("a.md"));
  await pi.send({ type: "compact" });
  assert.match(pi.model.summaries[0].text, /\[Assistant\]: s1 write a\.md/);
  assert.deepEqual(pi.model.summaries[0].text.match(/^\[User\].*/gm), ["[User]: Do the work."]);
});

const WORK = {
  reads: () => reads(24),
  writes: () => Array.from({ length: 60 }, (_, n) => write(`n${n}.md`, prose(3000, `note${n}`))),
};
for (const [name, work] of Object.entries(WORK)) {
  test(`after three windows of ${name}, the session carries on with the package removed`, async (t) => {
    const models = [{ ...GPT, contextWindow: WINDOW }];
    const pi = await startPi(t, { models, files: project(24, 80), before: SLOW_CLOCK });
    pi.model.refusesOverflow = true;
    await pi.prompt("Work.", work());
    assert.equal(refused(pi), 0);
    pi.options.bare = true;
    await pi.restart();
    await pi.prompt("Go on.", say("Still here."));
    assert.equal((await pi.send({ type: "get_last_assistant_text" })).text, "Still here.");
    assert.ok(largest(pi.model.summaries) < WINDOW);
  });
}

for (const model of [CLAUDE, GPT]) {
  test(`on ${model.id} the reply after a forced sweep keeps its output allowance`, async (t) => {
    const options = { models: [{ ...model, contextWindow: WINDOW, maxTokens: 8000 }], files: project(16, 100) };
    const settings = { compaction: { enabled: model === CLAUDE, reserveTokens: 2000 } };
    const pi = await startPi(t, { ...options, settings });
    await pi.prompt("Read it all.", reads(16));
    const { requests } = pi.model;
    const forced = pi.model.rewrites().filter((at) => requests[at - 1].tokens > WINDOW - 12_000);
    assert.ok(forced.length > 0);
    for (const { body } of forced.map((at) => requests[at]))
      assert.equal(body.max_tokens ?? body.max_completion_tokens, 8000);
    assert.deepEqual(await compactions(pi), []);
  });
}

test("a strict model gets logs too, and the whole call where another model gets a note", async (t) => {
  const strict = [{ ...LOCAL, id: "mistral-large-latest" }, LOCAL, { ...LOCAL, id: "openai/gpt-oss-120b" }];
  const pi = await startPi(t, { models: [GPT, ...strict], files });
  await pi.prompt("Write.", notes("alone.md"));
  const folded = await sweepAfter(pi, notes("a.md"), parallel(notes("b.md"), read("src/part0.ts")), reads(1, 1));
  assert.match(folded.text, NOTE);
  assert.match(folded.text, LOG);
  for (const { id } of strict) {
    await pi.send({ type: "set_model", provider: "mock", modelId: id });
    const { body, text } = await pi.prompt("Go on.");
    assert.doesNotMatch(body.messages.map(({ role }) => role).join(" "), /(tool|user) user/);
    assert.match(text, /The alone\.md has.*\[pcn log.*\ns3 write a\.md.*\ns4 write b\.md/s);
    assert.doesNotMatch(text, /\[pcn record|The [ab]\.md has/);
  }
  await pi.send({ type: "set_model", provider: "mock", modelId: GPT.id });
  assertExtends(await pi.prompt("Go on."), folded);
  assertPaired(pi.model.requests);
});
