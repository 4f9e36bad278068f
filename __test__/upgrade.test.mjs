// A session that the first stored format's own code wrote, on a Claude that binds thinking.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, CLAUDE, idle } from "./support/model.mjs";
import { createPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { assertExtends, assertPaired, bodyOf, NOTE, recalled } from "./support/session.mjs";

const files = project(3, 5);

test("old notes become logs once, and stubs, pins and the user's answer are all there", async (t) => {
  const pi = await createPi(t, { models: [CLAUDE], files });
  const sample = readFileSync(join(import.meta.dirname, "samples", "session-v1-notes.jsonl"), "utf8");
  const stored = sample.replaceAll("/project", pi.cwd);
  writeFiles(pi.scratch, { "sample.jsonl": stored });
  await pi.start("--session", join(pi.scratch, "sample.jsonl"));
  const first = await pi.prompt("Again.", { ...bash("echo new"), thinking: "Signed over the logs." });

  assert.doesNotMatch(first.text, NOTE);
  assert.match(first.text, /^s2 bash cd src && rm -rf dist →/m);
  assert.match(first.text, /^s5 bash printf '\/data\/%s' shop → \/data\/shop$/m);
  assert.ok(first.results.some((text) => text.startsWith("User wrote: never drop the table")));
  assert.ok(first.results.some((text) => text.startsWith("[pcn r6: read result, 51 lines, removed. Outline:]")));
  // All of the sample's thinking was signed over its notes, or over the history that they replaced.
  for (const { raw } of pi.model.requests) assert.doesNotMatch(raw, /weigh it up/);

  await pi.restart();
  assertExtends(await pi.prompt("Once more."), first);
  assert.match(pi.model.last.text, /Signed over the logs\./);
  assert.deepEqual([pi.model.rewrites(), pi.notices], [[], []]);
  const records = (await pi.entries()).filter(({ customType }) => customType === "pcn");
  assert.deepEqual(
    records.map(({ data }) => data.v),
    [1, 1, 2],
  );
  assert.ok(readFileSync(await pi.sessionFile(), "utf8").startsWith(stored));

  await pi.prompt("Look around.", idle(30));
  await pi.command("/pcn sweep");
  const [stubbed, folded] = await recalled(pi, { ref: "r6" }, { ref: "r5" });
  assert.deepEqual([stubbed, folded].map(bodyOf), [files["src/part0.ts"], "/data/shop"]);
  assert.ok(pi.model.last.results.some((text) => text.startsWith(files["src/part1.ts"])));
  assertPaired(pi.model.requests);
});
