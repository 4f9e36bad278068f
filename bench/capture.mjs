// What /ctx save costs Pi's thread for a 2 MB payload, beside a bare JSON.stringify. Needs a release build.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { source } from "../__test__/support/samples.mjs";

const { ContextEngine } = createRequire(import.meta.url)("../index.js");
const BYTES = 2_000_000;
const ROUNDS = 61;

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

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

const cwd = mkdtempSync(join(tmpdir(), "pcn-bench-"));
try {
  const engine = new ContextEngine({ cwd, home: cwd, agentDir: cwd, configDirName: ".pi", sessionId: "bench" });
  engine.ctx("save", () => undefined, Date.now());
  const payloads = Object.entries({ ASCII: payloadOf(""), "with CJK and emoji": payloadOf("漢字 😀") });
  console.log(`Medians of ${ROUNDS}, in ms`);
  for (const [name, payload] of payloads) {
    const [bare, save, writer] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      const start = performance.now();
      JSON.stringify(payload);
      const stringified = performance.now();
      const written = engine.capture(JSON.stringify(payload), Date.now());
      const handedOver = performance.now();
      const warning = await written;
      if (warning) throw new Error(warning);
      bare.push(stringified - start);
      save.push(handedOver - stringified);
      writer.push(performance.now() - handedOver);
    }
    const [a, b, c] = [bare, save, writer].map(median);
    console.log(
      `${name}: JSON.stringify ${a.toFixed(2)}, save ${b.toFixed(2)} (${(b / a).toFixed(2)} times), ` +
        `then ${c.toFixed(2)} on the writer's thread`,
    );
  }
  const files = readdirSync(join(cwd, "ctx")).filter((name) => name.endsWith(".json")).length;
  if (files !== payloads.length * ROUNDS) throw new Error(`only ${files} files were written`);
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
