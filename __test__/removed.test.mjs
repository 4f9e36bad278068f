// /removed in text, restores and pins.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, CLAUDE, GPT, idle, LOCAL, read, say } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import {
  assertExtends,
  assertPaired,
  mapping,
  prose,
  reads,
  resumeWithEntries,
  until,
  write,
} from "./support/session.mjs";
import { advance, SHORT_HOLDS, stubbed, sweepOld } from "./support/stubs.mjs";

const files = project(4, 8);
const start = (t, options) => startPi(t, { models: [LOCAL], config: SHORT_HOLDS, ...options });
/** Which of these files, all of which were read, a request no longer holds whole. */
const gone = ({ results }, ...numbers) =>
  numbers.filter((n) => !results.some((text) => text.startsWith(files[`src/part${n}.ts`])));
const refs = (text) => text.match(/^[rstu]\d+(?= )/gm);

test("the list says what, how big, why and when, and can be filtered and sorted", async (t) => {
  const log = `\x1b]0;owned\x07\x1b[2Jred\n${lines(900, (n) => `line ${n} of a long log`)}`;
  const pi = await start(t, { files: { ...files, log } });
  assert.match(await pi.command("/removed"), /^Nothing is out/);
  await sweepOld(pi, reads(2), bash("node -p \"require('fs').readFileSync('log','utf8')\""));
  await pi.command("/test-wait 7300");
  const list = await pi.command("/removed");
  assert.match(list, /^r1 +\d+ +2h ago +read src\/part0.ts: \w.*\(old source code\)$/m);
  assert.deepEqual(refs(list), ["r1", "r2", "r3"]);
  assert.deepEqual(refs(await pi.command("/removed largest"))[0], "r3");
  assert.deepEqual(refs(await pi.command("/removed list READ part1")), ["r2"]);
  const shown = await pi.command("/removed show r3");
  assert.match(shown, /Sent instead:\n\[pcn r3.*Original:\nred\n.*line 450 of/s);
  assert.ok(!shown.includes("\x1b"));

  const file = await pi.sessionFile();
  await pi.stop();
  assert.deepEqual(refs((await pi.run("--session", file, "-p", "/removed")).stdout), ["r1", "r2", "r3"]);
});

test("a restore takes effect on the next request, stays, and follows the branch", async (t) => {
  const pi = await start(t, { files });
  const swept = await sweepOld(pi, reads(3));
  const { id } = (await pi.entries()).at(-1);
  assert.match(await pi.command("/removed restore R1, r3"), /Restored 2 items .* grows by about/);
  assert.equal((await pi.prompt("Next.")).results[0], files["src/part0.ts"]);
  assert.deepEqual(gone(await sweepOld(pi), 0, 1, 2), [1]);
  const before = pi.model.last;
  await pi.restart();
  assertExtends(await pi.prompt("Resumed."), before);
  await pi.command(`/test-tree ${id}`);
  assertExtends(await pi.prompt("Elsewhere."), swept);
  await pi.command("/removed restore all");
  assert.deepEqual(gone(await sweepOld(pi), 0, 1, 2), []);
});

test("a restore does what it says at the price that it gives, and brings no sweep with it", async (t) => {
  const pi = await start(t, { models: [CLAUDE], files: project(8), config: undefined });
  await pi.prompt(prose(90_000), reads(2), idle(20));
  await pi.command("/pcn sweep");
  const before = await pi.prompt("More.", reads(6, 2), idle(14));
  const said = await pi.command("/removed restore r1");
  const [, grows, price] = /grows by about ([\d.]+)k tokens\. Rewriting the cache costs about \$([\d.]+) once/.exec(
    said,
  );
  const after = await pi.prompt("Go.");
  const near = (stated, real) => assert.ok(Math.abs(stated / real - 1) < 0.15, `${stated} for ${real}`);
  near(1000 * grows, after.tokens - before.tokens);
  near(price, ((after.tokens - after.cached) * (CLAUDE.cost.cacheWrite - CLAUDE.cost.cacheRead)) / 1e6);
});

test("an undo takes restores back one by one, to the very request that was sent before", async (t) => {
  const pi = await start(t, { models: [GPT], files });
  const swept = await sweepOld(pi, reads(2), write("a.md", prose(500, "alpha")));
  assert.match(await pi.command("/removed undo"), /no restore to undo/);
  await pi.command("/removed restore r1");
  const first = await pi.prompt("Next.");
  await pi.command("/removed restore all");
  assert.match((await pi.prompt("Next.")).text, /The alpha has one more thing to note, number 30/);
  await pi.restart();
  assert.match(await pi.command("/removed undo"), /^Undid .* shrinks by about/);
  assertExtends(await pi.prompt("Next."), first);
  await pi.command("/pcn undo");
  assertExtends(await pi.prompt("Next."), swept);
  assertPaired(pi.model.requests);
});

test("a result keeps the reason for which it was removed once its step is folded", async (t) => {
  const pi = await start(t, { models: [GPT], files: project(3) });
  await pi.prompt("Read.", advance(1), reads(1), advance(8));
  await pi.command("/pcn sweep");
  await sweepOld(pi, advance(8));
  const rows = (await pi.command("/removed list part0")).split("\n").slice(1, -1);
  assert.equal(rows.length, 1);
  assert.match(rows[0], /^s2 .*read src\/part0.ts \(r2\): .*\(old source code\)$/);
  assert.match(await pi.command("/pcn status"), /Removed .*old source code 1\b/);
});

test("each word after /pcn pin is a pin, and one that matches nothing says so", async (t) => {
  const pi = await start(t, { files: { "classes/a.js": "a", "My Page.md": "b" } });
  await pi.prompt("Read.", read("classes/a.js"), read("My Page.md"));
  assert.match(await pi.command("/pcn pin clases/a.js"), /nothing matches it yet\. Did you mean classes\/a.js\?/);
  await pi.command("/pcn pin a.md b.json");
  await pi.command("/pcn pin My Page.md");
  await pi.command("/pcn unpin clases/a.js");
  assert.equal(await pi.command("/pcn pin"), "Pinned:\n  a.md\n  b.json\n  My Page.md");
});

test("restoring a folded step, or its result, brings the call back whole", async (t) => {
  const pi = await start(t, { models: [GPT] });
  const folded = await sweepOld(pi, write("a.md", prose(500, "alpha")), write("b.md", prose(500, "beta")));
  assert.match(folded.text, /s1 write a.md.*\ns2 write b.md/);
  await pi.command("/removed restore s2");
  const half = await pi.prompt("Next.");
  assert.deepEqual([/The alpha has/.test(half.text), /The beta has/.test(half.text)], [false, true]);
  await pi.command("/removed restore r1");
  assert.match((await sweepOld(pi)).text, /The alpha has.*The beta has/s);
  assertPaired(pi.model.requests);
});

test("what cannot be put back is listed, and the refusal points to recall where that works", async (t) => {
  const before = mapping(`(message) => JSON.parse(JSON.stringify(message).replaceAll("hunter2", "[hidden]"))`);
  const settings = { compaction: { keepRecentTokens: 10 } };
  const pi = await start(t, { models: [CLAUDE], files: { ...files, ".env": "hunter2" }, before, settings });
  await sweepOld(pi, reads(1), { ...read(".env"), thinking: "Let me see." });
  assert.match(await pi.command("/removed restore t2"), /binds thinking .* recall t2/);
  assert.match(await pi.command("/removed restore r2"), /another extension .* theirs to undo\.$/);
  await pi.send({ type: "compact" });
  assert.match(await pi.command("/removed list part0"), /^s1 .*part0.ts \(r1\): compacted into a summary/m);
  assert.match(await pi.command("/removed show r1"), /the body of part0 7/);
  for (const command of ["/removed restore r1", "/pcn pin r1"])
    assert.match(await pi.command(command), /compacted .* recall r1/);
});

test("thinking that is not bound can be restored", async (t) => {
  const pi = await start(t, { models: [{ ...CLAUDE, id: "claude-sonnet-4-5" }] });
  await pi.prompt("Think.", { thinking: "A deep thought.", text: "Done." });
  await resumeWithEntries(pi, (entries) => {
    const decisions = [{ kind: "omitThinking", targets: [entries.at(-1).id], reason: "stripped" }];
    const data = { v: 1, cause: "command", decisions };
    return [
      ...entries,
      { type: "custom", id: "omission", timestamp: entries.at(-1).timestamp, customType: "pcn", data },
    ];
  });
  assert.doesNotMatch((await pi.prompt("Next.")).raw, /deep thought/);
  await pi.command("/removed restore t1");
  assert.match((await pi.prompt("Next.")).raw, /deep thought/);
});

test("a restore while a reply is on its way leaves no thinking that was signed over the old history", async (t) => {
  const pi = await start(t, { models: [CLAUDE], files });
  await sweepOld(pi, reads(1));
  const overtaken = async () => {
    const asked = Date.now();
    await until(() => Date.now() > asked);
    await pi.command("/removed restore r1");
    return { ...advance(1)[0], thinking: "Signed over a stub." };
  };
  const request = await pi.prompt("Next.", overtaken, { ...advance(1)[0], thinking: "Signed afresh." }, say("Done."));
  assert.deepEqual([stubbed(request), request.raw.match(/Signed [\w ]+/g)], [[], ["Signed afresh"]]);
  await pi.restart();
  assertExtends(await pi.prompt("Resumed."), request);
});

test("a pin brings back what it matches and holds later reads, until it is taken off", async (t) => {
  const pi = await start(t, { files: { ...files, "app/[id]/My Page.md": prose(400) } });
  await sweepOld(pi, reads(2), read("app/[id]/My Page.md"));
  const { id } = (await pi.entries()).at(-1);
  assert.match(await pi.command("/pcn pin src/*[03].ts"), /1 call so far/);
  await pi.command(`/pcn pin "${pi.cwd}/app/[id]/My Page.md"`);
  await pi.command("/pcn pin r2");
  const later = await sweepOld(pi, read("./src/part2.ts"), bash("cat src/part3.ts"));
  assert.deepEqual([gone(later, 0, 1, 2, 3), later.text.includes(prose(400))], [[2], true]);

  await pi.restart();
  assertExtends(await pi.prompt("Resumed."), later);
  assert.match(await pi.command("/pcn pin"), /src\/\*\[03\].ts\n.*My Page.md\n.*r2 \(read src\/part1.ts\)/);
  await pi.command("/pcn unpin r2");
  assert.deepEqual(gone(await sweepOld(pi), 0, 1, 2, 3), [1, 2]);
  await pi.command("/pcn unpin all");
  assert.deepEqual(gone(await sweepOld(pi), 0, 1, 2, 3), [0, 1, 2, 3]);

  for (const [pattern, calls] of [
    ["src/", 4],
    ["*.md", 1],
    ["part1.ts", 1],
    [".", 37],
  ])
    assert.match(await pi.command(`/pcn pin ${pattern}`), new RegExp(`: ${calls} calls? so far`));
  await pi.command(`/test-tree ${id}`);
  assert.equal(await pi.command("/pcn pin"), "Nothing is pinned.");
});

test("after an unpin an ordinary sweep takes the item again", async (t) => {
  const pi = await start(t, {
    files: project(1, 80),
    models: [{ ...CLAUDE, id: LOCAL.id, promptCache: { short: 300 } }],
  });
  await sweepOld(pi, bash("cat src/part0.ts"), bash("cat src/part0.ts"));
  await pi.command("/pcn pin r1");
  assert.ok(!stubbed(await pi.prompt("Pinned.")).includes(0));
  await pi.command("/pcn unpin r1");
  await pi.command("/test-wait 600");
  assert.ok(stubbed(await pi.prompt("Unpinned.")).includes(0));
});

test("a restore or pin that would not fit, and bad input, change nothing and say why", async (t) => {
  const pi = await start(t, { files: project(4, 60) });
  const swept = await sweepOld(pi, reads(4));
  await pi.command("/max-context 16k");
  for (const [command, answer] of [
    ["/removed restore all", /Nothing was changed: .* only 16k fit/],
    ["/pcn pin src", /Nothing was changed/],
    ["/removed restore r1 r999", /no ref "r999"/],
    ["/removed restore r5", /r5 is not removed/],
    ["/removed restore", /Name a ref/],
    ["/removed show nonsense", /No ref or file matches "nonsense"/],
    ["/pcn pin u1", /Only results and steps/],
    ["/pcn pin src/[a", /not a valid glob/],
    [`/pcn pin ${"*".repeat(2000)}`, /at most 1024 bytes/],
    ["/pcn unpin src", /no such pin/],
  ])
    assert.match(await pi.command(command), answer);
  assertExtends(await pi.prompt("Next."), swept);
});
