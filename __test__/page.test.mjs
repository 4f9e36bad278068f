// The dashboard's page, in a real browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { createServingPi, launchBrowser, openTab, piTotal, reportPath, serve, shows } from "./support/dashboard.mjs";
import { bash, CLAUDE, call, idle, LOCAL, read } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import { mapping, prose, reads, sweepAfter, until, write } from "./support/session.mjs";

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

const start = async (t, options) => (await createServingPi(t, options)).start();

const visit = (t, address, options) => openTab(t, browser, address, options);
const paths = (page) => page.locator("#files .path").allTextContents();

test("the page starts empty, follows the conversation, and keeps its filters and focus", async (t) => {
  const pi = await start(t, { files: project(6) });
  const link = await serve(pi);
  const page = await visit(t, link);
  await shows(page, "#state", "Live");
  await shows(page, "#composition", "Nothing yet");

  const tour = Array.from({ length: 6 }, (_, index) => [read(`src/part${index}.ts`), ...idle(4)]).flat();
  await pi.prompt("Review.", tour, idle(10), call("write", { path: "docs/Notes.md", content: "Notes." }));
  await shows(page, "#events", "Step 42: answer");
  const { percent } = (await pi.send({ type: "get_session_stats" })).contextUsage;
  await shows(page, ".figure", `${percent.toFixed(1)}%`);
  await shows(page, "#money", "Cache rewrites");
  assert.equal(await page.locator("#chart .marker.sweep").count(), pi.model.rewrites().length);

  await page.keyboard.press("/");
  await page.keyboard.type("notes DOCS");
  assert.deepEqual(await paths(page), ["docs/Notes.md"]);
  await page.fill("#search", "part");
  await page.selectOption("#status", "Legacy");
  assert.deepEqual((await paths(page)).sort(), ["src/part0.ts", "src/part1.ts", "src/part2.ts"]);
  await page.selectOption("#operation", "Write");
  await shows(page, "#files", "No file matches.");

  await page.focus("#cursor");
  await page.keyboard.press("Home");
  await shows(page, "#reading", `Step 1: ${pi.model.requests[0].tokens.toLocaleString("en")} tokens sent`);
  await page.locator("#removed summary", { hasText: "src/part0.ts" }).press("Enter");
  await pi.prompt("More.", idle(2));
  await shows(page, "#events", "Step 45: answer");
  await shows(page, "#removed details[open]:focus-within pre", "Applies part0 rule 0");
  await shows(page, "#files", "No file matches.");

  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await pi.send({ type: "new_session" });
  await shows(page, "#composition", "Nothing yet");
  await shows(page, "#history-total", "1 session");
  assert.deepEqual(page.errors, []);
  assert.ok(page.requested.every(({ host }) => host === link.host));
});

test("the theme follows the system, and a choice is remembered", async (t) => {
  const page = await visit(t, await serve(await start(t)), { colorScheme: "dark" });
  const canvas = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const [dark, light] = ["rgb(1, 1, 2)", "rgb(247, 248, 250)"];
  assert.equal(await canvas(), dark);
  await page.emulateMedia({ colorScheme: "light" });
  assert.equal(await canvas(), light);
  await page.getByRole("button", { name: "Switch to the dark theme" }).press("Enter");
  await page.reload();
  assert.equal(await canvas(), dark);
});

test("markup in a file name, a command and a result is shown as text, live and in the report", async (t) => {
  const name = `<img src=x onerror="window.ran=1">&amp;.txt`;
  const markup = "</script><script>window.ran=1</script><!-- </head> <b>bold</b> \u2028";
  const pi = await start(t, { files: { [name]: lines(300, (n) => `${markup} ${n}`) } });
  await pi.prompt("Read.", read(name), bash("echo '<svg onload=window.ran=1>'"), idle(30));
  await pi.command("/pcn sweep");
  for (const address of [await serve(pi), pathToFileURL(reportPath(pi))]) {
    const page = await visit(t, address);
    await shows(page, "#state", address.protocol === "file:" ? "Saved" : "Live");
    assert.ok((await paths(page)).includes(name));
    if (address.protocol !== "file:") {
      await page.locator("#removed summary", { hasText: "<img src=x" }).click();
      await shows(page, "#removed pre", "</script><script>window.ran=1</script>");
      await shows(page, "#events", "<svg onload=window.ran=1>");
    }
    assert.equal(await page.locator("main :is(img, script, [onload]), pre *").count(), 0);
    assert.deepEqual([await page.evaluate(() => window.ran), page.errors], [undefined, []]);
    if (address.protocol === "file:") assert.equal(page.requested.length, 1);
  }
});

