// Tools that go unused stay out of requests, and come back with one call.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { BREAKER } from "./support/breaker.mjs";
import { call, idle, say } from "./support/model.mjs";
import { createPi, writeFiles } from "./support/pi.mjs";
import { assertExtends } from "./support/session.mjs";
import { databaseOf, defined, LOADER, load, seedHistory, TOOLS, toolbox } from "./support/shelf.mjs";

const start = async (t, { history, ...options } = {}) =>
  seedHistory(await createPi(t, { before: toolbox(), ...options }), history).start();
const declared = ({ body }) => body.tools.map((tool) => tool.function.name);

test("ten real sessions and 300 steps without a call shelve a tool, and one call brings it back next time", async (t) => {
  const pi = await (await createPi(t, { before: toolbox() })).start();
  for (let session = 0; session < 10; session++) {
    const last = await pi.prompt("Work.", call("weather", { what: "a private matter" }), idle(28));
    assert.deepEqual(defined(last), TOOLS);
    await pi.send({ type: "new_session" });
  }
  assert.deepEqual(defined(await pi.prompt("Work.")), ["weather"]);
  await pi.prompt("More.", load("deploy"), call("deploy", { what: "it" }));
  await pi.send({ type: "new_session" });
  assert.deepEqual(defined(await pi.prompt("Work.")), ["weather", "deploy"]);

  await pi.stop();
  const database = new DatabaseSync(databaseOf(pi));
  const rows = database.prepare("SELECT * FROM tools").all();
  database.close();
  const sum = (tool, column) => rows.filter(({ name }) => name === tool).reduce((all, row) => all + row[column], 0);
  assert.deepEqual([sum("weather", "calls"), sum("tickets", "calls"), sum("tickets", "steps")], [10, 0, 305]);
  assert.doesNotMatch(JSON.stringify(rows), /private/);
});

test("the model sees a name and a first sentence, and loading brings the definition and the guidelines", async (t) => {
  const pi = await start(t);
  const last = await pi.prompt("Work.", load("tickets", "nonsense"), call("tickets", { what: "list" }));
  const [first] = pi.model.requests;
  assert.deepEqual(defined(first), []);
  assert.match(first.text, /- deploy: All about deploy\\n- tickets: Works with the tickets service\.\\n- weather/);
  assert.doesNotMatch(first.text, /Mind the rule|All about tickets/);
  assert.deepEqual(defined(last), ["tickets"]);
  assert.match(last.text, /Mind the rule of tickets/);
  assert.deepEqual(last.results, [
    "Loaded, and ready to call: tickets.\nUnknown or switched off: nonsense.",
    "tickets did list",
  ]);
});

test("a direct call to a shelved tool works, and one with wrong arguments brings its definition", async (t) => {
  const pi = await start(t);
  const last = await pi.prompt("Work.", call("weather", { what: "rain" }), call("deploy", {}));
  assert.equal(last.results[0], "weather did rain");
  assert.deepEqual(defined(last), ["weather", "deploy"]);
});

const UNCHANGED = {
  "nine sessions": { history: { sessions: 9, steps: 40 } },
  "290 steps": { history: { steps: 29 } },
  "bare Pi's tools": { before: undefined, history: { tools: ["read", "bash", "edit", "write", "context_recall"] } },
  "requests so large that a load would cost more than the shelf saves": { history: { tokens: 150_000 } },
  "tools.shelve: false": { config: "tools:\n  shelve: false\n" },
  "a list after --tools": { args: ["--tools", `read,${TOOLS}`] },
  "codemode hiding the tools": { settings: { defaultTools: ["+codemode"], codemode: { mode: "only" } } },
};
for (const [name, options] of Object.entries(UNCHANGED)) {
  test(`with ${name}, nothing is shelved and nothing is added`, async (t) => {
    const pi = await start(t, options);
    const { raw } = await pi.prompt("Work.");
    assert.ok(!raw.includes(LOADER));
    assert.equal(raw.includes("tickets"), !("before" in options));
  });
}

