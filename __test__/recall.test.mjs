// Promise 2: nothing is lost. Recall gives it back, and never what was kept from the model.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, CLAUDE, idle, LOCAL, read } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { lines, PIXEL, project } from "./support/samples.mjs";
import {
  bodyOf,
  findings,
  isSwept,
  limitFile,
  mapping,
  prose,
  reads,
  recalled,
  SLOW_CLOCK,
  STUB,
  sweepAfter,
  write,
} from "./support/session.mjs";

const files = project(3);
const [FIRST] = Object.values(files);
const settings = { compaction: { keepRecentTokens: 200 } };
const compact = async (pi) => {
  await pi.prompt(prose(300));
  await pi.send({ type: "compact" });
};

test("results, steps, prompts and images come back exactly, after a restart and a compaction too", async (t) => {
  const pi = await startPi(t, { models: [CLAUDE], files: { ...files, "dot.png": PIXEL }, settings });
  const swept = await sweepAfter(pi, reads(1), read("dot.png"), write("notes.md", prose(2000)));
  assert.ok(isSwept(swept));
  assert.ok(!swept.raw.includes(PIXEL.toString("base64")));
  for (const change of [() => {}, () => pi.restart(), () => compact(pi), () => pi.restart()]) {
    await change();
    const [result, step, prompt] = await recalled(pi, { ref: "r1" }, { ref: "s3" }, { ref: "u1" }, { ref: "r2" });
    assert.equal(bodyOf(result), FIRST);
    assert.ok(step.includes(`${prose(2000)}\n\nr3, write notes.md`));
    assert.match(step, /:\nSuccessfully wrote.*notes\.md$/);
    assert.equal(bodyOf(prompt), "Do the work.");
    assert.equal(pi.model.last.body.messages.at(-1).content.at(-1).content[1].source.data, PIXEL.toString("base64"));
  }
});

test("a ref that does not exist gets a final answer, and a sloppy one works", async (t) => {
  const pi = await startPi(t, { files });
  await pi.prompt("Read.", reads(1));
  const unknown = ["r999", "r0", "src/part1.ts", "r99999999999999999999999", "行"];
  for (const answer of await recalled(pi, ...unknown.map((ref) => ({ ref }))))
    assert.match(answer, /^There is no ref .* Do not retry/);
  assert.match((await recalled(pi, {}))[0], /^Give a ref/);
  const sloppy = [
    { ref: "[pcn R1:" },
    { ref: 1 },
    { ref: "./src/part0.ts" },
    { ref: "r1", pattern: "", offset: 0, limit: null },
  ];
  for (const answer of await recalled(pi, ...sloppy)) assert.equal(bodyOf(answer), FIRST);
});

test("a huge original comes in pages that add up to it", async (t) => {
  const pi = await startPi(t);
  const originals = [
    lines(5000, (n) => `${n}`),
    lines(1500, (n) => `${n} ${"漢😀".repeat(8)}\r`),
    prose(20_000).replaceAll("\n", " "),
  ];
  for (const original of originals) {
    await pi.prompt(original);
    let [got, pages] = ["", 0];
    for (let offset = 1; offset; pages++) {
      const page = (await recalled(pi, { ref: "u1", offset }))[0];
      got += bodyOf(page);
      offset = Number(/^.*use offset (\d+)/.exec(page)?.[1]);
    }
    assert.equal(got, original);
    assert.ok(pages > 1);
    await pi.send({ type: "new_session" });
  }
});

