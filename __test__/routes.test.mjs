// The planner plans for the model that answers, and believes reported usage over the catalogue.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, CLAUDE, GPT, idle, LOCAL, read, UNCACHED } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import {
  assertExtends,
  assertNear,
  findings,
  isSwept,
  prose,
  reads,
  SLOW_CLOCK,
  sweepAfter,
  sweeps,
  write,
} from "./support/session.mjs";
import { advance } from "./support/stubs.mjs";
import { startThinker } from "./support/thinker.mjs";

const files = project(30);
const refused = ({ model }) => [...model.requests, ...model.summaries].filter((request) => request.refused).length;

const ALIASES = [
  { id: "~anthropic/claude-opus-latest", api: "anthropic-messages" },
  { id: "~openai/gpt-latest", api: "openai-responses" },
  { id: "our-company-gateway", api: "anthropic-messages" },
  {
    id: "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/a1b2c3",
    name: "Claude Opus",
    api: "bedrock-converse-stream",
  },
];
for (const alias of ALIASES) {
  test(`${alias.id} is taken to bind its thinking`, async (t) => {
    const pi = await startThinker(t, { ...alias, bound: true }, { files });
    pi.model.allowsSweeps = true;
    const { raw } = await sweepAfter(pi, reads(2));
    assert.doesNotMatch(raw, /the body of part1 7/);
    assert.deepEqual(pi.model.faults, []);
  });
}

/** A long prompt, and two old reads after it that are worth removing only where rewriting is free. */
const HALF_HOLDS = "backgroundIndexing: {minRangeTurns: 3}";

/** Two old reads with much after them, so that only a cold cache makes it pay to remove them. */
async function withStaleReads(pi) {
  await pi.prompt("Read.", reads(2));
  return pi.prompt(
    lines(2000, (n) => `Requirement ${n}.`),
    idle(12),
  );
}

const ROUTER = (id) => `export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
  contextWindow: 200000, maxTokens: 8000, route: (_, ctx) => ({ model: ctx.modelRegistry.find("mock", "${id}"), thinkingLevel: "off" }) });`;
const ROUTED = ["--provider", "router", "--model", "auto"];

test("behind a router that declares 200k, requests fit the 64k model that answers", async (t) => {
  const models = [{ ...GPT, contextWindow: 64_000, maxTokens: 8000 }];
  const pi = await startPi(t, {
    models,
    files: project(30, 120),
    before: SLOW_CLOCK,
    after: ROUTER(GPT.id),
    args: ROUTED,
  });
  pi.model.refusesOverflow = true;
  await pi.prompt("Read it all.", reads(30));
  assert.equal((await pi.send({ type: "get_state" })).model.id, "auto");
  assert.deepEqual([refused(pi), pi.model.requests.length], [0, 31]);
  assert.match(await pi.command("/pcn doctor"), /gpt-5-chat/);
});

test("behind a router, a reload or a restart does not make a warm cache look cold", async (t) => {
  const pi = await startPi(t, { models: [CLAUDE], files, after: ROUTER(CLAUDE.id), args: ROUTED });
  await withStaleReads(pi);
  for (const change of [() => pi.command("/test-reload"), () => pi.restart()]) {
    await change();
    await pi.prompt("Go on.");
  }
  assert.deepEqual(await sweeps(pi), []);
});

const PAUSES = {
  "400 seconds on a Claude with long retention and no stated lifetime": [CLAUDE, 400, { PI_CACHE_RETENTION: "long" }],
  "62 minutes on DeepSeek": [
    { ...GPT, id: "deepseek-v4-pro", cost: { input: 1.5, output: 3, cacheRead: 0.04, cacheWrite: 0 } },
    3720,
  ],
};
for (const [name, [model, seconds, env]] of Object.entries(PAUSES)) {
  test(`after ${name}, the cache is left warm`, async (t) => {
    const pi = await startPi(t, { models: [model], files, env });
    await withStaleReads(pi);
    await pi.command(`/test-wait ${seconds}`);
    await pi.prompt("Back again.");
    assert.deepEqual(await sweeps(pi), []);
  });
}

