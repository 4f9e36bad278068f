// Setting up sessions, and looking at what was sent and stored.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { call, idle, read, recall } from "./model.mjs";

export const STUB = /^\[pcn r\d+/;
export const NOTE = /\[pcn record/;
export const LOG = /^\[pcn log/m;

/** An extension under which every step takes 20 seconds, as it does with a real model. */
export const SLOW_CLOCK = `export default (pi) => {
  let ahead = 0;
  for (const clock of [Date, performance]) {
    const now = clock.now.bind(clock);
    clock.now = () => now() + ahead;
  }
  pi.on("tool_result", () => { ahead += 20_000; });
};`;

/** An extension under which no time passes, however slow the machine. */
export const STILL_CLOCK = `export default () => {
  for (const clock of [Date, performance]) {
    const now = clock.now();
    clock.now = () => now;
  }
};`;

/** An extension that maps each message of a request to others, given as the source of a function. */
export const mapping = (map, hook = "context") =>
  `export default (pi) => { pi.on("${hook}", ({ messages }) => ({ messages: messages.flatMap(${map}) })); };`;

export const limitFile = (tokens, rest) => ({
  ".pi/max-context.json": JSON.stringify({ maxContextTokens: tokens, ...rest }),
});

/** About `tokens` tokens of plain sentences. */
export const prose = (tokens, topic = "module") =>
  Array.from(
    { length: Math.ceil(tokens / 12) },
    (_, n) => `The ${topic} has one more thing to note, number ${n}.`,
  ).join("\n");

export const write = (path, content) => call("write", { path, content });
export const reads = (count, from = 0) => Array.from({ length: count }, (_, n) => read(`src/part${from + n}.ts`));

/** Steps whose narration no sweep may remove, each of about `tokens`. */
export const findings = (count, tokens = 2000) =>
  idle(count).map((step, n) => ({ ...step, text: prose(tokens, `finding${n}`) }));

/** Runs these steps, lets them grow old, sweeps, and returns the next request. */
export async function sweepAfter(pi, ...steps) {
  await pi.prompt("Do the work.", ...steps, idle(20));
  await pi.command("/pcn sweep");
  return pi.prompt("Go on.");
}

/** The first result is a stub, or its step is in a log or a note. */
export const isSwept = ({ text }) => /^\[pcn r1\b|^\[pcn (log|record).*\ns1 /m.test(text);

/** What the model gets for each of these queries. */
export async function recalled(pi, ...queries) {
  const { results } = await pi.prompt("Look it up.", { calls: queries.flatMap((query) => recall(query).calls) });
  return results.slice(-queries.length);
}

/** A recalled page without its heading. */
export const bodyOf = (page) => page.slice(page.indexOf("\n") + 1);

export const compactions = async (pi) => (await pi.entries()).filter(({ type }) => type === "compaction");
export const sweeps = async (pi) =>
  (await pi.entries()).filter(({ customType, data }) => customType === "pcn" && data.cause !== "arrival");
export const largest = (requests) => Math.max(...requests.map(({ tokens }) => tokens));

/** Every call is answered before anything else is said, and no result lacks its call. */
export function assertPaired(requests) {
  for (const { blocks } of requests) {
    const open = [];
    for (const { kind, id } of blocks) {
      if (kind === "call") open.push(id);
      if (kind === "result") assert.equal(open.splice(open.indexOf(id), 1)[0], id, "a result without its call");
      if (kind === "user") assert.deepEqual(open, [], "a call without its result");
    }
    assert.deepEqual(open, [], "a call without its result");
  }
}

/** `later` starts with all that `earlier` sent. */
export function assertExtends(later, earlier) {
  const sent = ({ blocks }) => blocks.map(({ kind, id, text }) => `${kind} ${id} ${text}`);
  assert.deepEqual(sent(later).slice(0, earlier.blocks.length), sent(earlier));
}

/** Quits, changes the text of the session file, and resumes. */
export async function resumeEdited(pi, edit) {
  const file = await pi.sessionFile();
  await pi.stop();
  writeFileSync(file, edit(readFileSync(file, "utf8")));
  return pi.start("--session", file);
}

/** The same, for a function that changes the list of entries. They stay one branch. */
export const resumeWithEntries = (pi, edit) =>
  resumeEdited(pi, (text) => {
    const [header, ...before] = text.trim().split("\n").map(JSON.parse);
    const entries = edit(before).map((entry, at, all) => ({ ...entry, parentId: all[at - 1]?.id ?? null }));
    return `${[header, ...entries].map((entry) => JSON.stringify(entry)).join("\n")}\n`;
  });

/** The first truthy value of `holds`. */
export async function until(holds, describe = () => String(holds)) {
  const deadline = performance.now() + 180_000;
  for (;;) {
    const value = await holds();
    if (value) return value;
    assert.ok(performance.now() < deadline, `Still waiting for ${describe()}`);
    await setTimeout(25);
  }
}

/** `actual` is within `share` of `expected`, or within `slack` of it. */
export function assertNear(actual, expected, share, what, slack = 0) {
  assert.ok(Math.abs(actual - expected) <= Math.max(share * expected, slack), `${what}: ${actual} against ${expected}`);
}
