// What /ctx save costs Pi's thread for a 2 MB payload, beside a bare JSON.stringify. Needs a release build.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";

import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Branch } from "../__test__/support/branch.mjs";
import { source } from "../__test__/support/samples.mjs";

const BYTES = 2_000_000;
const BATCHES = 5;
const CALLS = 20;

function payloadOf(suffix) {
  const messages = [];
  for (let bytes = 0; bytes < BYTES; bytes += JSON.stringify(messages.slice(-2)).length) {
    const id = `call_${messages.length}`;
    const content = source(`part${messages.length}`, 12) + suffix;
    messages.push(
      { role: "assistant", content: [{ type: "tool_use", id, name: "read", input: { path: `src/${id}.ts` } }] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
    );
  }
  return JSON.parse(JSON.stringify({ model: "any", messages }));
}

/**
 * Milliseconds that this thread runs for each call, which a busy machine disturbs less than the clock.
 * A batch is timed whole, so that it pays for its own garbage.
 */
async function cost(work) {
  const start = process.threadCpuUsage();
  for (let call = 0; call < CALLS; call++) await Promise.all([work(), setImmediate()]);
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / 1000 / CALLS;
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

const cwd = mkdtempSync(join(tmpdir(), "pcn-bench-"));
try {
  const { engine } = new Branch(cwd, {});
  engine.ctx("save", () => undefined, Date.now());
  const payloads = Object.entries({ ASCII: payloadOf(""), "with CJK and emoji": payloadOf("漢字 😀") });
  console.log(`CPU time on the calling thread, median of ${BATCHES} batches of ${CALLS} calls`);
  for (const [name, payload] of payloads) {
    const [bare, save] = [[], []];
    for (let batch = 0; batch < BATCHES; batch++) {
      bare.push(await cost(() => JSON.stringify(payload)));
      save.push(await cost(() => engine.capture(JSON.stringify(payload), Date.now())));
    }
    const [a, b] = [bare, save].map(median);
    console.log(`${name}: JSON.stringify ${a.toFixed(2)} ms, save ${b.toFixed(2)} ms, ${(b / a).toFixed(2)} times`);
  }
  const files = readdirSync(join(cwd, "ctx")).filter((name) => name.endsWith(".json")).length;
  if (files !== payloads.length * BATCHES * CALLS) throw new Error(`only ${files} files were written`);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