test("a tool stays if it is Pi's, asks the user, ends a run, is kept by the config, or is named anywhere", async (t) => {
  const kept = "grep ask_user submit_result in_prompt in_skill in_agents in_flag in_config".split(" ");
  const tools = [...kept, ...TOOLS];
  const pi = await start(t, {
    before: toolbox(tools),
    history: { tools },
    config: "tools:\n  keep: [in_conf*]\n",
    args: ["--tools", "+in_flag"],
    files: { "AGENTS.md": "Always use `in_agents`." },
    home: { ".pi/agent/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships.\n---\nCall in_skill." },
  });
  const first = await pi.prompt("/skill:ship and then in_prompt, whatever the weathervane says");
  assert.deepEqual(defined(first, tools), kept);
  assert.ok(declared(first).includes("context_recall"));
});

test("resume, reload and a fork send the same prefix, whatever the history says by then", async (t) => {
  const pi = await start(t);
  let before = await pi.prompt("Work.", load("deploy"), call("deploy", { what: "it" }));
  for (const change of [() => pi.restart(), () => pi.command("/test-reload"), () => pi.send({ type: "clone" })]) {
    await change();
    const after = await pi.prompt("Go on with the weather.");
    assertExtends(after, before);
    assert.deepEqual(defined(after), ["deploy"]);
    before = after;
  }
});

test("the shelf and what was loaded from it outlast a compaction", async (t) => {
  const pi = await start(t, { settings: { compaction: { keepRecentTokens: 10 } } });
  await pi.prompt("Work.", load("deploy"), idle(3), say("Finished. ".repeat(50)));
  await pi.prompt("More.");
  await pi.send({ type: "compact" });
  assert.deepEqual(defined(await pi.prompt("Go on.")), ["deploy"]);
  assert.deepEqual(defined(await pi.prompt("Again.", load("weather"))), ["weather", "deploy"]);
});

const SWITCH = `pi.registerCommand("only", { handler: (names) => pi.setActiveTools(names.split(" ")) });`;

test("a tool that another extension switched off is neither listed nor loaded", async (t) => {
  const pi = await start(t, { before: toolbox(TOOLS, SWITCH) });
  await pi.prompt("Work.");
  await pi.command(`/only read weather ${LOADER}`);
  const last = await pi.prompt("Plan.", load("deploy"), call("deploy", { what: "it" }));
  assert.equal(last.results[0], "Unknown or switched off: deploy.\nYou can load: weather.");
  assert.match(last.results[1], /not found/);
  assert.doesNotMatch(JSON.stringify(last.body.tools), /deploy/);
});

test("when a plan mode switches the loader off, the tools that it left on are declared", async (t) => {
  const pi = await start(t, { before: toolbox(TOOLS, SWITCH) });
  await pi.prompt("Work.");
  await pi.command("/only read weather");
  assert.deepEqual(declared(await pi.prompt("Plan.")), ["read", "weather"]);
});

test("switching the shelf off, or removing the package, gives a running session its tools back", async (t) => {
  const pi = await start(t);
  assert.deepEqual(defined(await pi.prompt("Work.")), []);
  pi.options.bare = true;
  await pi.restart();
  assert.deepEqual(defined(await pi.prompt("Go on.")), TOOLS);

  const other = await start(t);
  assert.deepEqual(defined(await other.prompt("Work.")), []);
  writeFiles(other.home, { ".pi-ninja/config.yaml": "tools:\n  shelve: false\n" });
  assert.deepEqual(defined(await other.prompt("Go on.")), TOOLS);
});

test("if the engine fails while loading, every tool is declared", async (t) => {
  const pi = await start(t, { after: BREAKER });
  await pi.prompt("Work.");
  await pi.command("/break loadTools");
  const last = await pi.prompt("Go on.", load("deploy"));
  assert.match(last.results[0], /All tools are declared/);
  assert.deepEqual(defined(last), TOOLS);
});

test("a run that another extension's message starts gets a shelf too, without the tools that it names", async (t) => {
  const nudge = `pi.registerCommand("nudge", { handler: async () =>
    pi.sendMessage({ customType: "nudge", content: "Check the weather." }, { triggerTurn: true }) });`;
  const pi = await start(t, { before: toolbox(TOOLS, nudge) });
  await pi.prompt("/nudge");
  assert.deepEqual([defined(pi.model.last), pi.notices], [["weather"], []]);
});
