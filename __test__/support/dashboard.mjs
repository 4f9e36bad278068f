// A dashboard of a test's own, and a real browser to look at it with.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { createPi } from "./pi.mjs";

/** A server on a free port, which holds it until it is closed. */
export async function takePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, release: () => once(server.close(), "close") };
}

/** A Pi, not yet started, whose dashboard is set to a port that was free. */
export async function createServingPi(test, { config = "", ...options } = {}) {
  const { port, release } = await takePort();
  await release();
  return Object.assign(await createPi(test, { config: `dashboard:\n  port: ${port}\n${config}`, ...options }), {
    port,
  });
}

export const linkIn = (text) => new URL(/http:\/\/\S+\?token=\w+/.exec(text)[0]);

/** Runs /context-map and gives the link that it prints. */
export const serve = async (pi) => linkIn(await pi.command("/context-map"));

/** The size of the context as Pi's own footer gives it. */
export const piTotal = async (pi) => (await pi.send({ type: "get_session_stats" })).contextUsage.tokens;

/** The latest report of any session. */
export const reportPath = (pi) => join(pi.home, ".pi", "context-map", "report.html");

/** The data that a page starts from. */
export const dataIn = (html) => JSON.parse(/id="start">(.*?)<\/script>/s.exec(html)[1]);

/** Runs /context-map and gives the data in its report. */
export async function report(pi) {
  await pi.command("/context-map");
  return dataIn(readFileSync(reportPath(pi), "utf8"));
}

/** A tab in a browser profile of its own. `errors` holds what its script threw and what its policy blocked. */
export async function openTab(test, browser, address, options) {
  const context = await browser.newContext(options);
  test.after(() => context.close());
  const page = Object.assign(await context.newPage(), { errors: [], requested: [] });
  page.on("pageerror", ({ message }) => page.errors.push(message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && page.errors.push(line.text()));
  page.on("request", (request) => page.requested.push(new URL(request.url())));
  await page.goto(String(address));
  return page;
}

/** Waits until an element holds this text. */
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

export function launchBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
  if (!executablePath) throw new Error("The browser tests need `chromium` on PATH.");
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  return chromium.launch({ executablePath, args });
}
