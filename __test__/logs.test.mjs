// Logs through Pi's real serializer for each API, held against that provider's rules.
import assert from "node:assert/strict";
import { test } from "node:test";
import { bash, idle, read } from "./support/model.mjs";
import { PIXEL, project } from "./support/samples.mjs";
import { assertExtends, LOG, limitFile, NOTE, prose, STILL_CLOCK, write } from "./support/session.mjs";
import { PROVIDERS, startThinker } from "./support/thinker.mjs";

const bulky = (name) => write(`${name}.md`, prose(600, name));
const parallel = (...steps) => ({ calls: steps.flatMap(({ calls }) => calls) });

/** Each task has a step that stays, and a bulky one whose lines ride on it. The last has only the bulky one. */
const TASKS = {
  plain: [bash("echo first"), bulky("plain"), parallel(bulky("twin"), read("src/part0.ts"))],
  image: [read("dot.png"), bulky("image")],
  error: [bash("echo broken; exit 3"), bulky("error")],
  parallel: [parallel(bash("echo left"), bash("echo right")), bulky("parallel")],
  blank: [read("empty"), bulky("blank")],
  earlier: [bulky("earlier"), bash("echo afterwards")],
  alone: [bulky("alone")],
};

for (const [name, provider] of Object.entries(PROVIDERS)) {
  test(`on ${name}, a log rides in the tool's role on any kind of result, and every request is valid`, async (t) => {
    const pi = await startThinker(t, provider, {
      files: { ...project(1), "dot.png": PIXEL, empty: "" },
      config: "strategies: {errorPurge: {enabled: false}}",
    });
    pi.model.allowsSweeps = true;
    for (const [task, steps] of Object.entries(TASKS)) await pi.prompt(`Do the ${task} task.`, steps);
    await pi.command("/pcn pin dot.png");
    await pi.prompt("Look around.", idle(14));
    await pi.command("/pcn sweep");
    const swept = await pi.prompt("Go on.", bash("echo more"));

    const carriers = swept.blocks.filter(({ text }) => LOG.test(text));
    assert.deepEqual([...new Set(carriers.map(({ kind }) => kind))], ["result"]);
    const carrierOf = (task) =>
      carriers.find(({ text }) => new RegExp(`^s\\d+ write ${task}\\.md`, "m").test(text))?.text;
    const outputs = {
      plain: "first",
      twin: "first",
      image: "Read image",
      error: "broken",
      parallel: "right",
      blank: "",
      earlier: "afterwards",
    };
    for (const [task, output] of Object.entries(outputs)) {
      assert.match(carrierOf(task), new RegExp(`^(\\[tool error\\] )?${output}.*^\\[pcn log`, "ms"));
      assert.ok(!swept.raw.includes(`The ${task} has one more thing to note, number 9`), task);
    }
    assert.ok(swept.raw.includes(PIXEL.toString("base64")));
    assert.doesNotMatch(swept.raw, /"text":"(\s|\\n)*"/);
    const notes = swept.blocks.filter(({ text }) => NOTE.test(text));
    assert.ok(notes.every(({ kind, text }) => kind === "user" && /\]\ns\d+ write alone\.md$/.test(text)));
    assert.equal(notes.length + swept.raw.includes("The alone has"), 1);

    await pi.restart();
    assertExtends(await pi.prompt("Once more."), swept);
    assert.deepEqual(pi.model.faults, []);
    assert.deepEqual(
      pi.notices.filter(({ level }) => level !== "info"),
      [],
    );
  });
}

for (const name of ["anthropic", "bedrock", "responses", "gemini", "interactions", "deepseek", "mistral"]) {
  test(`on ${name}, requests stay valid under a stopgap summary, and after a restart`, async (t) => {
    // Pi's own summary is a user message before a prompt too, so the order of roles is not held against it.
    const provider = { ...PROVIDERS[name], strict: false };
    const pi = await startThinker(t, provider, { before: STILL_CLOCK, files: limitFile(12_000) });
    pi.model.allowsSweeps = true;
    for (let n = 0; n < 12; n++) await pi.prompt(prose(2500, `topic${n}`), parallel(bash("echo a"), bash("echo b")));
    assert.match(pi.model.last.raw, /made without a model/);
    await pi.restart();
    assert.doesNotMatch(
      (await pi.prompt("Go on.", bash("echo c"))).raw,
      /topic5 has one more thing to note, number 200/,
    );
    assert.deepEqual(pi.model.faults, []);
  });
}
