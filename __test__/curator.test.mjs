// The curator, against a loopback Jev.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Jev, KEY } from "./support/jev.mjs";
import { bash, call, LOCAL, read } from "./support/model.mjs";
import { createPi, ROOT, writeFiles } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import { assertExtends, mapping, prose, reads, STUB, until, write } from "./support/session.mjs";
import { advance, stubbed, sweep } from "./support/stubs.mjs";

const files = project(16, 6);
/** Leaves the curator as the only rule that would remove a file that was read. */
const NO_RULES = "backgroundIndexing: {enabled: false}\nstrategies: {codeFilter: {enabled: false}}\n";
const curator = (keys = "") => `curator: {minTokens: 0, ${keys}}\n`;
const rejecting = (pattern) => (unit) => (pattern.test(unit.call) ? 0.1 : 0.9);

async function create(t, { typesafe, ...options } = {}) {
  const jev = await Jev.start(t);
  const providers = { typesafe: { baseUrl: jev.baseUrl, apiKey: KEY, ...typesafe } };
  return { jev, pi: await createPi(t, { files, providers, config: NO_RULES + curator(), ...options }) };
}

async function start(t, options) {
  const { jev, pi } = await create(t, options);
  await pi.start();
  return { jev, pi, said: await pi.command("/pcn enable curator") };
}

const doctor = async (pi) => (await pi.command("/pcn doctor")).match(/^.*Curator.*$/gm).join("\n");
const custom = async (pi, type) => (await pi.entries()).filter(({ customType }) => customType === type);
const verdicts = async (pi) =>
  (await custom(pi, "pcn")).flatMap(({ data }) => data.decisions).flatMap(({ verdicts }) => verdicts ?? []);

/** Keeps the conversation going, since the curator asks only beside a request, until the doctor says this. */
async function talkUntil(pi, pattern) {
  for (let prompts = 0; !pattern.test(await doctor(pi)); prompts++) {
    assert.ok(prompts < 200, await doctor(pi));
    await pi.prompt("Go on.");
  }
}

test("a rejected unit becomes a stub at a sweep, with an entry that the model never sees", async (t) => {
  const cost = { input: 2, output: 0 };
  const { jev, pi, said } = await start(t, { typesafe: { classifierModelOverrides: { "jev-latest": { cost } } } });
  assert.match(said, new RegExp(`sends excerpts .* typesafe/jev-latest at ${jev.host}`));
  jev.judge = rejecting(/part[02]/);
  await pi.prompt(
    "Find the rounding bug.",
    reads(4),
    call("read", { path: "tick" }, { text: "Now the tests." }),
    advance(4),
  );
  await talkUntil(pi, /4 units judged, 2 rejected/);
  assert.deepEqual(pi.model.rewrites(), []);

  const { state, questions } = jev.requests[0].body;
  assert.equal(state.goal.latest_request, "Find the rounding bug.");
  assert.match(state.units.s1.call, /path: src\/part0.ts/);
  assert.match(state.units.s1.results[0].excerpt, /part0Rule0/);
  assert.match(state.units.s4.next_steps[0], /s5 read tick. Now the tests/);
  assert.equal(
    Object.values(questions)
      .map(({ type }) => type)
      .join(),
    Array(4).fill("noul,choice,choice").join(),
  );

  const request = await sweep(pi);
  assert.deepEqual(stubbed(request), [0, 2]);
  assert.doesNotMatch(request.raw, /jev|judged/i);
  assert.match(await pi.command("/removed"), /r3 .* read src\/part2.ts: judged to be out of date \(curator\)/);
  await pi.restart();
  await pi.prompt("Again.");
  assert.deepEqual(
    (await custom(pi, "jev-removed")).map(({ data }) => [data.ref, data.label, data.reason, data.probability]),
    [0, 2].map((n) => [`r${n + 1}`, `read src/part${n}.ts`, "judged to be out of date", 0.1]),
  );
  const usage = (await pi.entries()).filter(({ type }) => type === "usage");
  assert.deepEqual(
    usage.map(({ kind, usage }) => [kind, usage.input, usage.cost.total]),
    [["curator", 1000, 0.002]],
  );
});