test("a cache that outlives the catalogue's lifetime is believed the next time, also after a restart", async (t) => {
  const pi = await startPi(t, { models: [{ ...CLAUDE, promptCache: { short: 300 } }], files });
  await pi.prompt(prose(8000));
  await pi.command("/test-wait 1200");
  assert.ok((await pi.prompt("Back.")).cached > 8000);
  await pi.restart();
  await pi.command("/test-wait 1200");
  await withStaleReads(pi);
  await pi.command("/test-wait 900");
  await pi.prompt("Back again.");
  assert.deepEqual(await sweeps(pi), []);
});

for (const model of [UNCACHED, GPT]) {
  test(`when ${model.id} reports no cached tokens, what is out of use goes at once, also after a restart`, async (t) => {
    const pi = await startPi(t, { models: [model], files, config: HALF_HOLDS });
    pi.model.caches = false;
    await pi.prompt(prose(3000), idle(6), reads(2));
    await pi.restart();
    assert.ok(!(await pi.prompt(prose(8000), advance(9))).text.includes("the body of part0 7"));
    assert.match(await pi.command("/pcn doctor"), /Observed: .*there is no cache/);
  });
}

test("where the provider reports a cache, or costs nothing and may cache in silence, the same reads stay", async (t) => {
  for (const [model, caches] of [
    [GPT, true],
    [LOCAL, false],
  ]) {
    const pi = await startPi(t, { models: [model], files, config: HALF_HOLDS });
    pi.model.caches = caches;
    await pi.prompt("Read.", idle(6), reads(2));
    await pi.prompt(prose(8000), advance(9));
    assert.deepEqual(pi.model.rewrites(), [], model.id);
    assert.match(
      await pi.command("/pcn doctor"),
      caches ? /Observed: .*there is a cache, and 0%/ : /Observed: .*rewrites are avoided/,
    );
  }
});

/** A server whose first token takes a millisecond for each 4 bytes that it reads: all of them, or only the new ones. */
const PREFILL = (caches) => `export default (pi) => {
  let [ahead, bytes, last] = [0, 0, 0];
  performance.now = () => ahead;
  pi.on("before_provider_request", ({ payload }) => { [last, bytes] = [bytes, JSON.stringify(payload).length]; });
  pi.on("after_provider_response", () => { ahead += 200 + Math.abs(bytes - (${caches} ? last : 0)) / 4; });
};`;

for (const caches of [true, false]) {
  test(`a free server that ${caches ? "caches in silence" : "has no cache"} is known by the time to its first token`, async (t) => {
    const pi = await startPi(t, { models: [LOCAL], files, config: HALF_HOLDS, before: PREFILL(caches) });
    pi.model.caches = false;
    await pi.prompt(prose(8000), findings(8, 1500));
    const { text } = await pi.prompt("Read.", reads(2), advance(9));
    assert.equal(text.includes("the body of part0 7"), caches);
    assert.match(await pi.command("/pcn doctor"), caches ? /rewrites are avoided/ : /there is no cache/);
  });
}

test("the doctor tells what is assumed from what is observed, and counts misses that have no reason", async (t) => {
  const pi = await startPi(t, { models: [CLAUDE] });
  const before = await pi.command("/pcn doctor");
  assert.match(before, /mock\/claude-opus-5-5 .*Assumed: .*binds thinking.*for 5 min; a rewrite costs 25 cache reads/);
  assert.match(before, /Observed: nothing yet/);
  const sometimesForgets = (step, n) => () => {
    if (n % 4 === 3) pi.model.forget();
    return step;
  };
  await pi.prompt(prose(8000), idle(39).map(sometimesForgets));
  const observed = async () => /Observed: .*/.exec(await pi.command("/pcn doctor"))[0];
  const live = await observed();
  assertNear(Number(/in 40 calls, there is a cache, and (\d+)% of it is missed/.exec(live)[1]), 25, 0.3, live);
  await pi.restart();
  assert.equal(await observed(), live);
});

