// The dashboard's server: who gets data, when it runs, and that it is never in the way.
import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { createServingPi, dataIn, linkIn, reportPath, serve, takePort } from "./support/dashboard.mjs";
import { idle, read } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import { until } from "./support/session.mjs";

const start = async (t, options) => (await createServingPi(t, options)).start();

async function open(link, path, options) {
  const [response] = await once(request(new URL(path, link), { agent: false, ...options }).end(), "response");
  return response;
}

async function ask(link, path, options) {
  const response = await open(link, path, options);
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

/** The events of a stream, as they come. */
async function listen(link, query = "") {
  const response = await open(link, `/events${link.search}${query}`);
  const stream = { text: "", ended: once(response, "end").catch(() => {}), response };
  response.setEncoding("utf8").on("data", (data) => {
    stream.text += data;
  });
  stream.snapshots = () =>
    [...stream.text.matchAll(/event: snapshot\ndata: (.*)\n\n/g)].map(([, json]) => JSON.parse(json));
  return stream;
}

test("data and /stop need the token, from this server's own address and origin", async (t) => {
  const pi = await start(t, { files: { "plans.txt": "text" } });
  await pi.prompt("Look.", read("plans.txt"));
  const link = await serve(pi);
  assert.equal(link.host, `127.0.0.1:${pi.port}`);
  assert.match(link.search, /^\?token=[0-9a-f]{32}$/);
  assert.deepEqual(JSON.parse((await ask(link, "/health")).body), { status: "ok", port: pi.port });

  const wrong = ["", "?token=", `?token=${"0".repeat(32)}`, link.search.slice(0, -1), `${link.search}0`];
  for (const path of ["/", "/report.html"]) {
    const { body, headers } = await ask(link, path + link.search);
    assert.equal(dataIn(body).snapshot.map.files[0].path, "plans.txt");
    assert.match(
      headers["content-security-policy"],
      /^default-src 'none'; script-src 'nonce-\w+';.*frame-ancestors 'none'/,
    );
    for (const query of wrong) {
      const shell = (await ask(link, path + query)).body;
      assert.ok(![pi.cwd, "plans.txt", link.searchParams.get("token")].some((secret) => shell.includes(secret)));
    }
  }
  const status = async (path, options) => (await ask(link, path, options)).status;
  for (const query of wrong) {
    for (const path of ["/events", "/removed", "/original"]) assert.equal(await status(path + query), 401);
    assert.equal(await status(`/stop${query}`, { method: "POST" }), 401);
  }
  const foreign = [{ host: "rebound.invalid" }, { host: "127.0.0.1.rebound.invalid:80" }, { origin: "null" }];
  for (const headers of [...foreign, { origin: "http://127.0.0.1:1" }, { origin: "https://other.invalid" }]) {
    assert.equal(await status(`/${link.search}`, { headers }), 403);
    assert.equal(await status(`/stop${link.search}`, { method: "POST", headers }), 403);
  }
  assert.equal(await status("/", { headers: { host: "localhost:8000", origin: "http://localhost:8000" } }), 200);
  assert.equal(await status(`/stop${link.search}`), 405);
  assert.equal(await status("/config.yaml"), 404);
  assert.equal(await status("/", { headers: { filler: "x".repeat(100_000) } }), 413);

  const stream = await listen(link);
  const headers = { authorization: `Bearer ${link.searchParams.get("token")}` };
  assert.equal(await status("/stop", { method: "POST", headers }), 200);
  await stream.ended;
  assert.match(stream.text, /event: stopped/);
  assert.match(await pi.command("/pcn status"), /Dashboard +on, not running/);
});

test("an event follows an assistant message before its tool has finished, whatever other clients do", async (t) => {
  const pi = await start(t, { files: project(20) });
  await pi.prompt(
    "Read.",
    Object.keys(project(20)).map((path) => read(path)),
    idle(20),
  );
  const link = await serve(pi);
  const stalled = [
    "GET / HT",
    `POST /stop HTTP/1.1\r\nHost: ${link.host}\r\nContent-Length: 50000\r\n\r\nnever the rest`,
    `GET /events${link.search} HTTP/1.1\r\nHost: ${link.host}\r\n\r\n`,
    // More answers than a socket can hold, to a client that reads none.
    `GET /${link.search} HTTP/1.1\r\nHost: ${link.host}\r\n\r\n`.repeat(100),
  ].map((start) => {
    const socket = connect(link.port, link.hostname).on("error", () => {});
    socket.write(start);
    return socket;
  });
  const stream = await listen(link);
  const waits = { calls: [{ name: "bash", args: { command: "until [ -e go ]; do sleep 0.05; done" } }] };
  const turn = pi.prompt("Wait.", waits);
  await until(() => stream.snapshots().at(-1)?.events[0].text.startsWith("Step 42: bash until"));
  writeFiles(pi.cwd, { go: "" });
  await turn;

  const more = await Promise.all(Array.from({ length: 35 }, () => listen(link)));
  assert.ok(more.some(({ response }) => response.statusCode === 503));
  assert.equal((await ask(link, "/health")).status, 200);
  await pi.stop();
  assert.equal(pi.child.exitCode, 0);
  for (const socket of stalled) socket.destroy();
});

test("a Pi whose port is taken, by another Pi or another program, has a dashboard of its own", async (t) => {
  const first = await start(t);
  const links = [await serve(first)];
  const other = await takePort();
  t.after(other.release);
  const all = [first];
  for (const port of [first.port, other.port]) {
    all.push(await startPi(t, { config: `dashboard:\n  port: ${port}\n` }));
    links.push(await serve(all.at(-1)));
  }
  assert.equal(new Set([other.port, ...links.map(({ port }) => Number(port))]).size, 4);
  for (const [index, link] of links.entries())
    assert.equal(dataIn((await ask(link, link.search)).body).snapshot.project, all[index].cwd);
  assert.equal((await ask(links[1], `/events${links[0].search}`)).status, 401);
});

test("it runs only when asked outside the terminal interface, and obeys the switches", async (t) => {
  const pi = await createServingPi(t);
  const printed = await pi.run("-p", "/context-map");
  assert.match(printed.stdout, /Live +not started/);
  assert.ok(existsSync(reportPath(pi)));
  await pi.start();
  await pi.prompt("Hello.");
  assert.deepEqual(pi.notices, []);
  assert.equal(await pi.command("/context-map stop"), "The dashboard is not running.");

  const stream = await listen(await serve(pi));
  await pi.command("/pcn disable dashboard");
  await stream.ended;
  assert.match(await pi.command("/context-map"), /Live +off for this project \(\/pcn enable dashboard\)/);
  await pi.command("/pcn enable dashboard");
  const configs = {
    "dashboard:\n  enabled: false\n": /Live +off in the config \(dashboard\.enabled is false\)/,
    "dashboard:\n  enabled: true\n  port: 0\n": /Live +http/,
    "dashboard:\n  enabeld: false\n": /Live +not started until the config is fixed/,
    'dashboard:\n  port: 0\n  bindHost: "a\\0b"\n': /Live +The dashboard cannot listen on .*dashboard\.bindHost/,
  };
  for (const [config, answer] of Object.entries(configs)) {
    await pi.command("/context-map stop");
    writeFiles(pi.home, { ".pi-ninja/config.yaml": config });
    assert.match(await pi.command("/context-map"), answer);
  }
});

test("in the terminal it starts by itself, opens the browser once without showing the token, and stays stopped", async (t) => {
  const { port, release } = await takePort();
  await release();
  const opener = process.platform === "darwin" ? "open" : "xdg-open";
  const { pi, screen } = await openScreen(t, {
    config: `dashboard:\n  port: ${port}\n`,
    files: { [`bin/${opener}`]: '#!/bin/sh\necho "$@" >> opened\n' },
    env: { DISPLAY: ":unused", PATH: `bin${delimiter}${process.env.PATH}` },
  });
  chmodSync(join(pi.cwd, "bin", opener), 0o755);
  await screen.enter("/pcn status");
  await screen.shows(new RegExp(`Dashboard +on, at http://127.0.0.1:${port} `));
  await screen.enter("/context-map");
  await screen.shows(/token=\w{32}/);
  const link = linkIn(screen.text());
  const opened = () => existsSync(join(pi.cwd, "opened")) && readFileSync(join(pi.cwd, "opened"), "utf8");
  const doorway = (await until(opened)).trim();
  assert.ok(readFileSync(doorway, "utf8").includes(link.href) && !doorway.includes("token"));
  assert.equal(statSync(doorway).mode & 0o777, 0o600);

  await screen.enter("/context-map stop");
  await screen.shows(/The dashboard is stopped/);
  await screen.enter("/new");
  await screen.shows(/New session/);
  await screen.enter("/pcn status");
  await screen.shows(/Dashboard +on, not running/);
  await screen.enter("/context-map");
  await screen.shows(/token=\w{32}/);
  assert.equal(opened(), `${doorway}\n`);
});

test("100 reloads leak no threads, and an open stream lives through them", {
  skip: !existsSync("/proc"),
}, async (t) => {
  const pi = await start(t);
  await pi.prompt("One.", idle(2));
  const stream = await listen(await serve(pi));
  await pi.command("/test-reload");
  const threads = () => readdirSync(`/proc/${pi.child.pid}/task`).length;
  const before = threads();
  for (let count = 0; count < 100; count++) await pi.command("/test-reload");
  assert.ok(threads() <= before, `${threads()} threads, from ${before}`);
  await pi.prompt("Two.");
  await until(() => stream.snapshots().at(-1).steps.length === 4);
  assert.equal(stream.snapshots().at(-1).sessions.length, 1);
});
