// Very large input. These tests check results; `core/src/tests/fuzz.rs` checks that work grows linearly.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, statSync } from "node:fs";

import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Branch } from "./support/branch.mjs";
import { bash, CLAUDE, call, idle, recall } from "./support/model.mjs";
import { createPi, startPi } from "./support/pi.mjs";
import { PIXEL, source } from "./support/samples.mjs";

const MIB = 1024 * 1024;

function openBranch(t, contextWindow = 0) {
  const home = mkdtempSync(join(tmpdir(), "pcn-test-"));
  t.after(() => rmSync(home, { recursive: true, force: true }));
  return new Branch(home, { ...CLAUDE, contextWindow });
}

for (const [name, filler] of Object.entries({
  "a 5 MB line": "var a=b(c);".repeat(480_000),
  "40,000 blank lines": "\n".repeat(40_000),
  "50,000 digits": "7".repeat(50_000),
  "a 1 MB line of CJK and emoji": "漢😀".repeat(150_000),
  "100,000 redraws": `${"\x1b[2K12%\r".repeat(100_000)}\n${"made\n".repeat(400)}`,
})) {
  test(`${name} is swept to a small stub, whole as a fresh read, and comes back`, (t) => {
    const [branch, text] = [openBranch(t), `first\n${filler}\nerror: needle\n${"after\n".repeat(80)}`];
    const [output, read] = [
      branch.step("bash", { command: "make" }, text),
      branch.step("read", { path: "a.js" }, text),
    ];
    const fresh = branch.changes.get(output)?.text ?? text;
    if (/[\n]{2}|\r/.test(filler)) assert.match(fresh, /^first\n.{0,200}\[pcn r1: .{0,200}error: needle/s);
    else assert.ok(fresh === text);
    assert.equal(branch.changes.get(read)?.text, undefined);
    branch.sweep();
    const swept = [...branch.changes.values()].flatMap(({ text, log }) => [text ?? "", log ?? ""]).join("\n");
    assert.ok(swept.length < 16_000 && swept.isWellFormed());
    assert.match(swept, /\br1\b.*error: needle.*\br2\b/s);
    const [, offset] = branch.recall({ ref: "r2", pattern: "needle" }).match(/(\d+): error: needle/);
    assert.match(branch.recall({ ref: "r1", offset: Number(offset), limit: 2 }), /:\nerror: needle\nafter\n$/);
  });
}

test("6 MB of history stays inside the window, resumes the same, and can be searched", (t) => {
  const branch = openBranch(t, 200_000);
  const ids = Array.from({ length: 600 }, (_, n) => branch.step("read", { path: `${n}.ts` }, source(`part${n}`)));
  assert.ok(JSON.stringify(branch.entries).length > 6e6);
  const sent = () => ids.map((id) => JSON.stringify(branch.changes.get(id) ?? branch.entries[id.slice(1)]));
  const before = sent();
  assert.ok(before.join("").length < 4 * 200_000);
  branch.restart();
  assert.deepEqual(sent(), before);
  assert.match(branch.recall({ pattern: "the body of part3 29" }), /^r4, read 3\.ts:\n {2}\d+: /);
});

test("a result past 32 MiB is left untouched, and the rest is still shaped", (t) => {
  const dump = (branch) => branch.step("bash", { command: "dump" }, `${"x".repeat(32 * MIB)}\nneedle`);
  const [branch, bounded] = [openBranch(t, 0), openBranch(t, 200_000)];
  const huge = dump(branch);
  // It cannot be paged, so where it cannot fit, a stopgap summary stands for its step.
  assert.equal(bounded.changes.get(dump(bounded)).hidden, true);
  const small = branch.step("read", { path: "a.ts" }, source("small"));
  branch.sweep();
  assert.equal(branch.changes.get(huge), undefined);
  assert.match(branch.changes.get(small).text, /^\[pcn r2/);
  assert.match(branch.recall({ ref: "r1", pattern: "needle" }), /: needle/);
});

const TOOLS = `export default (pi) => {
  const tool = (name, content) => pi.registerTool({
    name, label: name, description: name, parameters: { type: "object", properties: {} },
    execute: async () => ({ content: content() }),
  });
  tool("dump", () => [{ type: "text", text: Array.from({ length: 500000 }, (_, n) => "record " + (n + 1) + " of the export, all in order.").join("\\n") }]);
  tool("screens", () => Array(10).fill({ type: "image", mimeType: "image/png", data: "${PIXEL.toString("base64")}" }));
};`;

test("in Pi, a 20 MB result is paged to fit the window, and its end can be recalled", async (t) => {
  const pi = await createPi(t, { before: TOOLS, models: [{ ...CLAUDE, contextWindow: 60_000, maxTokens: 4000 }] });
  pi.model.replies.push(call("dump", {}), recall({ ref: "r1", offset: 500_000 }));
  const file = join(pi.scratch, "session.jsonl");
  assert.deepEqual(await pi.run("--session", file, "-p", "Export."), { stdout: "Done.\n", stderr: "", code: 0 });
  assert.match(pi.model.requests[1].results[0], /^record 1 of.*\[pcn r1: lines \d+-500000 do not fit/s);
  assert.match(pi.model.last.results.at(-1), /:\nrecord 500000 of the export, all in order\.$/);
  assert.ok(pi.model.requests.every(({ tokens }) => tokens < 60_000));
  assert.ok(statSync(file).size > 20e6);
});

test("in Pi, 200 images never overfill the window, and the first come back", async (t) => {
  const pi = await startPi(t, { before: TOOLS, models: [CLAUDE], settings: { images: { autoResize: false } } });
  const shots = Array.from({ length: 20 }, () => call("screens", {}));
  const last = await pi.prompt("Watch.", shots, idle(2), recall({ ref: "r1" }));
  assert.ok(pi.model.requests.every(({ tokens }) => tokens < 200_000));
  assert.match(last.results[0], /^\[pcn r1: .*10 images/);
  assert.equal(last.blocks.at(-1).images, 10);
  assert.deepEqual(pi.notices, []);
});

test("in Pi, a giant line and digits reach the model as Pi gives them, and repeated lines as a count", async (t) => {
  const files = { line: "ab".repeat(2_500_000), same: `${"waiting\n".repeat(40_000)}end`, digits: "7".repeat(50_000) };
  const printer = "process.stdout.write(require('fs').readFileSync(process.argv[2]))";
  const pi = await startPi(t, { files: { ...files, "print.cjs": printer } });
  const { results } = await pi.prompt(
    "Print.",
    Object.keys(files).map((name) => bash(`node print.cjs ${name}`)),
  );
  assert.equal(results.length, 3);
  const given = (await pi.entries()).filter(({ message }) => message?.role === "toolResult");
  for (const index of [0, 2]) assert.ok(results[index] === given[index].message.content[0].text);
  assert.match(results[1], /^waiting\n\[pcn r2: .*\d{4}.*\]\nend/);
  assert.deepEqual(pi.notices, []);
});

test("100 reloads of a 4 MB session keep none of the engines that they replace", async (t) => {
  // Memory outside JavaScript's heap, which Pi's own reloading makes grow.
  const before = `export default (pi) => pi.registerCommand("native-memory", { handler: (_args, ctx) => {
    const { rss, heapTotal } = process.memoryUsage();
    ctx.ui.notify(String(rss - heapTotal));
  } });`;
  const pi = await startPi(t, { before, models: [{ ...CLAUDE, contextWindow: 10_000_000 }] });
  await pi.prompt("word ".repeat((4 * MIB) / 5));
  const after = async (reloads) => {
    for (let count = 0; count < reloads; count++) await pi.command("/test-reload");
    return Number(await pi.command("/native-memory"));
  };
  const [settled, later] = [await after(5), await after(100)];
  assert.ok(later - settled < 100 * MIB, `grew by ${(later - settled) / MIB} MB, where a leak would be 400 MB`);
  t.diagnostic(`grew by ${Math.round((later - settled) / MIB)} MB`);
});
