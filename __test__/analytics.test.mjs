// The analytics database: shared by processes, free of content, and never in a turn's way.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { promisify } from "node:util";
import { bash, idle, recall } from "./support/model.mjs";
import { createPi, startPi, writeFiles } from "./support/pi.mjs";
import { project } from "./support/samples.mjs";
import { reads, until } from "./support/session.mjs";

const FILE = ".pi-ninja/pcn.sqlite";
const SAMPLE = readFileSync(join(import.meta.dirname, "samples", "analytics-1.sqlite"));
const fileOf = (pi) => join(pi.home, FILE);

function using(path, work) {
  const database = new DatabaseSync(path, { timeout: 10_000 });
  try {
    return work(database);
  } finally {
    database.close();
  }
}
const rows = (path, query) => using(path, (database) => database.prepare(query).all());
const stepsIn = (path) => rows(path, "SELECT count(*) n FROM calls WHERE kind = 'step'")[0].n;
const written = (pi, count) =>
  until(
    () =>
      existsSync(fileOf(pi)) && rows(fileOf(pi), "PRAGMA user_version")[0].user_version && stepsIn(fileOf(pi)) >= count,
  );

test("each call is recorded once, through a resume and a fork, with none of the conversation", async (t) => {
  const pi = await startPi(t, { files: project(8) });
  await pi.prompt("A private wish.", bash("echo private-command"), reads(8), idle(25), recall({ ref: "r2" }));
  await pi.restart();
  await pi.send({ type: "clone" });
  await pi.prompt("One more.");
  await pi.stop();

  const calls = rows(fileOf(pi), "SELECT * FROM calls ORDER BY at");
  assert.deepEqual(
    calls.map((call) => call.view_tokens),
    pi.model.requests.map(({ tokens }) => tokens),
  );
  assert.ok(Math.abs(calls.reduce((sum, { cost }) => sum + cost, 0) - pi.model.dollars) < 1e-9);
  const sessions = rows(fileOf(pi), "SELECT *, (SELECT count(*) FROM calls WHERE session = id) n FROM sessions");
  assert.deepEqual(
    sessions.map(({ project, role, n }) => [project, role, n]),
    [
      [pi.cwd, null, calls.length - 1],
      [pi.cwd, "fork", 1],
    ],
  );
  assert.doesNotMatch(JSON.stringify([calls, sessions]), /private|part\d/);
  assert.equal(statSync(fileOf(pi)).mode & 0o777, 0o600);
});

test("after a clean quit a copy of the database file alone holds the data, even while another Pi runs", async (t) => {
  const pi = await startPi(t);
  const other = await startPi(t, { config: `analytics:\n  dbPath: ${JSON.stringify(fileOf(pi))}\n` });
  await other.prompt("One.");
  await written(pi, 1);
  await pi.prompt("Work.", idle(3));
  await pi.stop();
  const copy = join(pi.scratch, "copy.sqlite");
  copyFileSync(fileOf(pi), copy);
  assert.equal(stepsIn(copy), 5);
});

test("calls made while analytics were off stay unrecorded, also after a change of branch and a resume", async (t) => {
  const pi = await startPi(t);
  const switchTo = (enabled) => writeFiles(pi.home, { ".pi-ninja/config.yaml": `analytics: {enabled: ${enabled}}` });
  await pi.prompt("On.");
  await written(pi, 1);
  switchTo(false);
  await pi.prompt("Off.", idle(5));
  const { id } = (await pi.entries()).at(-1);
  switchTo(true);
  await pi.prompt("On again.");
  await written(pi, 2);
  await pi.command(`/test-tree ${id}`);
  await pi.prompt("On another branch.");
  await pi.restart();
  await pi.prompt("Resumed.");
  await pi.stop();
  assert.deepEqual([pi.model.requests.length, stepsIn(fileOf(pi))], [10, 4]);
});

test("eight Pi processes that write to one new database lose no row", async (t) => {
  const path = join((await createPi(t)).scratch, "shared", "all.sqlite");
  const config = `analytics:\n  dbPath: ${JSON.stringify(path)}\n`;
  const all = await Promise.all(Array.from({ length: 8 }, () => startPi(t, { config })));
  await Promise.all(all.map((pi) => pi.prompt("Work.", idle(9))));
  await Promise.all(all.map((pi) => pi.stop()));
  assert.deepEqual(
    rows(path, "SELECT count(*) n FROM calls GROUP BY session").map(({ n }) => n),
    Array(8).fill(10),
  );
  assert.deepEqual(
    all.flatMap(({ notices }) => notices),
    [],
  );
});