test("offset and limit are the file's own lines, and a pattern is literal text", async (t) => {
  const pi = await startPi(t, { files, settings });
  await pi.prompt("Read.", read("src/part0.ts", { offset: 100 }), reads(1, 1), write("src/part1.ts", "gone"));
  await compact(pi);
  const [range, past, within, everywhere, next, none, stale] = await recalled(
    pi,
    { ref: "r1", offset: 120, limit: 3 },
    { ref: "r1", offset: 9000 },
    { ref: "r1", pattern: "(options.rate ?? 15)" },
    { pattern: "rule29(", limit: 1 },
    { pattern: "rule29(", offset: 2 },
    { pattern: "part.*" },
    { ref: "r2", limit: 1 },
  );
  const source = FIRST.split("\n");
  assert.equal(bodyOf(range), `${source.slice(119, 122).join("\n")}\n`);
  assert.match(past, /ends at line/);
  const line = source.findIndex((text) => text.includes("?? 15)"));
  assert.equal(bodyOf(within), `  ${line + 1}: ${source[line]}\n`);
  assert.match(everywhere, /^r2, read src\/part1\.ts:.*part1Rule29.*use offset 2/s);
  assert.match(next, /^r1, read src\/part0\.ts:.*part0Rule29/s);
  assert.match(none, /^No match/);
  assert.match(stale, /the file has been changed since/);
});

test("cuts keep text well-formed, and untouched messages keep their bytes", async (t) => {
  const samples = {
    emoji: "👨‍👩‍👧x".repeat(2000),
    cjk: lines(900, (n) => `${n} 日本語のテキスト、한국어`),
    crlf: FIRST.replaceAll("\n", "\r\n"),
  };
  const [pi, bare] = await Promise.all(
    [false, true].map((bare) => startPi(t, { models: [LOCAL], files: samples, bare })),
  );
  const steps = Object.keys(samples).flatMap((name) => [
    read(name),
    bash(`node -p 'fs.readFileSync("${name}", "utf8")'`),
  ]);
  const prompt = "A lone \ud83d surrogate,\r\na NUL \0 and \u2028.";
  const lone = write("lone", `\udc00 ${prose(500)}`);
  await Promise.all([pi, bare].map((one) => one.prompt(prompt, lone, steps, idle(20))));
  await pi.command("/pcn sweep");
  const after = await pi.prompt("Go on.");
  assert.equal(after.results.filter((text) => STUB.test(text)).length, 6);
  assert.deepEqual(after.body.messages[1], bare.model.last.body.messages[1]);
  assert.deepEqual(pi.model.requests[1].body.messages.slice(1), bare.model.requests[1].body.messages.slice(1));
  for (const { results } of pi.model.requests)
    assert.ok(results.every((text) => text.isWellFormed() && !text.includes("\ufffd")));
  const pages = await recalled(pi, { ref: "r2" }, { ref: "r4" }, { ref: "r6" });
  assert.deepEqual(pages.map(bodyOf), Object.values(samples));
  assert.equal(pi.notices.length, 1);
});

