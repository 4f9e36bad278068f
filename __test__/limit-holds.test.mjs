// No request exceeds the limit by more than a tenth, unless the user's own prompt does, and then they are told.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CLAUDE, GPT, LOCAL, read, say } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { lines, PIXEL, project } from "./support/samples.mjs";
import {
  assertNear,
  assertPaired,
  compactions,
  findings,
  largest,
  limitFile,
  prose,
  reads,
  recalled,
  SLOW_CLOCK,
  STILL_CLOCK,
} from "./support/session.mjs";

const LIMIT = 20_000;
const limited = (t, options, limit = LIMIT) =>
  startPi(t, { before: STILL_CLOCK, ...options, files: { ...options?.files, ...limitFile(limit) } });

function assertHeld({ model: { requests } }, limit = LIMIT) {
  assert.ok(largest(requests) <= 1.1 * limit, `requests of ${requests.map(({ tokens }) => tokens)}`);
  assertPaired(requests);
}

test("it holds over three large ! commands, whose output can be recalled", async (t) => {
  const pi = await limited(t, { files: project(3, 120) });
  await pi.prompt("Hello.");
  for (const n of [0, 1, 2]) await pi.send({ type: "bash", command: `cat src/part${n}.ts` });
  assert.match((await pi.prompt("What do you make of these?")).text, /What do you make of these\?/);
  for (const n of [0, 1, 2])
    assert.match(
      (await recalled(pi, { pattern: `body of part${n} 119` }))[0],
      new RegExp(`^u${n + 2}\\b.*body of part${n} 119`, "s"),
    );
  assertHeld(pi);
});

test("it holds over ! commands before the first prompt", async (t) => {
  const pi = await limited(t, { files: project(3, 120) });
  for (const n of [0, 1, 2]) await pi.send({ type: "bash", command: `cat src/part${n}.ts` });
  await pi.prompt("What do you make of these?");
  assertHeld(pi);
});

test("it holds over Amharic text", async (t) => {
  const text = (topic) => lines(300, (n) => `${topic} ${n}፦ የዚህ ሰነድ መጠን ከገደቡ በላይ ስለሆነ በገጽ ተከፍሎ ይነበባል።`);
  const pi = await limited(t, { files: { a: text("ሀ"), b: text("ለ"), c: text("ሐ") } });
  await pi.prompt(
    "Read.",
    ["a", "b", "c"].map((name) => read(name)),
  );
  assertHeld(pi);
});

test("it holds over prompts of 3.6k tokens in a row", async (t) => {
  const pi = await limited(t);
  for (let n = 0; n < 16; n++)
    assert.ok((await pi.prompt(prose(3600, `topic${n}`))).text.endsWith(prose(3600, `topic${n}`)));
  assertHeld(pi);
});

test("it holds between two compactions that come too close, and what gave way can be recalled", async (t) => {
  const pi = await limited(t);
  const { text } = await pi.prompt("Study this, carefully.", findings(30));
  assertHeld(pi);
  assert.equal(pi.model.summaries.length, 1);
  assert.match(text, /finding29/);
  assert.match((await recalled(pi, { pattern: "finding14 has one more thing to note, number 99" }))[0], /^s15\b/);
});

test("it holds when the clock is set back an hour, and summaries go on", async (t) => {
  const pi = await limited(t, { before: SLOW_CLOCK });
  await pi.prompt("Study this.", findings(11));
  await pi.command("/test-wait -3600");
  await pi.prompt("More.", findings(11));
  assertHeld(pi);
  assert.ok(pi.model.summaries.length >= 2);
});

test("it holds when the summariser keeps failing", async (t) => {
  const pi = await limited(t, { before: SLOW_CLOCK });
  pi.model.summary = () => ({ status: 400, text: "Bad key" });
  assert.match((await pi.prompt("Study this, carefully.", findings(25))).text, /Study this, carefully\./);
  assertHeld(pi);
});

test("it holds after images that a text-only model never gets", async (t) => {
  const models = [{ ...GPT, input: ["text"] }];
  const pi = await limited(t, { models, files: { ...project(8, 130), "dot.png": PIXEL } }, 30_000);
  const many = { calls: reads(6).flatMap(({ calls }) => calls) };
  await pi.prompt("Look.", read("dot.png"), read("./dot.png"), many, reads(2, 6));
  assertHeld(pi, 30_000);
});

