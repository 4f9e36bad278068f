// What the rules must leave alone, through real Pi and its real tools.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bash, call, LOCAL, read } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { lines, project, source } from "./support/samples.mjs";

/** A command that prints a file, without being known as one that reads files. */
const emit = (path, exit = 0) => bash(`sh print.sh ${path} ${exit}`);
const PRINT = { "print.sh": 'cat "$1"; exit $2' };

let tick = 0;

async function sweep(pi, steps = 16) {
  await pi.prompt(
    "Go on.",
    Array.from({ length: steps }, () => bash(`echo ${tick++}`)),
  );
  await pi.command("/pcn sweep");
  return pi.prompt("And on.");
}

test("a fresh read is sent whole, by any tool, and any line of it can be edited", async (t) => {
  const files = {
    "long.py": `def work():\n${lines(250, (n) => `    total_${n} = ${n}`)}\n`,
    "tall.go": lines(1500, (n) => `var v${n} = ${n} // error`),
    "colours.txt": lines(400, (n) => `\x1b[31mline ${n}\x1b[0m`),
  };
  const pi = await startPi(t, { files, config: "strategies:\n  codeFilter:\n    maxBodyLines: 200\n" });
  const reads = [
    [read("long.py"), "long.py"],
    [read("tall.go"), "tall.go"],
    [bash("cat tall.go"), "tall.go"],
    [bash("cd . && sed -n '1,1500p' tall.go"), "tall.go"],
    [bash("head -n 2000 colours.txt"), "colours.txt"],
  ];
  for (const [reply, path] of reads) {
    const { results } = await pi.prompt("Read it.", reply);
    assert.equal(results.at(-1).trimEnd(), files[path].trimEnd());
  }
  await pi.prompt(
    "Edit it.",
    call("edit", { path: "tall.go", edits: [{ oldText: "var v750 = 750", newText: "var v750 = 0" }] }),
  );
  assert.match(readFileSync(join(pi.cwd, "tall.go"), "utf8"), /var v750 = 0 /);
});