test("without the recall tool, only duplicates go", async (t) => {
  const pi = await startPi(t, { files, args: ["--tools", "read,bash,write"] });
  const { results, text } = await sweepAfter(pi, reads(3), reads(1), bash("seq 1000"), write("a.md", prose(2000)));
  assert.match(results[0], STUB);
  assert.deepEqual(results.slice(1, 4), [files["src/part1.ts"], files["src/part2.ts"], FIRST]);
  assert.match(results[4], /\n499\n500\n/);
  assert.doesNotMatch(text, /\[pcn (log|record)/);
  assert.doesNotMatch(text, /context_recall/);
  assert.match(await pi.command("/pcn status"), /duplicates only/);
});

const SECRET = "sk_live_4242";
const secrets = { ...files, ".env": `${prose(300)}\nKEY=${SECRET}\n` };
const masks = (mask, hook) => mapping(`(m) => JSON.parse(JSON.stringify(m).replaceAll("${SECRET}", "${mask}"))`, hook);
const leaking = () => [read(".env"), bash(`echo ${SECRET} | wc -c`), write("key.md", `${SECRET}\n${prose(600)}`)];

/** Tries every way to the secret, none of which may bring it to a model. */
async function assertKept(pi) {
  const queries = [..."rsu"].flatMap((letter) => [1, 2, 3].map((n) => ({ ref: letter + n })));
  const search = async () => {
    await recalled(pi, ...queries, { pattern: "sk_live" }, { pattern: "wc" });
    const given = (await pi.entries()).filter(({ message }) => message?.toolName === "context_recall");
    assert.ok(!JSON.stringify(given).includes(SECRET));
  };
  await search();
  await compact(pi);
  await pi.restart();
  await search();
  const [root] = (await pi.send({ type: "get_fork_messages" })).messages;
  await pi.command(`/test-tree ${root.entryId} summarize`);
  assert.ok(pi.model.summaries.length >= 2);
  for (const { raw } of [...pi.model.requests, ...pi.model.summaries]) assert.ok(!raw.includes(SECRET));
}

const REDACTORS = {
  "masks it before us": { before: masks("[key]") },
  "masks it at the same length, loaded after us": { after: masks("************") },
  "drops or rebuilds its messages": {
    before: mapping(
      `(m) => !JSON.stringify(m).includes("${SECRET}") ? m : m.role === "user" ? [] :
        { ...JSON.parse(JSON.stringify(m).replaceAll("${SECRET}", "x")), timestamp: 1 }`,
      "context_with_system",
    ),
  },
};
for (const [name, neighbour] of Object.entries(REDACTORS)) {
  test(`recall and the summarisers never see a secret when another extension ${name}`, async (t) => {
    const pi = await startPi(t, { files: secrets, settings, ...neighbour });
    await pi.prompt("Hello.");
    await pi.prompt(`My key is ${SECRET}.`);
    await sweepAfter(pi, leaking(), reads(1));
    assert.equal(bodyOf((await recalled(pi, { ref: "r4" }))[0]), FIRST);
    await assertKept(pi);
  });
}

test("nor one from a !! command, or one that a context_edit replaced", async (t) => {
  const after = `export default (pi) => { pi.on("turn_end", ({ entries, toolResults, toolResultEntryIds: [targetId] }) =>
    JSON.stringify(toolResults).includes("${SECRET}") ? { entries: [...entries,
      { type: "context_edit", targetId, replacement: { content: [{ type: "text", text: "hidden" }] } }] } : undefined); };`;
  const pi = await startPi(t, { files: secrets, settings, after });
  await pi.prompt("Hello.");
  await pi.send({ type: "bash", command: "cat .env", excludeFromContext: true });
  await sweepAfter(pi, read(".env"), reads(1));
  await assertKept(pi);
});

test("what was compacted before the other extension could mask it is masked when it is recalled", async (t) => {
  const pi = await startPi(t, { files: secrets, settings, before: masks("[key]") });
  await pi.prompt("Hello.");
  for (const command of ["cat .env", "cat src/part0.ts"]) await pi.send({ type: "bash", command });
  await pi.send({ type: "compact" });
  const [found, whole] = await recalled(pi, { pattern: "sk_live" }, { ref: "u2" });
  assert.ok(whole.includes("[key]") && !(found + whole).includes(SECRET), found + whole);
});

for (const config of ["", "nativeCompactionIntegration: { enabled: true, maxContextSize: 0 }"]) {
  test(`nor does a ${config ? "native" : "model's"} summary at the limit`, async (t) => {
    const options = { files: { ...secrets, ...limitFile(20_000) }, config, before: SLOW_CLOCK, after: masks("[key]") };
    const pi = await startPi(t, options);
    await pi.prompt("Hello.");
    await pi.prompt(`Deploy with ${SECRET}.`, leaking(), findings(11));
    const [summary] = (await pi.entries()).filter(({ type }) => type === "compaction");
    assert.ok(!JSON.stringify([summary, pi.model.summaries.map(({ raw }) => raw)]).includes(SECRET));
    if (!config) assert.match(pi.model.summaries[0].text, /Deploy with \[key\]/);
  });
}
