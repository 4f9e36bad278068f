// Sessions of many windows, in which bare Pi compacts too: the bill is never above its bill, and status says how it is.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CLAUDE, GPT, say, UNCACHED } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { source } from "./support/samples.mjs";
import { assertNear, prose, reads, SLOW_CLOCK } from "./support/session.mjs";

/** Each step reads a file of 8 to 30 KB times `size`. After `period` steps it starts again at the first file. */
async function compare(t, model, { steps, narration, contextWindow, windows = 5, period = steps, size = 1 }) {
  const file = (n) => source(`part${n}`, Math.ceil(size * (23 + ((n * 37) % 60))));
  const files = Object.fromEntries(Array.from({ length: period }, (_, n) => [`src/part${n}.ts`, file(n)]));
  const step = (_, n) => ({ ...reads(1, n % period)[0], text: prose(narration, `part${n}`) });
  const options = { models: [{ ...model, contextWindow }], files, before: SLOW_CLOCK };
  const [ours, bare] = await Promise.all(
    [false, true].map(async (bare) => {
      const pi = await startPi(t, { ...options, bare });
      Object.assign(pi.model, { refusesOverflow: true, caches: model !== UNCACHED, summary: () => say(prose(1500)) });
      await pi.prompt("Review every part.", Array.from({ length: steps }, step));
      assert.equal(pi.model.requests.length, steps + 1);
      return Object.assign(pi.model, { status: bare || (await pi.command("/pcn status")) });
    }),
  );
  const read = bare.requests.slice(1).reduce((sum, { blocks }) => sum + blocks.at(-1).tokens, 0);
  const [, spent, against] = /\$([\d.]+) spent, against \$([\d.]+)/.exec(ours.status);
  assertNear(spent / against, ours.dollars / bare.dollars, 0, ours.status, 0.03);
  assert.ok(read >= windows * contextWindow, `only ${read} tokens were read`);
  const figures = `${(ours.dollars / bare.dollars).toFixed(2)} of the bill, ${(spent / against).toFixed(2)} by status, ${ours.rewrites().length} rewrites, ${ours.summaries.length} summaries against ${bare.summaries.length}`;
  t.diagnostic(figures);
  assert.ok(ours.dollars <= bare.dollars, figures);
}

for (const model of [CLAUDE, GPT, UNCACHED]) {
  for (const narration of [12, 600]) {
    test(`on ${model.id}, five windows with ${narration} tokens of narration a step cost no more than bare Pi`, (t) =>
      compare(t, model, { steps: 100, narration, contextWindow: 100_000 }));
  }
}

for (const windows of [1, 2]) {
  test(`so it is when ${windows} windows have been read`, (t) =>
    compare(t, GPT, { steps: 24 * windows, narration: 12, contextWindow: 100_000, windows }));
}

for (const [model, contextWindow] of [
  [CLAUDE, 200_000],
  [GPT, 100_000],
  [GPT, 400_000],
]) {
  test(`so it is on ${model.id} in a window of ${contextWindow} when files are read again 200 steps later`, (t) =>
    compare(t, model, { steps: 300, period: 200, size: 0.2, narration: 12, contextWindow, windows: 0.5 }));
}

test("so it is for 400 steps in Claude's window of 200k", (t) =>
  compare(t, CLAUDE, { steps: 400, narration: 250, contextWindow: 200_000 }));
