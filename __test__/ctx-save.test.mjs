// /ctx save, the toggles and their indicator.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { stripVTControlCharacters } from "node:util";
import { call, GPT, idle, read } from "./support/model.mjs";
import { createPi, ROOT, startPi, writeFiles } from "./support/pi.mjs";
import { lines, PIXEL, project } from "./support/samples.mjs";
import { until } from "./support/session.mjs";
import { startThinker, THINKERS } from "./support/thinker.mjs";

const posix = { skip: process.platform === "win32" };
const inFolder = (pi, name = "") => join(pi.cwd, "ctx", name);
const listing = (pi) => fs.readdirSync(inFolder(pi)).sort();
const names = (pi) => listing(pi).filter((name) => /Z\.pcn-\w{8}\.json$/.test(name));
const captures = (pi) => names(pi).map((name) => fs.readFileSync(inFolder(pi, name), "utf8"));
const received = (pi) => pi.model.requests.map(({ raw }) => raw);
const warnings = (pi) => pi.notices.filter(({ level }) => level === "warning").map(({ text }) => text);
const git = (pi, ...args) => execFileSync("git", args, { cwd: pi.cwd, env: pi.env, encoding: "utf8", stdio: "pipe" });

describe("/ctx save", { concurrency: 3 }, () => {
  test("is off by default, and then saves the very bytes that the provider gets, for their owner only", async (t) => {
    const pi = await startPi(t, { files: project(2) });
    await pi.prompt("Read 漢字 😀.", read("src/part0.ts"), idle(9));
    assert.ok(!fs.existsSync(inFolder(pi)));
    assert.equal(await pi.command("/ctx save"), `ctx save: on (writing to ${join(pi.cwd, "ctx")})`);
    await pi.command("/pcn sweep");
    await pi.prompt("Go on.", call("read", { path: "lone \ud83d" }), idle(3));
    assert.deepEqual(captures(pi), received(pi).slice(11));
    assert.doesNotMatch(captures(pi)[0], /the body of part0 7/);
    if (!posix.skip)
      for (const name of ["", ...names(pi)]) assert.equal(fs.statSync(inFolder(pi, name)).mode & 0o77, 0);
    assert.match(await pi.command("/ctx save"), /^ctx save: off/);
    await pi.prompt("Not this one.");
    assert.equal(names(pi).length, 5);
  });

  // What Pi and the vendors' clients do to a payload after the hook.
  const asSent = {
    anthropic: ({ betas, ...body }) => body,
    responses: (body) => body,
    codex: (body) => body,
    deepseek: (body) => body,
  };
  for (const name of [...Object.keys(asSent), "bedrock", "gemini"]) {
    test(`on ${name}, the files equal the bodies, with images and stripped thinking`, async (t) => {
      const pi = await startThinker(t, THINKERS[name], { files: { "dot.png": PIXEL } });
      await pi.command("/ctx save");
      await pi.command("/ctx think 0");
      await pi.prompt("One.", read("dot.png"));
      await pi.prompt("Two.");
      const saved = captures(pi).map((json) => JSON.parse(json));
      const history = (body) => body.messages ?? body.contents;
      if (asSent[name])
        assert.deepEqual(
          saved.map(asSent[name]).map((body) => JSON.stringify(body)),
          received(pi),
        );
      else
        assert.deepEqual(
          saved.map(history),
          pi.model.requests.map(({ body }) => history(body)),
        );
      assert.ok(captures(pi)[2].includes(PIXEL.toString("base64")));
    });
  }

  test("holds what extensions before and after ours did to the payload", async (t) => {
    const hook = (body) =>
      `export default (pi) => pi.on("before_provider_request", async ({ payload }) => { ${body} });`;
    const pi = await startPi(t, {
      before: hook("return { user: 'someone', ...payload };"),
      after: hook("await new Promise((done) => setImmediate(done)); payload.seed = 7;"),
    });
    await pi.command("/ctx save");
    await pi.prompt("Hello.");
    assert.deepEqual(captures(pi), received(pi));
    assert.match(captures(pi)[0], /^\{"user":"someone".*"seed":7\}$/);
  });

  test("saves a request that fails and one that hangs, and print mode exits with everything written", async (t) => {
    const pi = await createPi(t);
    pi.model.replies.push({ status: 529 }, ...idle(2));
    assert.equal((await pi.run("-p", "/ctx save", "Hello.")).code, 0);
    assert.deepEqual(captures(pi), received(pi));
    assert.deepEqual(listing(pi), [".gitignore", ...names(pi)]);
    await pi.start();
    await pi.command("/ctx save");
    await pi.prompt("Wait.", () => until(() => names(pi).length === 1).then(() => ({ text: "Late." })));
    assert.deepEqual(captures(pi), received(pi).slice(4));
  });

  test("skips the replays that keep the cache warm", async (t) => {
    const pi = await startPi(t, {
      models: [{ ...GPT, promptCache: { short: 12 } }],
      settings: { cacheWarming: "idle" },
      before: `export default (pi) => pi.on("cache_warming_decision", () => ({ action: "warm" }));`,
    });
    await pi.command("/ctx save");
    await pi.prompt("One.");
    await until(() => pi.model.requests.length >= 2);
    await pi.prompt("Two.");
    assert.deepEqual(
      captures(pi),
      received(pi).filter((raw) => !/"max_\w*tokens":1\b/.test(raw)),
    );
    assert.equal(names(pi).length, 2);
  });

  test("the user's files in ctx/ are untouched, and only they can be committed", async (t) => {
    const theirs = {
      "ctx/notes.md": "mine",
      "ctx/2026-06-04T13-05-09-421.json": "{}",
      "ctx/2026-06-04T13-05-09-421Z.pcn-0123abcd copy.json": "{}",
      "ctx/kept/deeper/a.json": "[]",
    };
    const pi = await startPi(t, { files: { ...theirs, "ctx/2026-06-04T13-05-09-421Z.pcn-0123abcd.json": "old" } });
    git(pi, "init");
    await pi.command("/ctx save");
    await pi.prompt("One.");
    await pi.send({ type: "new_session" });
    await pi.prompt("Two.");
    assert.deepEqual(captures(pi), received(pi).slice(1));
    for (const [path, text] of Object.entries(theirs)) assert.equal(fs.readFileSync(join(pi.cwd, path), "utf8"), text);
    git(pi, "add", "--all");
    assert.deepEqual(git(pi, "ls-files", "ctx").trim().split("\n"), Object.keys(theirs).sort());
  });

  test("the user's own .gitignore is untouched, and captures still stay out of git", async (t) => {
    const pi = await startPi(t, { files: { "ctx/.gitignore": "*.log" } });
    git(pi, "init");
    await pi.command("/ctx save");
    await pi.prompt("One.", idle(1));
    git(pi, "add", "--all");
    assert.deepEqual([git(pi, "ls-files", "ctx"), names(pi).length], ["ctx/.gitignore\n", 2]);
    assert.equal(fs.readFileSync(inFolder(pi, ".gitignore"), "utf8"), "*.log");
    await pi.command("/ctx save");
    writeFiles(pi.cwd, { "ctx/.gitignore": "!*.json" });
    assert.match(await pi.command("/ctx save"), /^ctx save: off \(git would commit the captures/);
  });

  test("a link or a file named ctx is refused and left as it is", posix, async (t) => {
    const pi = await startPi(t, { files: { "elsewhere/a.txt": "mine" } });
    fs.symlinkSync("elsewhere", join(pi.cwd, "ctx"));
    await pi.command("/ctx save");
    await pi.prompt("One.");
    assert.deepEqual(listing(pi), ["a.txt"]);
    fs.unlinkSync(join(pi.cwd, "ctx"));
    writeFiles(pi.cwd, { ctx: "a script" });
    await pi.command("/ctx save");
    assert.match(warnings(pi).join("\n"), /^ctx save: off .*a symbolic link.*\nctx save: off .*is a file/);
  });

  test("keeps the captures of another running Pi, also in a folder that was deleted meanwhile", async (t) => {
    const [one, two] = await Promise.all([startPi(t), createPi(t)]);
    two.cwd = one.cwd;
    await Promise.all([two.start(), one.command("/ctx save")]);
    fs.rmSync(inFolder(one), { recursive: true });
    await one.prompt("From one.");
    await two.command("/ctx save");
    await two.prompt("From two.");
    assert.deepEqual(captures(one), [...received(one), ...received(two)]);
    await one.stop();
    await two.command("/test-reload");
    assert.deepEqual(names(one), []);
    await two.stop();
  });

  test(
    "Pi killed in the middle of a capture leaves no partial one, and resumes with nothing lost",
    posix,
    async (t) => {
      // Only the capture is large, and only once the request is out.
      const after = `export default (pi) => pi.on("before_provider_request", ({ payload }) => {
      let reads = 0;
      if (payload.messages.at(-1).role === "tool") payload.user = { toJSON: () => "x".repeat(reads++ && 1e7) };
    });`;
      const pi = await startPi(t, { after });
      await pi.command("/ctx save");
      await pi.prompt("Before the crash.");
      const file = await pi.sessionFile();
      const watcher = fs.watch(inFolder(pi), (_, name) => {
        if (name.endsWith(".tmp") && pi.model.requests.length >= 3 && names(pi).length >= 2) pi.child.kill("SIGKILL");
      });
      t.after(() => watcher.close());
      pi.model.replies.push(...idle(1));
      await pi.send({ type: "prompt", message: "During the crash." });
      assert.equal((await pi.exited)[1], "SIGKILL");
      watcher.close();
      for (const json of captures(pi)) assert.ok(JSON.parse(json).messages.length);
      pi.model.replies.length = 0;
      await pi.start("--session", file);
      assert.match((await pi.prompt("After.")).text, /Before the crash.*During the crash.*tock.*After/s);
      await pi.command("/ctx save");
      await pi.stop();
      assert.deepEqual(listing(pi), [".gitignore"]);
    },
  );

  test("a full disk gives one warning, the turn goes on, and saving resumes", {
    skip: process.platform !== "linux",
  }, async (t) => {
    // A limit on file size fails a write halfway, as a full disk does, but it also sends a signal.
    const before = `export default () => void process.on("SIGXFSZ", () => {});`;
    const pi = await startPi(t, { before, args: ["--no-session"] });
    const room = (bytes) => execFileSync("prlimit", [`--pid=${pi.child.pid}`, `--fsize=${bytes}:`]);
    await pi.command("/ctx save");
    await pi.prompt("Room.");
    room(100_000);
    await pi.prompt(
      lines(6000, (n) => `Requirement ${n}.`),
      idle(3),
    );
    assert.equal(pi.model.requests.length, 5);
    assert.match(warnings(pi).join("\n"), /^pi-context-native: A request was not saved: .*ctx.*File too large[^\n]*$/);
    assert.ok(!listing(pi).some((name) => name.endsWith(".tmp")));
    room("unlimited");
    await pi.prompt("Room again.");
    assert.deepEqual(captures(pi), [received(pi)[0], received(pi)[5]]);
  });

  test("a read-only folder gives one warning and the turn goes on", posix, async (t) => {
    // Permissions do not bind root.
    const before = `export default (pi) => pi.registerCommand("test-not-root", {
      handler: () => { if (process.geteuid() === 0) process.seteuid(65534); },
    });`;
    const pi = await startPi(t, { before, args: ["--no-session"] });
    await pi.command("/ctx save");
    await pi.prompt("Writable.", idle(1));
    execFileSync("chmod", ["-R", "a+rwX", pi.scratch]);
    fs.chmodSync(inFolder(pi), 0o555);
    await pi.command("/test-not-root");
    await pi.prompt("Read-only.", idle(3));
    await pi.command("/ctx save");
    const again = await pi.command("/ctx save");
    fs.chmodSync(inFolder(pi), 0o755);
    assert.deepEqual([pi.model.requests.length, names(pi).length], [6, 2]);
    assert.equal(warnings(pi).filter((text) => /not saved: .*Permission denied/.test(text)).length, 1);
    assert.match(again, /^ctx save: off .*Permission denied/);
  });
});

describe("the toggles", { concurrency: 3 }, () => {
  const state = async (pi) => (await pi.command("/ctx")).split("\n").at(-1);

  test("/ctx shows its usage, and names a bad argument as an error", async (t) => {
    const pi = await startPi(t);
    assert.match(await pi.command("/ctx"), /\/ctx save.*\/ctx think N.*\/ctx diff.*save is off; think is off/s);
    for (const bad of ["sav", "save now", "think 4", "think -1", "think 1.5", "think two"]) {
      assert.ok((await pi.command(`/ctx ${bad}`)).includes(bad.split(" ").at(-1)), bad);
      assert.equal(pi.notices.at(-1).level, "error");
    }
    assert.equal(await state(pi), "save is off; think is off.");
  });

  test("the indicator dims what is off", async (t) => {
    const pi = await startPi(t);
    const colours = () =>
      ["ctx(", "save", "|", "think", ")"].map((part) =>
        pi.footer.slice(0, pi.footer.lastIndexOf(part)).split("[").at(-1),
      );
    const [dim] = colours();
    const lit = () =>
      colours()
        .map((colour) => Number(colour !== dim))
        .join("");
    const seen = [lit()];
    for (const toggle of ["save", "think", "save", "think"]) {
      await pi.command(`/ctx ${toggle}`);
      seen.push(lit());
    }
    assert.deepEqual(seen, ["00000", "11001", "11111", "10011", "00000"]);
    assert.match(stripVTControlCharacters(pi.footer), /ctx\(save\|think\)/);
  });

  for (const args of [[], ["--no-session"]]) {
    test(`the toggles last through reload, fork, clone, new and resume, but not a restart ${args}`, async (t) => {
      const pi = await startPi(t, { args });
      await pi.command("/ctx save");
      await pi.command("/ctx think 2");
      await pi.prompt("One.");
      const sessionPath = await pi.sessionFile();
      const lastPrompt = async () => (await pi.send({ type: "get_fork_messages" })).messages.at(-1).entryId;
      const moves = [
        () => pi.command("/test-reload"),
        async () => pi.send({ type: "fork", entryId: await lastPrompt() }),
        () => pi.send({ type: "clone" }),
        () => pi.send({ type: "new_session" }),
        ...(sessionPath ? [() => pi.send({ type: "switch_session", sessionPath })] : []),
      ];
      for (const move of moves) {
        await move();
        assert.equal(await state(pi), "save is on; think is on, keeping last 2.", String(move));
        const { raw } = await pi.prompt("Next.");
        assert.deepEqual(captures(pi), [raw]);
      }
      await pi.stop();
      assert.equal(await state(await pi.start()), "save is off; think is off.");
    });
  }

  test("a second session in the same process has toggles of its own", async (t) => {
    const before = `import { createAgentSession, DefaultResourceLoader, getAgentDir, SessionManager } from "@earendil-works/pi-coding-agent";
      export default (pi) => pi.registerCommand("test-subagent", { handler: async (_args, { cwd, model }) => {
        const resourceLoader = new DefaultResourceLoader({ cwd, agentDir: getAgentDir(), additionalExtensionPaths: [${JSON.stringify(ROOT)}] });
        await resourceLoader.reload();
        const { session } = await createAgentSession({ cwd, model, resourceLoader, sessionManager: SessionManager.inMemory(cwd) });
        await session.bindExtensions({ mode: "json", onError: () => {} });
        await session.prompt("From the subagent.");
        await session.prompt("/ctx think 0");
        await session.reload();
        session.dispose();
      } });`;
    const pi = await startPi(t, { before });
    await pi.command("/ctx save");
    await pi.prompt("One.");
    await pi.command("/test-subagent");
    assert.match(pi.model.last.text, /From the subagent/);
    assert.match(pi.stderr, /ctx think ON/);
    assert.deepEqual(captures(pi), received(pi).slice(0, 1));
    await pi.command("/test-reload");
    assert.equal(await state(pi), "save is on; think is off.");
  });
});