test("a unit is judged once, also across resume and fork, and its arguments tell it from another", async (t) => {
  const { jev, pi } = await start(t, { config: curator() });
  const writes = ["one", "two"].map((topic) => write("notes.md", prose(400, topic)));
  await pi.prompt("Take notes.", writes, reads(1), advance(5));
  await talkUntil(pi, /3 units judged/);
  await pi.restart();
  await pi.prompt("Resumed.", reads(1), advance(5));
  await pi.send({ type: "clone" });
  await pi.prompt("Forked.", reads(1, 1), advance(5));
  await talkUntil(pi, /4 units judged/);
  assert.equal(jev.units.length, 4);
});

test("a rejected step with bulky arguments is folded, with one entry", async (t) => {
  const { jev, pi } = await start(t, { config: `backgroundIndexing: {minRangeTurns: 500}\n${curator()}` });
  jev.judge = rejecting(/draft/);
  await pi.prompt("Write.", write("draft.md", prose(400, "draft")), write("final.md", prose(400, "final")), advance(5));
  await talkUntil(pi, /2 units judged, 1 rejected/);
  const { text } = await sweep(pi);
  assert.match(text, /The final has.*\[pcn log.*\ns1 write draft.md, 34 lines/s);
  assert.doesNotMatch(text, /The draft has/);
  assert.deepEqual(
    (await custom(pi, "jev-removed")).map(({ data }) => data.ref),
    ["s1"],
  );
});

test("a kept unit is shielded from range pruning, but only while the curator is on", async (t) => {
  const { jev, pi } = await start(t, { config: curator("threshold: 0.5"), models: [LOCAL] });
  jev.judge = (unit) => (/part0/.test(unit.call) ? 0.5 : 0.49);
  await pi.prompt("Read.", reads(2), advance(4));
  await talkUntil(pi, /2 units judged, 1 rejected/);
  await pi.prompt("More.", advance(20));
  const whole = ({ text }) => [0, 1].filter((n) => text.includes(files[`src/part${n}.ts`]));
  assert.deepEqual(whole(await sweep(pi)), [0]);
  await pi.command("/pcn disable curator");
  assert.deepEqual(whole(await sweep(pi)), []);
});

test("what the model reads again stays, although its first copy was rejected", async (t) => {
  const { jev, pi } = await start(t);
  jev.judge = () => 0.1;
  await pi.prompt("Read.", reads(1), advance(5));
  await talkUntil(pi, /1 unit judged/);
  await sweep(pi);
  await pi.prompt("Read it again.", reads(1), advance(8));
  assert.deepEqual(stubbed(await sweep(pi)), [0]);
});

test("nothing is sent while the curator is off, disabled, or below its floor", async (t) => {
  const { jev, pi } = await create(t);
  await pi.start();
  await pi.prompt("Off by default.", reads(3), advance(6));
  assert.match(await doctor(pi), /^ok .* off/);
  writeFiles(pi.home, { ".pi-ninja/config.yaml": `${NO_RULES}curator: {enabled: true, minTokens: 100000}` });
  await pi.prompt("Below the floor.", advance(3));
  assert.match(pi.notices.at(-1).text, new RegExp(`on in your config.* ${jev.host}`));
  await pi.command("/pcn disable curator");
  writeFiles(pi.home, { ".pi-ninja/config.yaml": NO_RULES + curator("enabled: true") });
  await pi.prompt("Disabled for this project.", advance(3));
  assert.deepEqual(jev.requests, []);
  await pi.command("/pcn enable curator");
  await talkUntil(pi, /3 units judged/);
  assert.ok(!existsSync(join(pi.cwd, ".pi")));

  // Consent is for one project.
  writeFiles(pi.home, { ".pi-ninja/config.yaml": curator() });
  pi.cwd = join(pi.scratch, "other");
  mkdirSync(pi.cwd);
  assert.match((await pi.run("-p", "/pcn doctor")).stdout, /Curator: off/);
});

test("a config file that came with the project neither turns it on nor chooses the judge", async (t) => {
  const theirs = curator("enabled: true, model: typesafe/elsewhere");
  const { jev, pi } = await create(t, { files: { ...files, "pcn.yaml": theirs, ".git/HEAD": "", "deep/a": "" } });
  writeFiles(pi.scratch, { "outside.yaml": theirs });
  symlinkSync(join(pi.scratch, "outside.yaml"), join(pi.cwd, "link.yaml"));
  const [root, inProject] = [pi.cwd, (name) => join(pi.cwd, name)];
  const diagnose = async (path, cwd = root) => {
    Object.assign(pi, { cwd, options: { env: { PCN_CONFIG_PATH: path } } });
    return (await pi.run("-p", "/pcn doctor")).stdout;
  };
  for (const where of [[inProject("link.yaml")], [inProject("pcn.yaml"), inProject("deep")], ["pcn.yaml"]])
    assert.match(await diagnose(...where), /Curator: off.*\n.*Curator: .* are ignored/);

  await pi.start();
  await pi.prompt("Read.", reads(2), advance(5));
  assert.deepEqual(jev.requests, []);
  assert.match(await pi.command("/pcn enable curator"), /typesafe\/jev-latest at .* are ignored/);
  await pi.prompt("More.", reads(1, 2), advance(4));
  await until(() => jev.requests.length > 0);
  assert.equal(jev.requests[0].body.model, "jev-latest");
  assert.match(await diagnose(join(pi.scratch, "outside.yaml")), /Curator: typesafe\/elsewhere: Pi knows no/);
});

test("with no key nothing is sent, and the user is told why", async (t) => {
  const { jev, pi, said } = await start(t, { typesafe: { apiKey: undefined } });
  assert.match(said, /no key/);
  await pi.prompt("Read.", reads(2), advance(6));
  assert.match(await doctor(pi), /^WARN .* no key/);
  assert.deepEqual(jev.requests, []);
});

test("errors, a hang and bad answers change nothing, and the units are tried again after a pause", async (t) => {
  const { jev, pi } = await start(t);
  jev.judge = rejecting(/part[01]\./);
  await pi.prompt("Read.", reads(1), advance(5));
  await talkUntil(pi, /1 unit judged/);
  const swept = await sweep(pi);
  assert.deepEqual(stubbed(swept), [0]);

  jev.fault = 401;
  await pi.prompt("Read on.", reads(2, 1), advance(5));
  await talkUntil(pi, /key was refused \(HTTP 401\)/);
  const judge = jev.judge;
  const faults = [
    [422, /invalid or too large \(HTTP 422\)/],
    [429, /rate limit .*429/],
    [529, /overloaded .*529/],
    ["omit", /did not return an answer/],
    ["garbage", /JSON/],
    [undefined, /outside 0 to 1/],
    ["hang", /no answer within 200 ms/],
  ];
  for (const [fault, finding] of faults) {
    if (fault === "hang") writeFiles(pi.home, { ".pi-ninja/config.yaml": NO_RULES + curator("timeoutMs: 200") });
    Object.assign(jev, { fault, judge: () => (fault ? 0.1 : -3) });
    await pi.command("/test-wait 601");
    await talkUntil(pi, finding);
    assert.doesNotMatch(await doctor(pi), /part|Read on/);
  }
  writeFiles(pi.home, { ".pi-ninja/config.yaml": NO_RULES + curator() });
  Object.assign(jev, { fault: undefined, judge });
  assertExtends(await sweep(pi), swept);
  await pi.prompt("Too soon.", advance(3));
  assert.equal((await verdicts(pi)).length, 1);

  await pi.command("/test-wait 601");
  await talkUntil(pi, /^ok .* 3 units judged/);
  assert.deepEqual(stubbed(await sweep(pi)), [0, 6]);
});

test("a judge that answers 0.15 to everything gets nothing protected or recent, and loses its trust", async (t) => {
  const { jev, pi } = await start(t, { files: { ...files, "SKILL.md": prose(400, "skill") } });
  jev.judge = () => 0.15;
  await pi.command("/pcn pin src/part1.ts");
  await pi.prompt("Read.", read("SKILL.md"), reads(2), advance(1), reads(1, 2), advance(1));
  await talkUntil(pi, /2 units judged/);
  await pi.command("/pcn disable curator");
  await pi.prompt("Read on.", reads(10, 3), advance(5));
  await pi.command("/pcn enable curator");
  await talkUntil(pi, /rejects nearly everything/);
  assert.doesNotMatch(JSON.stringify(jev.units.map(({ results }) => results)), /skill|part1Rule/);
  const { results } = await sweep(pi);
  assert.ok(
    [
      0,
      2,
      ...Array(10)
        .keys()
        .map((n) => n + 6),
    ].every((index) => !STUB.test(results[index])),
  );
});

test("a unit that was rejected while recent stays until it is old enough", async (t) => {
  const { jev, pi } = await start(t);
  jev.judge = () => 0.15;
  await pi.prompt("Read.", reads(1), advance(2), reads(1, 1), advance(1));
  await until(() => pi.events.some(({ entry }) => entry?.data?.cause === "curator"));
  assert.equal((await verdicts(pi)).length, 2);
  assert.deepEqual(stubbed(await sweep(pi)), [0]);
  await pi.prompt("Later.", advance(3));
  assert.deepEqual(stubbed(await sweep(pi)), [0, 3]);
});

test("pi -p, /reload and a new session do not wait for a judge that is out", async (t) => {
  const { jev, pi } = await create(t, { config: NO_RULES + curator("enabled: true, timeoutMs: 600000") });
  jev.fault = "hang";
  const whenAsked = (count) => async () => {
    await until(() => jev.requests.length === count);
    return { text: "Finished." };
  };
  pi.model.replies.push(...reads(2), ...advance(4), whenAsked(1));
  const { stdout, stderr, code } = await pi.run("-p", "Read.");
  assert.deepEqual([stdout, code], ["Finished.\n", 0]);
  assert.match(stderr, /^pi-context-native: The curator is on in your config[^\n]*\n$/);

  await pi.start();
  for (const leave of [() => pi.command("/test-reload"), () => pi.send({ type: "new_session" })]) {
    await pi.prompt("Read.", reads(2), advance(4), whenAsked(jev.requests.length + 1));
    await leave();
    await until(() => jev.requests.at(-1).closed);
  }
  await pi.prompt("Still here?");
  assert.deepEqual(
    pi.events.filter(({ type }) => type === "extension_error"),
    [],
  );
  assert.deepEqual([pi.stderr, pi.notices.filter(({ text }) => !/curator is on/.test(text))], ["", []]);
});

test("a verdict that arrives after the user left the branch is not stored on the new one", async (t) => {
  const { jev, pi } = await start(t);
  const { promise, resolve } = Promise.withResolvers();
  jev.gate = promise;
  await pi.prompt("Hello.");
  const { id } = (await pi.entries()).at(-1);
  await pi.prompt("Read.", reads(2), advance(5));
  await until(() => jev.requests.length > 0);
  await pi.command(`/test-tree ${id}`);
  resolve();
  const file = await pi.sessionFile();
  await until(() => readFileSync(file, "utf8").includes('"kind":"curator"'));
  assert.match(await doctor(pi), /0 units judged/);
});

for (const [name, window] of [
  ["Jev", 32_000],
  ["a small local model", 4096],
]) {
  test(`a backlog of awkward text is batched within the limits of ${name}`, async (t) => {
    const awkward = (n) => lines(300, (line) => `${n} "漢字😀\\ \t\u0001"""" ${line}`);
    const local = { type: "classifier", id: "org/judge", api: "typesafe-system-one", contextWindow: window };
    const { jev, pi } = await create(t, {
      files: Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`f${n}`, awkward(n)])),
      typesafe: { models: [local] },
      config: NO_RULES + curator("model: typesafe/org/judge"),
      models: [{ id: "roomy", api: "openai-completions", contextWindow: 2_000_000 }],
    });
    jev.window = window;
    await pi.start();
    const parallel = { calls: Array.from({ length: 26 }, (_, n) => read(`f${n + 14}`, { limit: 20 }).calls[0]) };
    await pi.prompt(
      awkward(0),
      Array.from({ length: 14 }, (_, n) => read(`f${n}`, { limit: 90 })),
      parallel,
      advance(5),
    );
    await pi.command("/pcn enable curator");
    await talkUntil(pi, /15 units judged|WARN/);
    assert.match(await doctor(pi), /^ok/);
    assert.deepEqual(
      new Set(jev.requests.map(({ status, body }) => `${status} ${body.model}`)),
      new Set(["200 org/judge"]),
    );
    if (name === "Jev") assert.ok(jev.requests.length <= 3, `${jev.requests.length} requests`);
  });
}