test("a cache that was gone after a pause is taken for cold after the next one as long", async (t) => {
  const pi = await startPi(t, { models: [{ ...GPT, id: "glm-5.2" }], files });
  await pi.prompt(prose(20_000), idle(2));
  await pi.command("/test-wait 600");
  pi.model.forget();
  await withStaleReads(pi);
  assert.match(await pi.command("/pcn doctor"), /the cache was gone after 10 min/);
  await pi.command("/test-wait 400");
  await pi.prompt("Still there?");
  assert.deepEqual(await sweeps(pi), []);
  await pi.command("/test-wait 700");
  await pi.prompt("Back again.");
  assert.deepEqual(
    (await sweeps(pi)).map(({ data }) => data.cause),
    ["coldCache"],
  );
});

test("a session from before the install is swept under a new limit, with no summary", async (t) => {
  const pi = await startPi(t, { bare: true, files: project(24, 60) });
  await pi.prompt("Read it all.", reads(24), idle(8));
  assert.ok(pi.model.last.tokens > 110_000);
  pi.options.bare = false;
  await pi.restart();
  assert.match(await pi.command("/pcn status"), /^Pruning +on$/m);
  assert.match(await pi.command("/pcn sweep"), /^Swept/);
  await pi.command("/max-context 100k");
  const request = await pi.prompt("Go on.");
  assert.ok(isSwept(request) && request.tokens < 100_000);
  assert.deepEqual(pi.model.summaries, []);
});

test("a view of folds made on Claude fits a local model of 32k", async (t) => {
  const pi = await startPi(t, { models: [CLAUDE, { ...LOCAL, contextWindow: 32_000, maxTokens: 4000 }] });
  pi.model.refusesOverflow = true;
  // Steps with none beside them to carry a log, and a run that has one.
  for (let n = 0; n < 12; n++) await pi.prompt(`Write part ${n}.`, write(`alone${n}.md`, prose(3000)));
  const folded = await sweepAfter(
    pi,
    Array.from({ length: 12 }, (_, n) => write(`n${n}.md`, prose(3000))),
  );
  assert.ok(folded.tokens < 8000, `${folded.tokens}`);
  await pi.send({ type: "set_model", provider: "mock", modelId: LOCAL.id });
  assert.equal((await pi.prompt("Go on.")).body.model, LOCAL.id);
  assert.equal(refused(pi), 0);
});

test("range pruning that is switched on in mid-session acts at once, as it would after a restart", async (t) => {
  const pi = await startPi(t, { config: "backgroundIndexing: {enabled: false}" });
  await pi.prompt(
    "Write.",
    Array.from({ length: 20 }, (_, n) => write(`n${n}.md`, prose(2000))),
    idle(20),
  );
  assert.deepEqual(pi.model.rewrites(), []);
  writeFiles(pi.home, { ".pi-ninja/config.yaml": "" });
  assert.match(await pi.command("/pcn sweep"), /^Swept/);
  const live = await pi.prompt("Go on.");
  assert.ok(live.tokens < 10_000, `${live.tokens}`);
  await pi.restart();
  assertExtends(await pi.prompt("Go on."), live);
});

for (const [keys, stays] of Object.entries({
  "enabled: false": true,
  "maxTurnsAgo: 100": true,
  "maxTurnsAgo: 3": false,
})) {
  test(`with errorPurge's ${keys}, an error of 20 steps ago ${stays ? "stays" : "goes"}`, async (t) => {
    const pi = await startPi(t, { files, config: `strategies: {errorPurge: {${keys}}}` });
    const { text } = await sweepAfter(pi, bash("seq 1000 1200; exit 1"), read("src/part0.ts"));
    assert.equal(text.includes("\n1100\n1101\n"), stays);
    assert.doesNotMatch(text, /the body of part0 7/);
  });
}
