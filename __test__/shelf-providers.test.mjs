// Loading a shelved tool in mid-run gives a valid request on every API, and keeps the cache where the model allows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, idle } from "./support/model.mjs";
import { assertExtends, mapping } from "./support/session.mjs";
import { defined, load, seedHistory, toolbox } from "./support/shelf.mjs";
import { PROVIDERS, startThinker } from "./support/thinker.mjs";

/** Returns the requests before and after the load, and the last. */
async function loadInMidRun(t, model, options) {
  const pi = seedHistory(await startThinker(t, model, { before: toolbox(), ...options }));
  // As a sweep does, a load may cost a bound model the thinking of the open loop.
  pi.model.allowsSweeps = Boolean(model.bound);
  await pi.prompt("Work.", idle(1), load("tickets"), call("tickets", { what: "list" }));
  const last = await pi.prompt("Go on.", idle(1));
  const [, before, after] = pi.model.requests;
  assert.deepEqual([defined(before), defined(after), defined(last)], [[], ["tickets"], ["tickets"]]);
  assert.match(last.raw, /tickets did list/);
  assert.deepEqual(pi.model.faults, []);
  return { before, after, last };
}

for (const [name, model] of Object.entries(PROVIDERS)) {
  test(`${name}: a shelved tool is loaded and called in mid-run`, async (t) => {
    const { after, last } = await loadInMidRun(t, model);
    assertExtends(last, after);
  });
}

const inPlace = (model, flag) => ({
  ...model,
  compat: { ...model.compat, supportsMidConvoSystemMessages: true, [flag]: true },
});
const IN_PLACE = {
  anthropic: inPlace(PROVIDERS.anthropic, "supportsMidConvoToolChanges"),
  "responses with additional tools": inPlace(PROVIDERS.responses, "supportsAdditionalTools"),
  "responses with tool search": inPlace(PROVIDERS.responses, "supportsToolSearch"),
  kimi3: inPlace(PROVIDERS.kimi3, "supportsMidConvoToolAdditions"),
};
for (const [name, model] of Object.entries(IN_PLACE)) {
  test(`${name}: a model that takes tools in place keeps its cache and its thinking`, async (t) => {
    const { before, after, last } = await loadInMidRun(t, model);
    assertExtends(after, before);
    assertExtends(last, after);
    assert.deepEqual(after.thoughts, [0, 1]);
  });
}

const MERGERS = {
  "replaces the system prompt": `export default (pi) => {
    pi.on("before_agent_start", () => ({ systemPrompt: "You are terse." }));
  };`,
  "copies the messages": mapping("(message) => ({ ...message })"),
};
for (const [name, after] of Object.entries(MERGERS)) {
  test(`beside an extension that ${name}, a load takes the bound thinking with it`, async (t) => {
    assert.deepEqual((await loadInMidRun(t, IN_PLACE.anthropic, { after })).after.thoughts, []);
  });
}

for (const [name, model] of Object.entries({ "in place": IN_PLACE.anthropic, "at the start": PROVIDERS.anthropic })) {
  test(`a tool that the user restores while a reply is on its way is declared ${name}, in valid requests`, async (t) => {
    const pi = seedHistory(await startThinker(t, model, { before: toolbox() }));
    pi.model.allowsSweeps = true;
    const interrupted = async () => {
      await pi.command("/removed restore deploy");
      return idle(1)[0];
    };
    const last = await pi.prompt("Work.", idle(1), interrupted, idle(1));
    assert.deepEqual([defined(last), pi.model.faults], [["deploy"], []]);
  });
}

test("an extension that adds to the system prompt before us sends the same one with every prompt", async (t) => {
  const adds = `pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt + "\\nBe kind." }));`;
  const pi = seedHistory(await startThinker(t, PROVIDERS.anthropic, { before: toolbox(undefined, adds) }));
  const first = await pi.prompt("Work.");
  assert.deepEqual(defined(first), []);
  assertExtends(await pi.prompt("Go on."), first);
});