const REDACT = mapping(`(message) => JSON.parse(JSON.stringify(message).replaceAll("hunter2", "[hidden]"))`);

for (const place of ["before", "after"]) {
  test(`the judge never sees what an extension ${place} ours redacts, nor a !! command`, async (t) => {
    const secrets = { ".env": `PASSWORD=hunter2\n${prose(400)}` };
    const { jev, pi } = await create(t, { [place]: REDACT, files: { ...files, ...secrets } });
    // The history comes from a Pi without this package, so nothing in it has been checked yet.
    pi.options.bare = true;
    await pi.start();
    await pi.prompt(
      "My password is hunter2.",
      reads(1),
      read(".env"),
      bash("echo hunter2 | wc; cat src/part5.ts"),
      advance(5),
    );
    pi.options.bare = false;
    await pi.restart();
    await pi.command("/pcn enable curator");
    await pi.send({ type: "bash", command: "echo swordfish", excludeFromContext: true });
    await pi.prompt("Go on.", reads(1, 1), { ...read(".env", { limit: 20 }), text: "Is it hunter2?" }, advance(5));
    await talkUntil(pi, /2 units judged/);
    assert.doesNotMatch(pi.model.last.raw, /hunter2|swordfish/);
    for (const { raw } of jev.requests) assert.doesNotMatch(raw, /hunter2|swordfish/);
  });
}