test("long output arrives whole, and its failures and their causes survive its cut and its stub", async (t) => {
  const logs = {
    pytest: [
      (n) => `tests/test_api.py::test_case_${n} PASSED`,
      "FAILED tests/test_db.py::test_pool\nE   TimeoutError: pool is exhausted",
      "3 failed, 447 passed",
    ],
    cargo: [
      (n) => `test parser::case_${n} ... ok`,
      "thread 'walk' panicked at src/walk.rs:9:5:\nindex 7 is past the end",
      "test result: FAILED. 899 passed; 1 failed",
    ],
    make: [
      (n) => `gcc -O2 -c module_${n}.c -o module_${n}.o`,
      "net.c:40:3: error: too few arguments\n   40 |   open_socket(host);",
      "done",
    ],
  };
  const log = ([line, cause, end]) => `${lines(450, line)}\n${cause}\n${lines(450, line)}\n${end}\n`;
  const pi = await startPi(t, {
    models: [LOCAL],
    files: { ...PRINT, ...Object.fromEntries(Object.entries(logs).map(([name, parts]) => [name, log(parts)])) },
    config: "backgroundIndexing: {enabled: false}\nstrategies: {shortCircuit: {enabled: false}}",
  });
  for (const [name, parts] of Object.entries(logs))
    assert.equal((await pi.prompt("Run it.", emit(name))).results.at(-1), log(parts));
  const cuts = (await sweep(pi, 5)).results;
  for (const [index, parts] of Object.values(logs).entries()) {
    assert.ok(cuts[index].includes(parts[1]) && cuts[index].includes(parts[2]), cuts[index]);
    assert.ok(cuts[index].length < log(parts).length / 3);
  }
  writeFiles(pi.home, { ".pi-ninja/config.yaml": "" });
  await pi.restart();
  const { results } = await sweep(pi);
  for (const [index, [, cause]] of Object.values(logs).entries()) {
    assert.match(results[index], /^\[pcn r\d.*removed/);
    assert.ok(results[index].includes(cause.split("\n")[0]), results[index]);
  }
});

test("data that speaks of success is never taken for a success note", async (t) => {
  const files = {
    ...PRINT,
    "health.json": JSON.stringify(
      { status: "ok", hosts: Array.from({ length: 250 }, (_, n) => ({ name: `host-${n}`, up: true })) },
      null,
      1,
    ),
    "story.txt": lines(250, (n) => `In chapter ${n} there is a file written by hand, and 12 passed it on.`),
    "saved.log": lines(250, (n) => `ok ${n} - a test whose log was saved`),
  };
  const pi = await startPi(t, { files });
  const fresh = await pi.prompt("Look.", read("health.json"), emit("story.txt"), read("saved.log"));
  assert.deepEqual(fresh.results, [files["health.json"], files["story.txt"], files["saved.log"]]);
  await pi.prompt("Look again.", emit("health.json"));
  await sweep(pi);
  const removals = (await pi.entries())
    .flatMap(({ data }) => data?.decisions ?? [])
    .filter(({ kind }) => kind === "remove");
  assert.ok(removals.length >= 4);
  assert.deepEqual(
    removals.filter(({ rule }) => rule === "shortCircuit"),
    [],
  );
});

test("runs that differ only in a hash, a time or an id are different results", async (t) => {
  const pi = await startPi(t, {
    files: {
      "build.sh": `seq 1 120; head -c 20 /dev/urandom | od -An -tx1 | tr -d ' '`,
      "time.sh": `seq 1 120; node -p 'new Date().toISOString()'`,
      "id.sh": `seq 1 120; node -p 'crypto.randomUUID()'`,
      "same.sh": "seq 1 120",
    },
    config: "backgroundIndexing:\n  enabled: false\n",
  });
  await pi.prompt(
    "Build.",
    ["build", "time", "id", "same"].flatMap((name) => Array(3).fill(bash(`sh ${name}.sh`))),
  );
  const { results } = await sweep(pi);
  assert.equal(new Set(results.slice(0, 9).filter((text) => text.startsWith("1\n2\n"))).size, 9);
  assert.deepEqual(
    results.slice(9, 12).map((text) => text.startsWith("[pcn")),
    [true, true, false],
  );
});

for (const [how, again] of Object.entries({
  read: read("./a.ts"),
  cat: bash("cat a.ts"),
  recall: call("context_recall", { ref: "r1" }),
})) {
  test(`what was removed and is fetched again by ${how} is whole, and stays`, async (t) => {
    const pi = await startPi(t, { models: [LOCAL], files: { "a.ts": source("alpha"), "b.ts": source("beta") } });
    await pi.prompt("Read.", read("a.ts"));
    assert.match((await sweep(pi)).results[0], /^\[pcn r1/);
    await pi.prompt("Read again.", again, read("b.ts"));
    const { text } = await sweep(pi, 7);
    assert.ok(text.includes(source("alpha").trimEnd()));
    assert.ok(!text.includes("the body of beta 9"));
    for (const stub of pi.model.last.results.filter((result) => result.startsWith("[pcn")))
      assert.equal(stub.match(/\br\d+\b/g).length, 1, stub);
  });
}

const cat = (path) => bash(`cat ${path}`);
const glance = (path) => bash(`head -n 1 ${path}`);
for (const [count, fetch, use] of [
  [8, read, read],
  [20, read, glance],
  [16, cat, cat],
]) {
  test(`${count} files that are used round and round end up staying in the view`, async (t) => {
    const pi = await startPi(t, { files: project(count, 12) });
    const missed = [];
    const step =
      (number) =>
      ({ text }) => {
        const visible = text.includes(`the body of part${number % count} 9`);
        if (!visible) missed.push(Math.floor(number / count));
        return (visible ? use : fetch)(`src/part${number % count}.ts`);
      };
    // Sweeping after every round is harsher than the planner would be.
    for (let round = 0; round < 7; round++) {
      await pi.prompt(
        "Check again.",
        Array.from({ length: count }, (_, index) => step(round * count + index)),
      );
      await pi.command("/pcn sweep");
    }
    assert.ok(Math.max(...missed) <= 3, `files were missing in rounds ${[...new Set(missed)]}`);
    assert.match(pi.model.last.text, /\[pcn/);
  });
}

test("skills, instruction files and protected tools are still there after 50 steps", async (t) => {
  const guide = (name) => lines(80, (n) => `${name} rule ${n}: be careful.`);
  const files = {
    "tools/deploy/SKILL.md": guide("Skill"),
    "app/AGENTS.md": guide("Agents"),
    ".pi/skills/lint.md": guide("Lint"),
    "README.md": guide("Readme"),
  };
  const before = `export default (pi) => pi.registerTool({ name: "subagent", label: "", description: "Delegates", parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [{ type: "text", text: ${JSON.stringify(guide("Report"))} }] }) });`;
  const pi = await startPi(t, { files, before });
  await pi.prompt(
    "Prepare.",
    read("tools/deploy/SKILL.md"),
    bash("cat app/AGENTS.md"),
    read(".pi/skills/lint.md"),
    call("subagent", {}),
    read("README.md"),
  );
  const { text } = await sweep(pi, 50);
  for (const name of ["Skill", "Agents", "Lint", "Report"]) assert.ok(text.includes(guide(name)), name);
  assert.ok(!text.includes(guide("Readme")));
});

test("arguments are never altered, and a marker cannot be written into a file", async (t) => {
  const pi = await startPi(t, {
    files: { "c.txt": "one\n", "sample.txt": "[pcn r900: a line that this file really has]" },
  });
  const [first, second] = ["a", "b"].map((name) => call("write", { path: `${name}.ts`, content: source(name) }));
  await pi.prompt("Write.", first);
  const [note] = (await sweep(pi)).text.match(/^\[pcn record[^\n]*\ns1 write a\.ts$/m);
  await pi.prompt("Write another.", second);
  const writes = pi.model.requests.flatMap(({ blocks }) => blocks.filter(({ args }) => args?.content));
  assert.deepEqual([...new Set(writes.map(({ args }) => args.content))], [source("a"), source("b")]);

  for (const reply of [
    call("write", { path: "d.ts", content: note }),
    call("edit", { path: "c.txt", edits: [{ oldText: "one", newText: "// [pcn record of earlier assistant steps]" }] }),
    bash(`echo '${note}' > d.ts`),
  ]) {
    assert.match((await pi.prompt("Copy it.", reply)).results.at(-1), /^Blocked.*context_recall/);
  }
  assert.ok(!existsSync(join(pi.cwd, "d.ts")));
  assert.equal(readFileSync(join(pi.cwd, "c.txt"), "utf8"), "one\n");
  await pi.prompt(
    "Copy the sample.",
    read("sample.txt"),
    call("write", { path: "d.ts", content: "[pcn r900: a line that this file really has]" }),
  );
  assert.ok(existsSync(join(pi.cwd, "d.ts")));
});
