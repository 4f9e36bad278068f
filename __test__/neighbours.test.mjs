// Sharing Pi with other extensions, other sessions and other kinds of tool.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, call, idle, LOCAL, read, recall, say } from "./support/model.mjs";
import { createPi, ROOT, startPi } from "./support/pi.mjs";
import { project, source } from "./support/samples.mjs";
import {
  assertExtends,
  assertPaired,
  bodyOf,
  isSwept,
  LOG,
  mapping,
  prose,
  reads,
  recalled,
  STUB,
  sweepAfter,
  write,
} from "./support/session.mjs";

const files = project(3);
const [FIRST] = Object.values(files);

/** Adds a message after the first prompt, drops the second step, and edits the third result. */
const MEDDLES = `(m, at, all) => {
  if (m === all.find(({ role }) => role === "user")) return [m, { role: "user", content: "Added.", timestamp: 1 }];
  if (m.toolCallId === "call_1" || m.content?.[0]?.id === "call_1") return [];
  return m.toolCallId === "call_2" ? { ...m, content: [{ type: "text", text: "Edited." }] } : m;
}`;

for (const [side, hook] of [
  ["before", "context"],
  ["before", "context_with_system"],
  ["after", "context_with_system"],
]) {
  test(`an extension that adds, drops and edits messages ${side} us in ${hook} has its way`, async (t) => {
    const pi = await startPi(t, { files, [side]: mapping(MEDDLES, hook) });
    const { results, text } = await sweepAfter(pi, reads(3), bash("echo untouched"), write("a.md", prose(2000)));
    assert.ok(isSwept({ text }));
    assert.equal(results.includes("Edited."), side === "before" || !/\bs3\b/.test(text));
    assert.match(text, /Do the work\.\nAdded\./);
    assert.match(text, /^\[pcn log.*\ns5 write a\.md/m);
    assert.doesNotMatch(text, /part1Rule/);
    assert.ok(pi.model.rewrites().length <= 2);
    assert.equal(bodyOf((await recalled(pi, { ref: "r1" }))[0]), FIRST);
    assertPaired(pi.model.requests);
  });
}

const twoTasks = ["a", "b"].flatMap((name) => [bash(`echo before ${name}`), write(`${name}.md`, prose(2000, name))]);
const TAKES_ONE = `m.toolCallId === "call_0" ? { ...m, content: [{ type: "text", text: "Edited." }] } : m`;
const TAKERS = {
  "replaces one result": [mapping(`(m) => ${TAKES_ONE}`, "context_with_system"), true],
  "drops one step": [
    mapping(`(m) => m.toolCallId === "call_0" || m.content?.[0]?.id === "call_0" ? [] : m`, "context_with_system"),
    true,
  ],
  "cuts every result short in the payload": [
    `export default (pi) => { pi.on("before_provider_request", ({ payload }) => {
      for (const m of payload.messages) if (m.role === "tool") m.content = m.content.slice(0, 80);
    }); };`,
    false,
  ],
};

for (const [does, [after, keepsLogs]] of Object.entries(TAKERS)) {
  test(`folded steps are back in the next request when an extension after us ${does}`, async (t) => {
    const pi = await startPi(t, { after });
    await sweepAfter(pi, twoTasks);
    const lacksStep = ({ text }) => !/"path":"a\.md"|^s2 write a\.md/m.test(text);
    assert.equal(pi.model.requests.slice(2).filter(lacksStep).length, 1);
    const next = await pi.prompt("Once more.");
    assert.match(next.text, /^s2 write a\.md.*^s4 write b\.md/ms);
    assert.doesNotMatch(next.text, /number 99/);
    assert.equal(LOG.test(next.text), keepsLogs);
    await pi.restart();
    assertExtends(await pi.prompt("Again.", idle(2)), next);
    assert.match((await recalled(pi, { ref: "r1" }))[0], /before a/);
    assertPaired(pi.model.requests);
  });
}

test("a log stays where it is when an extension after us only masks words in it", async (t) => {
  const masks = `(m) => JSON.parse(JSON.stringify(m).replace(/[ab]\\.md/g, "[masked]"))`;
  const pi = await startPi(t, { after: mapping(masks, "context_with_system") });
  const swept = await sweepAfter(pi, twoTasks);
  assert.match(swept.text, /^s2 write \[masked\]/m);
  assertExtends(await pi.prompt("Once more."), swept);
});

test("a reminder that another extension adds to prompts does not cost a summary the user's words", async (t) => {
  const before = mapping(
    `(m) => m.role === "user" ? { ...m, content: [...m.content, { type: "text", text: "Be brief." }] } : m`,
  );
  const pi = await startPi(t, { before, settings: { compaction: { keepRecentTokens: 200 } } });
  await pi.prompt("Rename the billing module.");
  await pi.prompt(prose(300));
  await pi.restart();
  await pi.send({ type: "compact" });
  assert.match(pi.model.summaries[0].text, /Rename the billing module\./);
  assert.equal(bodyOf((await recalled(pi, { ref: "u1" }))[0]), "Rename the billing module.");
});

/** A tool that runs two sessions at once inside Pi's process, each with this package. */
const SUBAGENTS = `import * as sdk from "@earendil-works/pi-coding-agent";
export default (pi) => pi.registerTool({
  name: "delegate", label: "delegate", description: "Delegates.", parameters: { type: "object", properties: {} },
  async execute(_id, _args, _signal, _update, { cwd, model }) {
    const answers = await Promise.all([1, 2].map(async (n) => {
      const resourceLoader = new sdk.DefaultResourceLoader({ cwd, agentDir: sdk.getAgentDir(), additionalExtensionPaths: [${JSON.stringify(ROOT)}] });
      await resourceLoader.reload();
      const { session } = await sdk.createAgentSession({ cwd, model, resourceLoader, sessionManager: sdk.SessionManager.inMemory(cwd) });
      for (const prompt of ["Child " + n, "/pcn sweep", "Look it up."]) await session.prompt(prompt);
      const answer = session.getLastAssistantText();
      session.dispose();
      return answer;
    }));
    return { content: [{ type: "text", text: answers.join("") }] };
  },
});`;

test("sessions in one process each have their own view and refs", async (t) => {
  const pi = await startPi(t, { models: [LOCAL], files, after: SUBAGENTS });
  await sweepAfter(pi, reads(1));
  const child = (n) => [
    read(`src/part${n}.ts`),
    ...idle(20),
    say("Read."),
    recall({ ref: "r1" }),
    ({ results }) => say(STUB.test(results[0]) ? bodyOf(results.at(-1)) : "Not swept."),
  ];
  const scripts = [[call("delegate", {}), recall({ ref: "r1" }), say("Done.")], child(1), child(2)];
  const route = (request) => {
    const next = scripts[/Child (\d)/.exec(request.text)?.[1] ?? 0].shift();
    return typeof next === "function" ? next(request) : next;
  };
  const { results } = await pi.prompt(
    "Delegate.",
    scripts.flat().map(() => route),
  );
  assert.match(results[0], STUB);
  assert.equal(results.at(-2), files["src/part1.ts"].trim() + files["src/part2.ts"].trim());
  assert.equal(bodyOf(results.at(-1)), FIRST);
});

test("a session that is not saved is swept, compacted and recalled all the same", async (t) => {
  const pi = await startPi(t, { files, args: ["--no-session"], settings: { compaction: { keepRecentTokens: 100 } } });
  assert.ok(isSwept(await sweepAfter(pi, reads(3))));
  await pi.send({ type: "compact" });
  await pi.command("/test-reload");
  assert.equal(bodyOf((await recalled(pi, { ref: "r1" }))[0]), FIRST);
  assert.match(await pi.command("/pcn doctor"), /ok +Session: not saved/);
  assert.ok(!existsSync(join(pi.home, ".pi", "agent", "sessions")));
});

test("MCP results are swept and recalled, and a tool can call other tools, recall among them", async (t) => {
  const after = `export default (pi) => pi.registerTool({
    name: "via", label: "via", description: "Calls a tool.", parameters: { type: "object", properties: {} },
    async execute(_id, { name, args }, _signal, _update, ctx) {
      const outcome = await ctx.executeTool(name, { ...args, unset: undefined });
      return { content: (outcome.result ?? outcome).content };
    },
  });`;
  const docs = {
    command: process.execPath,
    args: [join(import.meta.dirname, "support", "mcp-server.mjs")],
    exposure: "direct",
  };
  const pi = await startPi(t, {
    models: [LOCAL],
    files,
    after,
    home: { ".pi/agent/mcp.json": JSON.stringify({ mcpServers: { docs } }) },
  });
  const via = (name, args) => call("via", { name, args });
  const swept = await sweepAfter(pi, call("mcp__docs__page", { name: "guide" }), via("read", { path: "src/part0.ts" }));
  assert.match(swept.results[0], /^\[pcn r1\b/);
  assert.match(swept.results[1], /^\[pcn r2\b/);
  const { results } = await pi.prompt(
    "Look it up.",
    recall({ ref: "r1" }),
    via("context_recall", { ref: "r2" }),
    via("write", { path: "copy.ts", content: swept.results[1] }),
  );
  assert.equal(bodyOf(results.at(-3)), `A page:\n${source("guide")}`);
  assert.equal(bodyOf(results.at(-2)), FIRST);
  assert.match(results.at(-1), /^Blocked/);
  assert.equal(pi.notices.length, 1);
});

test("with no UI, notices go to standard error and the JSON stream stays JSON", async (t) => {
  const pi = await createPi(t, { config: "strategis:\n" });
  const [print, json] = await Promise.all([pi.run("-p", "Hello."), pi.run("--mode", "json", "/pcn status", "Hello.")]);
  assert.equal(print.stdout, "Done.\n");
  assert.match(print.stderr, /^pi-context-native: .*line 1: unknown field[^\n]*\n$/);
  assert.equal(json.stdout.trim().split("\n").map(JSON.parse).at(-1).type, "agent_settled");
  assert.match(json.stderr, /Pruning +paused/);
});