test("only the user's own prompt may break it: it is sent whole, and they are told", async (t) => {
  const pi = await limited(t);
  await pi.prompt("Hello.");
  assert.ok((await pi.prompt(prose(30_000))).text.endsWith(prose(30_000)));
  assert.equal(
    pi.notices.filter(({ text }) => /prompt.*limit|limit.*prompt/s.test(text)).length,
    1,
    JSON.stringify(pi.notices),
  );
  assert.ok((await pi.prompt("Thanks.")).tokens <= 1.1 * LIMIT);
});

test("results that another extension shortens count at their edited size", async (t) => {
  const after = `export default (pi) => { pi.on("turn_end", ({ entries, toolResultEntryIds }) => ({ entries: [...entries,
    ...toolResultEntryIds.map((targetId) => ({ type: "context_edit", targetId, replacement: { content: [{ type: "text", text: "Shortened." }] } }))] })); };`;
  const pi = await limited(t, { before: SLOW_CLOCK, after, files: project(12, 60) }, 30_000);
  const { tokens } = await pi.prompt("Read.", reads(12));
  assertNear(1000 * /ctx ([\d.]+)k\/30k/.exec(pi.footer)[1], tokens, 0.2, "the footer");
  assert.deepEqual([await compactions(pi), pi.model.rewrites()], [[], []]);
});

test("a share of the window follows the model, also after a restart", async (t) => {
  const models = [
    { ...GPT, contextWindow: 100_000 },
    { ...LOCAL, contextWindow: 50_000 },
  ];
  const pi = await startPi(t, { models, before: SLOW_CLOCK, files: project(12, 80) });
  assert.match(await pi.command("/max-context 40%"), /^Limit: .*40k/);
  await pi.prompt("Read.", reads(8));
  assertHeld(pi, 40_000);
  await pi.restart();
  await pi.send({ type: "set_model", provider: "mock", modelId: LOCAL.id });
  pi.model.requests.length = 0;
  await pi.prompt("Read on.", reads(4, 8));
  assertHeld(pi, 20_000);
  assert.match(pi.footer, /\/20k/);
  for (const typed of ["101%", "-5%", "1%", "x%", "%"])
    assert.doesNotMatch(await pi.command(`/max-context ${typed}`), /^(No l|L)imit/, typed);
  assert.match(await pi.command("/max-context"), /^Limit: .*40%/);
});

const CHEAP = { ...GPT, id: "cheap-mini" };
const summarising = (t, model, options) =>
  limited(t, {
    before: SLOW_CLOCK,
    models: [CLAUDE, CHEAP],
    config: `compaction: {model: ${model}}`,
    settings: { compaction: { keepRecentTokens: 200 } },
    ...options,
  });
const summarisers = (pi) => [...new Set(pi.model.summaries.splice(0).map(({ body }) => body.model))];

test("compaction.model writes the summaries at the limit and for /compact, and nothing else", async (t) => {
  const pi = await summarising(t, "mock/cheap-mini");
  assert.match((await pi.prompt("Study this.", findings(11))).text, /scripted task/);
  assert.deepEqual(summarisers(pi), [CHEAP.id]);
  await pi.prompt(prose(300));
  await pi.send({ type: "compact", customInstructions: "Mind the tests." });
  assert.match(pi.model.summaries[0].text, /Mind the tests\./);
  assert.deepEqual(summarisers(pi), [CHEAP.id]);
  assert.ok(pi.model.requests.every(({ body }) => body.model === CLAUDE.id));
  assert.deepEqual(pi.notices, []);
});

const UNUSABLE = {
  "is refused by its provider": ["mock/cheap-mini"],
  "is not known": ["mock/no-such-model"],
  "has too small a window": ["mock/cheap-mini", { ...CHEAP, contextWindow: 4000, maxTokens: 1000 }],
};
for (const [name, [model, cheap = CHEAP]] of Object.entries(UNUSABLE)) {
  test(`when compaction.model ${name}, the session's own model writes the summary, and the user is told`, async (t) => {
    const pi = await summarising(t, model, { models: [CLAUDE, cheap] });
    pi.model.refusesOverflow = true;
    pi.model.summary = ({ body }) =>
      body.model === CLAUDE.id ? say("By the session's own.") : { status: 400, text: "Bad key" };
    assert.match((await pi.prompt("Study this.", findings(11))).text, /By the session's own\./);
    await pi.prompt(prose(300));
    assert.match((await pi.send({ type: "compact" })).summary, /By the session's own\./);
    assertHeld(pi);
    assert.match(await pi.command("/pcn status"), /^Pruning +on$/m);
    assert.ok(
      pi.notices.some(({ text }) => text.includes(model.split("/")[1])),
      JSON.stringify(pi.notices),
    );
  });
}