test("a bad curator setting names its line and cause", async (t) => {
  const { pi } = await create(t);
  await pi.start();
  for (const [keys, cause] of [
    ["threshold: 25", /line 2: threshold must be from 0 to 1/],
    ["threshold: low", /line 2: expected a number/],
    ["model: jev", /line 2: model must be a provider and an id/],
  ]) {
    writeFiles(pi.home, { ".pi-ninja/config.yaml": `curator:\n  ${keys}\n` });
    assert.match(await pi.command("/pcn doctor"), cause);
  }
});

test("a session that is disposed of while the judge is at work ends quietly", async (t) => {
  // Pi's SDK gives no session_shutdown on dispose().
  const after = `import * as sdk from "@earendil-works/pi-coding-agent";
  export default (pi) => {
    let child;
    pi.registerCommand("child", { handler: async (prompt, { cwd, model }) => {
      if (!child) {
        const resourceLoader = new sdk.DefaultResourceLoader({ cwd, agentDir: sdk.getAgentDir(), additionalExtensionPaths: [${JSON.stringify(ROOT)}] });
        await resourceLoader.reload();
        child = (await sdk.createAgentSession({ cwd, model, resourceLoader, sessionManager: sdk.SessionManager.inMemory(cwd) })).session;
      }
      await (prompt ? child.prompt(prompt) : child.dispose());
    } });
  };`;
  const { jev, pi } = await start(t, { after });
  const gate = Promise.withResolvers();
  jev.gate = gate.promise;
  pi.model.replies.push(...reads(2), ...advance(5));
  await until(async () => {
    await pi.command("/child Read.");
    return jev.requests.length;
  });
  await pi.command("/child");
  gate.resolve();
  await until(() => jev.requests[0].closed);
  await pi.prompt("Still there?");
  await pi.stop();
  assert.deepEqual([await pi.exited, pi.stderr], [[0, null], ""]);
});
