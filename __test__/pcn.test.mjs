// /pcn, its markers and config.yaml.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, CLAUDE, idle, LOCAL, say, UNCACHED } from "./support/model.mjs";
import { createPi, startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import { assertExtends, assertNear, isSwept, prose, reads, sweepAfter } from "./support/session.mjs";
import { advance, SHORT_HOLDS, sweep } from "./support/stubs.mjs";

const files = project(3);
const CONFIG = ".pi-ninja/config.yaml";
const marker = (pi, name) => existsSync(join(pi.cwd, ".pi", ".pi-ninja", name));

test("/pcn sweep says what it freed and what that costs, as its dry run did, and status agrees", async (t) => {
  const pi = await startPi(t, { models: [CLAUDE], files });
  assert.match(await pi.command("/pcn sweep"), /^Nothing to sweep/);
  // So much text stays that no sweep pays by itself.
  const before = await pi.prompt(prose(90_000), reads(3), idle(20));
  const stored = (await pi.entries()).length;
  const preview = await pi.command("/pcn sweep --dry-run");
  assert.deepEqual(preview.match(/src\/part\d.ts/g), Object.keys(files));
  assert.equal((await pi.entries()).length, stored);
  const said = await pi.command("/pcn sweep");
  assert.ok(preview.includes(said.replace("Swept", "A sweep would take")), preview);
  const [, freed, price] = /^Swept 3 items.* ([\d.]+)k tokens.* \$([\d.]+) once.*pays after \d+ calls/.exec(said);
  const after = await pi.prompt("Go on.");
  const near = (stated, real) => assert.ok(Math.abs(stated / real - 1) < 0.25, `${stated} for ${real}`);
  near(1000 * freed, before.tokens - after.tokens);
  near(price, ((after.tokens - after.cached) * (CLAUDE.cost.cacheWrite - CLAUDE.cost.cacheRead)) / 1e6);
  const status = await pi.command("/pcn");
  assert.match(status, /Pruning +on\n.*1 sweep\nRemoved +3 items/);
  near(1000 * /about (\d+)k/.exec(status)[1], after.tokens);
  assert.ok(!existsSync(join(pi.cwd, ".pi")));
});

test("where calls have shown that there is no cache, a restore is priced at the full rate and with no rewrite", async (t) => {
  const pi = await startPi(t, { models: [UNCACHED], files });
  pi.model.caches = false;
  const swept = await sweepAfter(pi, reads(3));
  const said = await pi.command("/removed restore r1 r2 r1");
  const [, price] =
    /^Restored 2 items.*No cache has to be rewritten.* about \$([\d.]+) more/.exec(said) ?? assert.fail(said);
  const growth = (await pi.prompt("Go on.")).tokens - swept.tokens;
  assertNear(Number(price), (100 * growth * UNCACHED.cost.input) / 1e6, 0.25, said);
});

test("disable returns to the raw history, enable prunes again, and both use the marker", async (t) => {
  const pi = await startPi(t, { models: [LOCAL], files });
  assert.ok(isSwept(await sweepAfter(pi, reads(3))));
  assert.match(await pi.command("/pcn disable"), /whole history again/);
  assert.ok(marker(pi, ".pcn_disabled"));
  await pi.restart();
  const { results } = await sweepAfter(pi, bash("seq 1000"));
  assert.deepEqual(results.slice(0, 3), Object.values(files));
  assert.ok(results.every((text) => !text.includes("[pcn")));
  assert.match(pi.footer, /^pcn off/);
  await pi.command("/pcn ENABLE");
  assert.ok(!marker(pi, ".pcn_disabled"));
  assert.ok(isSwept(await sweepAfter(pi)));

  await pi.command("/pcn disable dashboard");
  assert.ok(marker(pi, ".pcn_dashboard_disabled"));
  assert.match(await pi.command("/pcn status"), /Pruning +on.*Dashboard +off/s);
  await pi.command("/pcn enable  dashboard");
  assert.ok(!marker(pi, ".pcn_dashboard_disabled"));
  assert.match(await pi.command("/pcn enable dashbord"), /Did you mean \/pcn enable dashboard\?$/);
});

test("a marker made by hand counts, and one that cannot be made is an error", async (t) => {
  const pi = await createPi(t, { files: { ".pi/.pi-ninja/.pcn_disabled": "" } });
  assert.match((await pi.run("-p", "/pcn status")).stdout, /^Pruning +off/);
  const blocked = await startPi(t, { files: { ".pi/.pi-ninja": "a file" } });
  assert.match(await blocked.command("/pcn disable"), /\.pcn_disabled: /);
  assert.match(await blocked.command("/pcn status"), /^Pruning +on/);
});

test("doctor checks real things, and its export holds no text of the conversation", async (t) => {
  const rival = 'export default (pi) => pi.registerCommand("dcp", { handler() {} });';
  const pi = await startPi(t, { models: [CLAUDE], files });
  await sweepAfter(pi, reads(3), bash("echo marmalade"));
  const report = await pi.command("/pcn doctor");
  assert.doesNotMatch(report, /WARN/);
  assert.match(report, /Addon: \d.*Pi: 1\.\d+.*stored in .*jsonl.*binds thinking/s);
  const path = /^Saved (.*)/.exec(await pi.command("/pcn export"))[1];
  const exported = readFileSync(path, "utf8");
  assert.ok(exported.includes(report));
  assert.doesNotMatch(exported, /marmalade|part0|Do the work/);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.equal(readdirSync(join(path, "..")).length, 1);

  writeFiles(pi.home, { ".pi/agent/extensions/pi-dcp/index.ts": rival });
  await pi.command("/test-reload");
  assert.match(await pi.command("/pcn doctor"), /^1 problem found\..*WARN +Neighbours: pi-dcp may prune too/s);
});

test("the TUI completes /pcn's arguments and shows its answer", async (t) => {
  const { screen } = await openScreen(t);
  screen.press("-l", "/pcn do");
  await screen.shows(/check the installation/);
  screen.press("Tab");
  await screen.shows(/\/pcn doctor/);
  screen.press("Enter");
  await screen.shows(/ok +Addon/);
});

test("commands take the usual synonyms, and a typo gets a suggestion", async (t) => {
  const pi = await startPi(t, { models: [LOCAL], files });
  await sweepAfter(pi, reads(3));
  for (const [command, answer] of [
    ["/pcn restore r3", /^Restored r3/],
    ["/removed restore ./src/part0.ts", /^Restored r1 \(read src\/part0.ts\)/],
    ["/removed restore src/prat1.ts", /No ref or file matches .* Did you mean src\/part1.ts\?/],
    ["/removed r2", /^Sent instead:/],
    ["/removed src/part1.ts", /^Sent instead:/],
    ["/removed pin", /^Nothing is pinned/],
    ["/max-context 50k", /^Limit: 50k/],
    ["/max-context status", /^Limit: 50k/],
    ["/max-context help", /^\/max-context 50k/],
    ["/max-context disable", /^No limit/],
    ["/max-context of", /Did you mean \/max-context off\?$/],
    ["/removed ls part1", /^Out of the context: 1 of /],
    ["/ctx save on", /save: on/],
    ["/ctx save on", /already on/],
    ["/ctx save off", /save: off/],
    ["/ctx think off", /think OFF/],
    ["/ctx think on", /think ON/],
    ["/pcn dashboard off", /dashboard is off/],
    ["/pcn off", /^Off for this project/],
    ["/pcn on", /^On for this project/],
    ["/pcn stauts", /^Unknown: \/pcn stauts\. Did you mean \/pcn status\?$/],
    ["/pcn swep --dryrun", /Did you mean \/pcn sweep --dry-run\?$/],
    ["/removed restroe r2", /Did you mean \/removed restore r2\?$/],
    ["/ctx dif", /Did you mean \/ctx diff\?$/],
    ["/context-map stpo", /Did you mean \/context-map stop\?$/],
    ["/pcn banana", /^Unknown: \/pcn banana\n\/pcn status/],
  ])
    assert.match(await pi.command(command), answer);
});

test("in the terminal a sweep leaves one line, which expands, survives a reload and is never sent", async (t) => {
  const { pi, screen } = await openScreen(t, { files, config: SHORT_HOLDS, settings: { quietStartup: false } });
  await screen.shows(/\[Extensions\]\n.*pi-context-native/);
  pi.model.replies.push(...reads(3), ...idle(9), say("All read."));
  await screen.enter("Read.");
  await screen.shows(/All read\./);
  const line = /Swept .*, freeing about \S+ tokens: keeping them cost more \(ctrl\+o to list\)/g;
  await screen.enter("/test-reload");
  await screen.shows(/Reloaded/);
  assert.equal(screen.text().match(line)?.length, 1, screen.text());
  screen.press("C-o");
  await screen.shows(/cost more *\n +[rs]\d +\S+ +.*read src\/part\d.ts: /);
  assert.doesNotMatch(pi.model.last.raw, /Swept/);

  for (const [typed, offered] of [
    ["/removed restore r", /r\d +read src\/part/],
    ["/pcn pin part2", /src\/part2.ts +file/],
    ["/removed list re", /read +tool/],
  ]) {
    screen.press("-l", typed);
    await screen.shows(offered);
    screen.press("C-u");
  }
});

const EVERY_KEY = `# Every key of Pi Context Ninja.
strategies:
  shortCircuit: { enabled: true, minTokens: 8000 }
  codeFilter: { enabled: true, keepDocstrings: true, maxBodyLines: 200, keepImports: true }
  truncation: { enabled: true, headLines: 100, tailLines: 50, minLines: 300 }
  deduplication:
    enabled: true
    maxOccurrences: 2
    protectedTools:
      - write
      - edit
  errorPurge: { enabled: true, maxTurnsAgo: 3 }
backgroundIndexing: { enabled: true, minRangeTurns: 8, protectedTools: [task, job, irc] }
analytics: { enabled: true, dbPath: "", retentionDays: 30 }
dashboard: { enabled: false, port: 48900, bindHost: "127.0.0.1" }
nativeCompactionIntegration: { enabled: false, fallbackOnFailure: true, maxContextSize: 32768 }
systemHint: { enabled: true, text: "Leave the context to us.", frequency: "once_per_session" }
`;

test("a config with every key of Pi Context Ninja loads, from PCN_CONFIG_PATH too", async (t) => {
  const pi = await startPi(t, { files, home: { "my.yml": EVERY_KEY }, env: { PCN_CONFIG_PATH: "~/my.yml" } });
  assert.deepEqual(pi.notices, []);
  const { text } = await sweepAfter(pi, reads(3));
  assert.match(text, /Leave the context to us\./);
  assert.ok(isSwept({ text }));
  const missing = await startPi(t, { env: { PCN_CONFIG_PATH: "nowhere.yml" } });
  assert.match(missing.notices[0].text, /nowhere\.yml, which does not exist/);
});

test("a config as people save it gives the same result as a clean one", async (t) => {
  const clean =
    "backgroundIndexing: {enabled: false}\nstrategies:\n  truncation:\n    headLines: 7\n    tailLines: 3\n";
  const pi = await startPi(t);
  const forms = [
    clean,
    `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    clean.replaceAll("\n", "\r"),
    Buffer.from(`\ufeff${clean}`, "utf16le"),
    Buffer.from(`# Größe\n---\n${clean}analytics:\nsystemHint: {}\n...\n`, "latin1"),
    clean.replace("7", '"7"  # few').replace("3\n", "'3'\t"),
    '{"backgroundIndexing": {"enabled": false}, "strategies": {"truncation": {"headLines": 7, "tailLines": 3}}}',
  ];
  for (const form of forms) {
    writeFiles(pi.home, { [CONFIG]: form });
    await pi.send({ type: "new_session" });
    await pi.prompt("Count.", bash("seq 1000"), advance(4));
    const { results } = await sweep(pi);
    assert.match(results[0], /^(\d+\n){7}\[pcn .*\n998\n999\n1000\n?$/, `${form}`);
  }
  assert.deepEqual(
    pi.notices.filter(({ level }) => level !== "info"),
    [],
  );
});

test("a bad config gives one notice with the line and cause, and nothing more is removed", async (t) => {
  const pi = await startPi(t, { files, config: "strategies:\n" });
  const swept = await sweepAfter(pi, reads(1));
  assert.ok(isSwept(swept));
  const broken = {
    "dashboard:\n  port: [1,\n": /line [23]: /,
    "strategies:\n  truncaton:\n    enabled: false\n": /line 2: unknown field `truncaton`/,
    "strategies:\n  truncation:\n    minLines: 20\n": /line 3: minLines \(20\) is below headLines/,
    "strategies:\n\ttruncation: {}\n": /line 2: .*tab/,
    "backgroundIndexing:\n  protectedTools: read\n": /line 2: /,
  };
  for (const [config, cause] of Object.entries(broken)) {
    writeFiles(pi.home, { [CONFIG]: config });
    pi.notices.length = 0;
    await pi.prompt("One.");
    const request = await pi.prompt("Two.", bash("seq 1000"));
    assert.equal(pi.notices.length, 1);
    assert.match(pi.notices[0].text, cause);
    assert.match(request.results.at(-1), /\n499\n500\n/);
    assertExtends(request, swept);
    assert.match(await pi.command("/pcn status"), /paused until the config is fixed/);
  }
  assert.match(pi.footer, /^pcn config error/);
  assert.match(await pi.command("/pcn sweep"), /^No sweep/);
  writeFiles(pi.home, { [CONFIG]: "" });
  assert.match(await pi.command("/pcn status"), /^Pruning +on/);
});
