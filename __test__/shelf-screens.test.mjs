// What the user sees of the system prompt, the tools and the shelf, and how they undo it.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createServingPi, launchBrowser, openTab, report, serve, shows } from "./support/dashboard.mjs";
import { CLAUDE, call, idle } from "./support/model.mjs";
import { assertNear, prose } from "./support/session.mjs";
import { defined, load, seedHistory, TOOLS, toolbox } from "./support/shelf.mjs";

const home = {
  ".pi/agent/extensions/errands/index.ts": toolbox(["tickets", "deploy"]),
  ".pi/agent/extensions/<b>sky.ts": toolbox(["weather"]),
  ".pi/agent/skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships a release.\n---\nShip it.",
};
const start = async (t, { history, ...options } = {}) =>
  seedHistory(await createServingPi(t, { home, files: { "AGENTS.md": prose(600) }, ...options }), history).start();
const FEW = { sessions: 4, used: ["weather"] };

test("before the first prompt, the map gives each source its tokens, price and last use, and names the unused one", async (t) => {
  const pi = await start(t, { history: FEW });
  const map = await pi.command("/context-map");
  assert.match(map, /^ +2(\.\d)?k +\$0\.\d+ +errands +not used in 4 sessions$/m);
  assert.match(map, /<b>sky\.ts +used 2h ago/);
  assert.match(
    map,
    /errands adds 2(\.\d)?k tokens to every call, and none of your last 4 sessions used it.* pi config/,
  );
  const parts = await pi.command("/context-map sources");
  for (const row of [/AGENTS\.md\n.* instructions/, /Skills\n.* 1 description/, / tickets +not used/, / guidelines/])
    assert.match(parts, row);

  const sum = (rows) => rows.reduce((all, { tokens }) => all + tokens, 0);
  const before = (await report(pi)).snapshot.map.sources;
  const { tokens } = await pi.prompt("Hi.");
  const after = (await report(pi)).snapshot.map.sources;
  assertNear(sum(before), tokens, 0.2, "the estimate before the first request");
  assertNear(sum(after), tokens, 0.02, "the sources");
  for (const source of after) assert.equal(sum(source.parts), source.tokens);
});

test("an MCP server is a source of its own, and a call in this session counts as a use", async (t) => {
  const docs = { command: process.execPath, args: [join(import.meta.dirname, "support", "mcp-server.mjs")] };
  const servers = JSON.stringify({ mcpServers: { docs: { ...docs, exposure: "direct" } } });
  const pi = await start(t, { home: { ".pi/agent/mcp.json": servers } });
  await pi.prompt("Look.", call("mcp__docs__page", { name: "a" }));
  assert.match(await pi.command("/context-map sources"), /MCP server docs +used just now\n.* mcp__docs__page/);
});

test("/removed lists the shelf, and restoring or pinning a tool brings it back", async (t) => {
  const pi = await start(t);
  await pi.prompt("Work.");
  const listing = await pi.command("/removed");
  assert.match(listing, /3 shelved tools/);
  assert.match(listing, /^tickets +\S+ +just now +tool definition: shelved/m);
  assert.match(await pi.command("/removed show tickets"), /service\.\n\nOriginal:\n.*The manual of tickets/);
  assert.match(await pi.command("/pcn status"), /Removed +3 shelved tools/);

  assert.match(await pi.command("/removed restore tickets"), /The model has tickets .* cache is written again/);
  assert.deepEqual(defined(await pi.prompt("Go on.")), ["tickets"]);
  await pi.command("/pcn pin deploy");
  assert.deepEqual(defined(await pi.prompt("Go on.")), ["tickets", "deploy"]);
  assert.match(await pi.command("/removed"), /1 shelved tool\./);
  await pi.command("/pcn disable");
  assert.deepEqual(defined(await pi.prompt("Go on.")), TOOLS);
});

test("a tool that is pinned before the first prompt is not shelved", async (t) => {
  const pi = await start(t);
  await pi.command("/pcn pin weather");
  assert.deepEqual(defined(await pi.prompt("Work.")), ["weather"]);
});

for (const [name, loads] of Object.entries({ "nothing loaded": [], "a load": [load("tickets")] })) {
  test(`with ${name}, the ledger's figure for bare Pi is what bare Pi is billed`, async (t) => {
    const use = loads.length ? [call("tickets", { what: "list" })] : [];
    const [ours, bare] = [await start(t, { models: [CLAUDE] }), await start(t, { models: [CLAUDE], bare: true })];
    await ours.prompt(prose(6000), idle(5), loads, use, idle(5));
    await bare.prompt(prose(6000), idle(5), use, idle(5));
    const { bill } = (await report(ours)).snapshot;
    assertNear(bill.bare, bare.model.dollars, 0.1, "bare Pi's bill");
    assert.equal(bill.parts[0].name, "shelved tools");
    assert.equal(
      bill.parts.some(({ name }) => name === "cache rewrites"),
      loads.length > 0,
    );
  });
}

test("on the page a source opens into its parts, stays open, and shows what is shelved", async (t) => {
  const browser = await launchBrowser();
  const pi = await start(t, { history: { used: ["weather"] } });
  const page = await openTab(t, browser, await serve(pi));
  t.after(() => browser.close());
  await shows(page, "#sources summary", "<b>sky.ts");
  await shows(page, "#insights", "errands adds");
  await page.locator("#sources summary", { hasText: "errands" }).click();
  await shows(page, "#sources .parts", "tickets");

  await pi.prompt("Work.", idle(2));
  await shows(page, "#sources .parts", "tickets (shelved)");
  await page.locator("#removed summary", { hasText: "tickets" }).click();
  await shows(page, "#removed pre", "The manual of tickets");
  assert.deepEqual(page.errors, []);
});
