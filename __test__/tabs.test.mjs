// A tab stays with its own Pi and session, and says so when it is no longer live.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { createServingPi, launchBrowser, openTab, serve, shows } from "./support/dashboard.mjs";
import { read } from "./support/model.mjs";
import { ROOT, startPi } from "./support/pi.mjs";
import { until } from "./support/session.mjs";

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

const start = async (t, options) => (await createServingPi(t, options)).start();

test("a tab comes back after a stop and a reload, and the bare address works once linked", async (t) => {
  const pi = await start(t);
  await pi.prompt("One.");
  const link = await serve(pi);
  const page = await openTab(t, browser, link.origin);
  await shows(page, "#notice", "This page needs its link");
  assert.ok(await page.locator("#data").isHidden());
  await page.goto(link.href);
  await shows(page, "#state", "Live");
  assert.equal(page.url(), `${link.origin}/`);
  const bare = await page.context().newPage();
  await bare.goto(link.origin);
  await shows(bare, "#events", "Step 1");

  await pi.command("/context-map stop");
  await shows(page, "#state", "Stopped");
  await pi.prompt("Two.");
  assert.equal((await serve(pi)).href, link.href);
  await shows(page, "#events", "Step 2");
  await pi.command("/test-reload");
  await pi.prompt("Three.");
  await shows(page, "#events", "Step 3");
  assert.deepEqual(page.errors, []);
});

test("a tab does not turn to a second Pi that takes its port", async (t) => {
  const pi = await start(t);
  await pi.prompt("Mine.");
  const page = await openTab(t, browser, await serve(pi));
  await shows(page, "#name", "Mine.");
  await pi.command("/context-map stop");
  const second = await startPi(t, { config: `dashboard:\n  port: ${pi.port}\n` });
  await second.prompt("Theirs.");
  const link = await serve(second);
  assert.equal(link.port, String(pi.port));
  const theirs = await page.context().newPage();
  await theirs.goto(link.href);
  await shows(theirs, "#name", "Theirs.");

  for (let retry = 0; retry < 2; retry++) assert.equal((await page.waitForResponse(/\/events/)).status(), 401);
  await shows(page, "#notice", "Another Pi now has this address");
  assert.equal(await page.textContent("#name"), "Mine.");
  await page.goto((await serve(pi)).href);
  await shows(page, "#name", "Mine.");
});

test("a tab that is scrolled down shows that it is off or disconnected, and its advice works", async (t) => {
  const pi = await start(t);
  await pi.prompt("One.");
  const page = await openTab(t, browser, await serve(pi), { viewport: { width: 390, height: 700 } });
  await shows(page, "#state", "Live");
  await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  for (const command of ["/pcn disable dashboard", "/pcn disable"]) {
    await pi.command(command);
    await shows(page, "#state", "Off");
    const { y, height } = await page.locator("#notice").boundingBox();
    assert.ok(y >= 0 && y + height < 700 && (await page.evaluate(() => scrollY)) > 700);
    for (const advice of await page.locator("#notice code").allTextContents()) await pi.command(advice);
    await shows(page, "#state", "Live");
  }
  await pi.restart();
  await shows(page, "#notice", /Pi is not answering.*open the link that it prints\. These figures are from/);
  assert.match(await page.title(), /^\(Disconnected\)/);
  await page.goto((await serve(pi)).href);
  await shows(page, "#state", "Live");
});

test("a subagent's session is named, can be picked, and is shown as ended once it is disposed of", async (t) => {
  const subagent = `import { createAgentSession, DefaultResourceLoader, getAgentDir, SessionManager } from "@earendil-works/pi-coding-agent";
    export default (pi) => {
      let session;
      pi.registerCommand("dispose", { handler: () => session.dispose() });
      pi.registerCommand("subagent", { async handler(_args, { cwd, model }) {
        const resourceLoader = new DefaultResourceLoader({ cwd, agentDir: getAgentDir(), additionalExtensionPaths: [${JSON.stringify(ROOT)}] });
        await resourceLoader.reload();
        ({ session } = await createAgentSession({ cwd, model, resourceLoader, sessionManager: SessionManager.inMemory() }));
        await session.bindExtensions({ mode: "print" });
        await session.prompt("Help.");
      } });
    };`;
  const pi = await start(t, { after: subagent, files: { "mine.txt": "a", "theirs.txt": "b" } });
  await pi.prompt("Read.", read("mine.txt"));
  const page = await openTab(t, browser, await serve(pi));
  const paths = () => page.locator("#files .path").allTextContents();
  pi.model.replies.push(read("theirs.txt"));
  await pi.command("/subagent");
  await page.locator("#sessions").waitFor();
  assert.deepEqual(await paths(), ["mine.txt"]);
  await page.selectOption("#sessions", { index: 1 });
  await shows(page, "#where", "subagent");
  await until(async () => (await paths()).join() === "theirs.txt");

  await pi.command("/dispose");
  await shows(page, "#state", "Ended");
  assert.deepEqual(await paths(), ["theirs.txt"]);
  await page.selectOption("#sessions", { index: 0 });
  await shows(page, "#state", "Live");
  assert.deepEqual(await paths(), ["mine.txt"]);
});
