// The dashboard's page, in a real browser.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { createServingPi, launchBrowser, reportPath, serve } from "./support/dashboard.mjs";
import { bash, call, idle, read } from "./support/model.mjs";
import { ROOT } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import { until } from "./support/session.mjs";

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

const start = async (t, options) => (await createServingPi(t, options)).start();

/** A tab in a browser profile of its own. `errors` holds what its script threw and what its policy blocked. */
async function visit(t, address, options) {
  const context = await browser.newContext(options);
  t.after(() => context.close());
  const page = Object.assign(await context.newPage(), { errors: [], requested: [] });
  page.on("pageerror", ({ message }) => page.errors.push(message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && page.errors.push(line.text()));
  page.on("request", (request) => page.requested.push(new URL(request.url())));
  await page.goto(String(address));
  return page;
}

const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const paths = (page) => page.locator("#files .path").allTextContents();

test("the page starts empty, follows the conversation, and keeps its filters and focus", async (t) => {
  const pi = await start(t, { files: project(6) });
  const link = await serve(pi);
  const page = await visit(t, link);
  await shows(page, "#state", "Live");
  await shows(page, "#composition", "Nothing yet");

  const reads = Array.from({ length: 6 }, (_, index) => [read(`src/part${index}.ts`), ...idle(4)]).flat();
  await pi.prompt("Review.", reads, idle(10), call("write", { path: "docs/Notes.md", content: "Notes." }));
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
  await page.locator("#removed summary", { hasText: /^r1read/ }).press("Enter");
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

test("a tab reconnects after a stop, a reload and a new Pi, and the bare address works once linked", async (t) => {
  const pi = await start(t);
  await pi.prompt("One.");
  const link = await serve(pi);
  const page = await visit(t, link.origin);
  await shows(page, "#notice", "This page needs its link");
  assert.ok(await page.locator("#data").isHidden());
  await page.goto(link.href);
  await shows(page, "#state", "Live");
  assert.equal(page.url(), `${link.origin}/`);
  await page.goto(link.origin);
  await shows(page, "#events", "Step 1");

  await pi.command("/context-map stop");
  await shows(page, "#state", "Stopped");
  await pi.prompt("Two.");
  assert.equal((await serve(pi)).href, link.href);
  await shows(page, "#events", "Step 2");
  await pi.command("/context-map stop");
  assert.equal((await serve(pi)).href, link.href);
  await pi.command("/test-reload");
  await pi.prompt("Three.");
  await shows(page, "#events", "Step 3");

  await pi.restart();
  await shows(page, "#state", "Disconnected");
  const next = await serve(pi);
  await shows(page, "#state", "Locked");
  await (await page.context().newPage()).goto(next.href);
  await shows(page, "#state", "Live");
  assert.deepEqual(page.errors, []);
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
    assert.ok((await page.locator("#removed pre").allTextContents()).some((text) => text.startsWith(markup)));
    await shows(page, "#events", "<svg onload=window.ran=1>");
    assert.equal(await page.locator("main :is(img, script, [onload]), pre *").count(), 0);
    assert.deepEqual([await page.evaluate(() => window.ran), page.errors], [undefined, []]);
    if (address.protocol === "file:") assert.equal(page.requested.length, 1);
  }
});

test("a second session in the process, as a subagent has, can be picked", async (t) => {
  const subagent = `import { createAgentSession, DefaultResourceLoader, getAgentDir, SessionManager } from "@earendil-works/pi-coding-agent";
    export default (pi) => pi.registerCommand("subagent", { async handler(_args, { cwd, model }) {
      const resourceLoader = new DefaultResourceLoader({ cwd, agentDir: getAgentDir(), additionalExtensionPaths: [${JSON.stringify(ROOT)}] });
      await resourceLoader.reload();
      const { session } = await createAgentSession({ cwd, model, resourceLoader, sessionManager: SessionManager.inMemory() });
      await session.bindExtensions({ mode: "print" });
      await session.prompt("Help.");
    } });`;
  const pi = await start(t, { after: subagent, files: { "mine.txt": "a", "theirs.txt": "b" } });
  await pi.prompt("Read.", read("mine.txt"));
  const page = await visit(t, await serve(pi));
  pi.model.replies.push(read("theirs.txt"));
  await pi.command("/subagent");
  await page.locator("#sessions").waitFor();
  assert.deepEqual(await paths(page), ["mine.txt"]);
  await page.selectOption("#sessions", { index: 1 });
  await until(async () => (await paths(page)).join() === "theirs.txt");
});
