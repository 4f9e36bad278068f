// Providers' usage reports through Pi's real parsers: /pcn status and the map must say what was really sent and paid.
import assert from "node:assert/strict";
import { test } from "node:test";
import { report } from "./support/dashboard.mjs";
import { Meter } from "./support/meter.mjs";
import { idle, read } from "./support/model.mjs";
import { PIXEL, project } from "./support/samples.mjs";
import { assertNear, reads, until } from "./support/session.mjs";
import { PROVIDERS, startThinker } from "./support/thinker.mjs";

const files = { ...project(12, 60), "dot.png": PIXEL };
const APIS = [
  "anthropic",
  "bedrock",
  "responses",
  "codex",
  "azure",
  "glm",
  "gemini",
  "vertex",
  "interactions",
  "mistral",
];
/** Pi's parsers for the others read no count of reasoning tokens. */
const reportsReasoning = (name) => !["bedrock", "mistral"].includes(name);

async function startMetered(t, provider, counting, options) {
  const pi = await startThinker(t, provider, { files, config: "dashboard: {enabled: false}", ...options });
  pi.meter = new Meter(provider, counting);
  Object.assign(pi.model, { allowsSweeps: true, meter: (request, reply) => pi.meter.count(request, reply) });
  return pi;
}

async function snapshotOf(pi) {
  const { snapshot } = await report(pi);
  assert.equal(
    snapshot.map.slices.reduce((sum, { tokens }) => sum + tokens, 0),
    snapshot.map.total,
  );
  return snapshot;
}

/** The map's estimate, and then the real size of the next request. */
async function forecast(pi) {
  const { map } = await snapshotOf(pi);
  assert.ok(map.estimated);
  return [map.total, (await pi.prompt("Go on.")).tokens];
}

const thinkingIn = ({ blocks }) =>
  blocks.reduce((sum, { kind, tokens }) => sum + (kind === "thinking" ? tokens : 0), 0);

for (const name of APIS) {
  const hidden = reportsReasoning(name) ? 300 : 0;
  test(`on ${name} with ${hidden} hidden reasoning tokens a step, the bill, the saving and the map are true`, async (t) => {
    const both = await Promise.all([false, true].map((bare) => startMetered(t, PROVIDERS[name], { hidden }, { bare })));
    const [pi, bare] = both;
    await pi.command("/pcn pin src/*");
    await Promise.all(both.map((one) => one.prompt("Review.", reads(8), idle(8))));
    await Promise.all(both.map((one) => one.prompt("And?")));
    const { map } = await snapshotOf(pi);
    assert.equal(map.estimated, false);
    assertNear(map.total, pi.model.last.tokens, 0.03, "the map's total");
    assertNear(map.thinking, thinkingIn(pi.model.last), 0.2, "thinking", hidden + 100);

    await pi.command("/pcn unpin src/*");
    assert.match(await pi.command("/pcn sweep"), /^Swept/);
    assertNear(...(await forecast(pi)), 0.1, "the size after a sweep");
    await bare.prompt("Go on.");
    await Promise.all(both.map((one) => one.prompt("Check.", idle(20))));
    const { bill } = await snapshotOf(pi);
    assertNear(bill.cost, pi.meter.dollars, 0.001, "the cost");
    assertNear(bill.bare, bare.meter.dollars, 0.04, "bare Pi's cost");
    const [, spent, without] = /\$([\d.]+) spent, against \$([\d.]+)/.exec(await pi.command("/pcn status"));
    assert.deepEqual([spent, without], [bill.cost.toFixed(2), bill.bare.toFixed(2)]);
    assert.deepEqual(pi.model.faults, []);
  });

  test(`on ${name} with no usage reported, sizes are called estimates and no money is claimed`, async (t) => {
    const pi = await startMetered(t, PROVIDERS[name], { reports: false });
    await pi.command("/pcn pin src/*");
    await pi.prompt("Review.", reads(4), idle(8));
    assertNear(...(await forecast(pi)), 0.2, "the size");
    await pi.command("/pcn unpin src/*");
    assert.match(await pi.command("/pcn sweep"), /^Swept/);
    assertNear(...(await forecast(pi)), 0.2, "the size after a sweep");
    const [saving] = /^Saving.*/m.exec(await pi.command("/pcn status"));
    assert.doesNotMatch(saving, /\$|nothing has been sent|no prices/);
  });
}

for (const [name, image] of Object.entries({ anthropic: 10, responses: 2500, gemini: 258, glm: 1200 })) {
  test(`on ${name}, images of ${image} tokens each do not skew the size of text`, async (t) => {
    const pi = await startMetered(t, PROVIDERS[name], { image });
    await pi.command("/pcn pin dot.png");
    await pi.prompt("Read.", reads(1));
    await pi.prompt("Look.", { calls: Array(6).fill(read("dot.png").calls[0]) });
    await pi.send({ type: "bash", command: "cat src/part1.ts src/part2.ts" });
    assertNear(...(await forecast(pi)), 0.1, "the size with new text");
  });
}

test("a refresh of the cache is on the bill, and is no step", async (t) => {
  const after = `export default (pi) => { let left = 1;
    pi.on("cache_warming_decision", () => ({ action: left-- > 0 ? "warm" : "stop" })); };`;
  const provider = { ...PROVIDERS.anthropic, promptCache: { short: 11 }, compat: { forceAdaptiveThinking: true } };
  const pi = await startMetered(t, provider, {}, { after, settings: { cacheWarming: "idle" } });
  await pi.prompt("Review.", reads(3));
  await until(async () => (await pi.entries()).some(({ kind }) => kind === "cache_warm"));
  const [asked, refresh] = pi.model.requests.slice(-2);
  assert.deepEqual(refresh.body.messages, asked.body.messages);
  const { bill, steps, map } = await snapshotOf(pi);
  assertNear(bill.cost, pi.meter.dollars, 0.001, "the cost");
  assertNear(bill.bare, bill.cost, 0.03, "bare Pi's cost, which would refresh too");
  assertNear(map.total, asked.tokens, 0.03, "the map's total");
  assert.equal(steps.length, 4);
});
