// Promise 1: a smaller bill. Requests extend each other, and a sweep is made only when it pays.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, CLAUDE, GPT, idle, read } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import { sweeps } from "./support/session.mjs";

const files = project(40);
const tour = (count) => Array.from({ length: count }, (_, index) => [read(`src/part${index}.ts`), ...idle(2)]).flat();

for (const model of [CLAUDE, GPT]) {
  test(`in a 120-step loop on ${model.id} only sweeps rewrite, and the bill is not above bare Pi's`, async (t) => {
    const [pi, bare] = await Promise.all([false, true].map((bare) => startPi(t, { models: [model], files, bare })));
    await Promise.all([pi, bare].map((one) => one.prompt("Review the code.", tour(40))));
    assert.deepEqual(pi.notices, []);
    const count = Number(/(\d+) sweeps?/.exec(await pi.command("/pcn status"))[1]);
    assert.ok(count >= 1 && count <= 8, `${count} sweeps`);
    assert.equal(pi.model.rewrites().length, count);
    assert.ok(pi.model.dollars < bare.model.dollars, `${pi.model.dollars} against ${bare.model.dollars}`);
    assert.match(pi.footer, /^pcn -\d+k/);
  });
}

test("one small stale result early in a large warm context is left alone", async (t) => {
  const pi = await startPi(t, { files: { "small.txt": lines(40, (n) => `note number ${n} about nothing`) } });
  await pi.prompt("Start.", read("small.txt"));
  await pi.prompt(
    lines(3000, (n) => `Requirement ${n}: keep it simple.`),
    idle(30),
  );
  assert.deepEqual(pi.model.rewrites(), []);
  assert.match(pi.model.last.results[0], /note number 40/);
});

for (const frequency of ["always", "once_per_session", "on_change"]) {
  test(`with the hint at ${frequency}, later prompts keep the cached prefix`, async (t) => {
    const pi = await startPi(t, { config: `systemHint:\n  text: Mind the stubs.\n  frequency: ${frequency}\n` });
    for (const prompt of ["One.", "Two.", "Three."]) await pi.prompt(prompt, bash("echo hi"));
    assert.deepEqual(pi.model.rewrites(), []);
    assert.equal(pi.model.last.text.split("Mind the stubs.").length, 2);
  });
}

test("a cache that has expired makes a sweep free, and one that is warm does not", async (t) => {
  const pi = await startPi(t, { models: [{ ...CLAUDE, promptCache: { short: 300 } }], files });
  await pi.prompt(
    lines(2000, (n) => `Requirement ${n}.`),
    read("src/part0.ts"),
    read("src/part1.ts"),
    idle(12),
  );
  await pi.command("/test-wait 200");
  await pi.prompt("Still there?");
  assert.deepEqual(await sweeps(pi), []);
  await pi.command("/test-wait 400");
  await pi.prompt("Back again.");
  assert.deepEqual(
    (await sweeps(pi)).map(({ data }) => data.cause),
    ["coldCache"],
  );
});