test("a removed item is found by its text, and opens to its original beside what the model was sent", async (t) => {
  const files = { ...project(2), ".env": `TOKEN=hunter2\n${prose(600)}` };
  const before = mapping(`(message) => JSON.parse(JSON.stringify(message).replaceAll("hunter2", "[hidden]"))`);
  const settings = { compaction: { keepRecentTokens: 10 } };
  const pi = await start(t, { files, before, settings, models: [LOCAL] });
  const request = await sweepAfter(pi, reads(2), read(".env"));
  const page = await visit(t, await serve(pi));
  const open = async (search, row) => {
    await page.fill("#removed-search", search);
    await until(async () => (await page.locator("#removed summary").count()) === 1);
    await page.locator("#removed summary", { hasText: row }).click();
    await shows(page, "#removed details[open] pre");
    return page.locator("#removed details[open] pre").allTextContents();
  };
  await shows(page, "#state", "Live");
  const [original, sent] = await open("the body of part1 17", "src/part1.ts");
  assert.ok(original.endsWith(files["src/part1.ts"]) && request.text.includes(sent) && sent.length > 20);
  assert.doesNotMatch((await open(`${pi.cwd}/.env`, ".env")).join(), /hunter2/);

  await pi.send({ type: "compact" });
  await shows(page, ".figure", "1 compaction");
  await shows(page, ".figure", /removed: \d+ compacted items/);
  assert.ok((await open("./src/part0.ts", "s1"))[0].endsWith(files["src/part0.ts"]));
  assert.ok((await open("the body of part1 3", "s2"))[0].endsWith(files["src/part1.ts"]));
  assert.match(await pi.command("/removed list the body of part1 3"), /the text is in 1 of.*\ns2 /);
  assert.deepEqual(page.errors, []);
});

test("the terminal and the page count the same sweeps and items, and a restore or an edit is no sweep", async (t) => {
  const before = `export default (pi) => {
    let hides = false;
    pi.registerCommand("hide", { handler: () => { hides = true; } });
    pi.on("context", ({ messages }) => hides ? { messages: JSON.parse(JSON.stringify(messages).replace("finding", "x")) } : undefined);
  };`;
  const pi = await start(t, { files: project(3), models: [CLAUDE], before });
  await pi.prompt(prose(90_000, "finding"), reads(3), write("a.md", prose(900)), idle(20));
  const [, count, freed] = /^Swept (\d+) items, which frees about (\S+) /.exec(await pi.command("/pcn sweep"));
  const page = await visit(t, await serve(pi));
  await shows(page, "#events", new RegExp(`Swept ${count} .*freeing about ${freed} tokens: you asked`));
  await shows(page, ".figure", `removed: ${count} items`);
  assert.equal(await page.locator("#removed summary").count(), Number(count));
  assert.match(await pi.command("/pcn status"), new RegExp(`Removed +${count} items`));

  await pi.prompt("Swept.");
  await pi.command("/removed restore r1");
  await pi.prompt("Restored.");
  await pi.command("/hide");
  await pi.prompt("Edited.");
  await shows(page, "#events", "another extension changed a message");
  await shows(page, "#events", "a restore");
  await shows(page, ".figure", "1 sweep,");
  assert.deepEqual([await page.locator("#chart .marker.sweep").count(), pi.model.rewrites().length], [1, 3]);
  assert.match(await pi.command("/pcn status"), /, 1 sweep\n/);
});

test("the header names the session and its branch, and a ! command shows at once as an estimate", async (t) => {
  const pi = await start(t);
  await pi.prompt("Fix the build.");
  const { id } = (await pi.entries()).at(-1);
  await pi.prompt("Try webpack.");
  const page = await visit(t, await serve(pi));
  await shows(page, "#name", "Fix the build.");
  await shows(page, "#branch", "2 prompts, now at “Try webpack.”");
  await pi.command(`/test-tree ${id}`);
  await pi.prompt("Try vite.");
  await pi.send({ type: "set_session_name", name: "Bundlers" });
  await shows(page, "#name", "Bundlers");
  await shows(page, "#branch", "2 prompts, now at “Try vite.”");

  await shows(page, "#total", new RegExp(`^${(await piTotal(pi)).toLocaleString("en")} tokens`));
  await pi.send({ type: "bash", command: "seq 1500" });
  await shows(page, "#total", /^about /);
  const shown = Number((await page.textContent("#total")).replace(/\D/g, ""));
  assert.ok(Math.abs(shown / (await pi.prompt("Next.")).tokens - 1) < 0.25, `${shown}`);
});

test("the history lists every session, tells them apart, and follows another Pi's work", async (t) => {
  const sample = readFileSync(join(import.meta.dirname, "samples", "analytics-1.sqlite"));
  const pi = await createServingPi(t, { home: { "all.sqlite": sample } });
  const path = join(pi.home, "all.sqlite");
  const analytics = `analytics: {retentionDays: 0, dbPath: ${JSON.stringify(path)}}\n`;
  writeFiles(pi.home, { ".pi-ninja/config.yaml": `${analytics}dashboard: {port: ${pi.port}}\n` });
  const database = new DatabaseSync(path);
  for (let n = 0; n < 70; n++) {
    database.prepare("INSERT INTO sessions VALUES (?, ?)").run(`old-${n}`, n % 2 ? "/shop/app" : "/blog/app");
    database
      .prepare("INSERT INTO calls VALUES ('e', ?, 'step', ?, 'm', 1, 1, 0, 0, 2, 1, 9, 9, NULL, 0)")
      .run(n + 1, `old-${n}`);
  }
  database.close();
  const page = await visit(t, await serve(await pi.start()));
  await shows(page, "#history-total", /^71 sessions: .* extra$/);
  for (const name of ["shop/app", "blog/app", "webshop"]) await shows(page, "#history table", name);

  const other = await startPi(t, { config: analytics, models: [LOCAL] });
  await other.send({ type: "set_session_name", name: "Local trial" });
  await other.prompt("One.");
  await shows(page, "#history tr", /Local trial.*my-local-model.*no prices/);
  await other.send({ type: "clone" });
  await other.prompt("Two.");
  await shows(page, "#history tr", /fork/);
  assert.equal(await page.locator("#history table").last().locator("tbody tr").count(), 73);
});