const unusable = {
  damaged: [/not a database/],
  newer: [/newer version/, "PRAGMA user_version = 3"],
  "another program's": [/another program/, "PRAGMA application_id = 0; PRAGMA user_version = 0"],
};
for (const [kind, [cause, change]] of Object.entries(unusable)) {
  test(`a database that is ${kind} is reported once and left as it is`, async (t) => {
    const pi = await createPi(t, { home: { [FILE]: change ? SAMPLE : "not SQLite at all\n".repeat(500) } });
    if (change) using(fileOf(pi), (database) => database.exec(change));
    const before = readFileSync(fileOf(pi));
    pi.model.replies.push(...idle(3));
    const { stdout, stderr, code } = await pi.run("-p", "Work.");
    assert.deepEqual([stdout.trim(), code, stderr.trim().split("\n").length], ["Done.", 0, 1]);
    assert.match(stderr, cause);
    assert.ok(stderr.includes(fileOf(pi)) && readFileSync(fileOf(pi)).equals(before));
  });
}

test("a locked database stops no turn, is reported, and gets its rows afterwards", async (t) => {
  const pi = await startPi(t);
  await pi.prompt("One.");
  await written(pi, 1);
  const holder = new DatabaseSync(fileOf(pi), { timeout: 10_000 });
  holder.exec("BEGIN IMMEDIATE");
  await pi.prompt("Two.", idle(3));
  await until(async () => /WARN +Analytics: .*locked/.test(await pi.command("/pcn doctor")));
  holder.close();
  await pi.prompt("Three.");
  await written(pi, 6);
});

test("Pi killed in the middle of a write leaves a sound database, and resuming brings the rows", async (t) => {
  const pi = await startPi(t);
  await pi.prompt("One.");
  await written(pi, 1);
  const forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
  const watcher = new DatabaseSync(fileOf(pi));
  watcher.exec(`CREATE TRIGGER stall AFTER INSERT ON calls BEGIN SELECT count(*) FROM (${forever}); END`);
  await pi.prompt("Two.", idle(3));
  await until(() => {
    try {
      watcher.exec("BEGIN IMMEDIATE; ROLLBACK");
    } catch (error) {
      return /locked/.test(error.message);
    }
  });
  const session = await pi.sessionFile();
  pi.child.kill("SIGKILL");
  await pi.exited;
  watcher.exec("DROP TRIGGER stall");
  watcher.close();
  assert.deepEqual([rows(fileOf(pi), "PRAGMA integrity_check")[0].integrity_check, stepsIn(fileOf(pi))], ["ok", 1]);
  await pi.start("--session", session);
  await pi.stop();
  assert.deepEqual([stepsIn(fileOf(pi)), pi.notices], [5, []]);
});

test("in a read-only home the turn goes on with one notice, and the map is still drawn", async (t) => {
  const pi = await createPi(t);
  execFileSync("chmod", ["a-w", pi.home, join(pi.home, ".pi")]);
  // Root ignores permissions unless it gives that power up.
  const limited = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];
  const [program, ...args] = [...limited, process.execPath, ...pi.args, "-p", "Work.", "/context-map"];
  pi.model.replies.push(...idle(3));
  const running = promisify(execFile)(program, args, { cwd: pi.cwd, env: pi.env });
  running.child.stdin.end();
  const { stdout, stderr } = await running.finally(() => execFileSync("chmod", ["-R", "u+w", pi.home]));
  assert.match(stderr, /^pi-context-native: The analytics database .* permission denied\. [^\n]*\n$/);
  assert.match(stdout, /^Context: .*Report +not written: .*Permission denied.*Done\./s);
});

test("a database of format 1 is upgraded with every call kept, and retentionDays deletes what is older", async (t) => {
  const pi = await createPi(t, { home: { [FILE]: SAMPLE }, config: "analytics:\n  retentionDays: 0\n" });
  const kept =
    "SELECT entry, at, kind, project, model, cost, bare_cost, view_tokens FROM calls JOIN sessions ON id = session";
  const before = rows(fileOf(pi), `${kept} ORDER BY at`);
  await pi.run("-p", "Work.");
  assert.deepEqual([before.length, rows(fileOf(pi), `${kept} ORDER BY at`).slice(0, -1)], [36, before]);

  const fresh = await createPi(t);
  await fresh.run("-p", "Work.");
  const columns = `SELECT user_version, t.name tbl, c.name, c.type, c."notnull", c.pk
    FROM pragma_user_version, sqlite_schema t, pragma_table_info(t.name) c ORDER BY t.name, c.cid`;
  assert.deepEqual(rows(fileOf(pi), columns), rows(fileOf(fresh), columns));

  rmSync(join(pi.home, ".pi-ninja", "config.yaml"));
  await pi.run("-p", "Work.");
  assert.deepEqual([stepsIn(fileOf(pi)), rows(fileOf(pi), "SELECT * FROM sessions").length], [2, 2]);
});

test("nothing is recorded while analytics are off, the project is disabled or the config is broken", async (t) => {
  const cases = [
    { config: "analytics:\n  enabled: false\n" },
    { files: { ".pi/.pi-ninja/.pcn_disabled": "" } },
    { config: "analytics:\n  enabeld: false\n" },
  ];
  for (const pi of await Promise.all(cases.map((options) => createPi(t, options)))) {
    assert.equal((await pi.run("-p", "Work.")).code, 0);
    assert.ok(!existsSync(fileOf(pi)));
  }
});
