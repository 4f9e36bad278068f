// "Can the model see this file?" Each row, on the page and in the terminal, is held against the request that was sent.
import assert from "node:assert/strict";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { createServingPi, launchBrowser, openTab, serve, shows } from "./support/dashboard.mjs";
import { bash, call, idle, read, recall } from "./support/model.mjs";
import { source } from "./support/samples.mjs";
import { write } from "./support/session.mjs";

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

const FUNCTIONS = 12;
const nameOf = (path) => /(\w+)\.\w+$/.exec(path)[1];
const text = (path) => source(nameOf(path), FUNCTIONS);
const sources = (...paths) => Object.fromEntries(paths.map((path) => [path, text(path)]));

/** How much of a file a request holds, by the one line in each function's body and by the functions' names. */
function sightIn({ raw }, path) {
  const bodies = new Set(raw.match(new RegExp(`the body of ${nameOf(path)} \\d+`, "g"))).size;
  if (bodies > 0) return bodies === FUNCTIONS ? "Whole" : "In part";
  return raw.includes(`function ${nameOf(path)}Rule0(`) ? "Outline" : "Not at all";
}

/** The page's rows at a phone's width, by path. Each is checked to be visible there, and the same in the terminal. */
async function rowsOf(t, pi) {
  const page = await openTab(t, browser, await serve(pi), { viewport: { width: 390, height: 800 } });
  await shows(page, "#state", "Live");
  const terminal = (await pi.command("/context-map files")).split("\n");
  const rows = {};
  for (const row of await page.locator("#files .row").all()) {
    const cell = (name) => row.locator(name).textContent();
    const [path, sight, note, size] = await Promise.all([".path", ".badge", ".quiet", ".number"].map(cell));
    await row.scrollIntoViewIfNeeded();
    const { x, width } = await row.locator(".badge").boundingBox();
    assert.ok(x >= 0 && x + width <= 390);
    assert.ok(
      terminal.some((line) => line.endsWith(`${sight.padEnd(10)}  ${path}  (${note})`)),
      `${path} in ${terminal}`,
    );
    rows[path] = { sight, note, size };
  }
  return { page, rows };
}

async function assertSights(t, pi, expected) {
  const request = await pi.prompt("And now?");
  const found = await rowsOf(t, pi);
  const by = (sight) => Object.fromEntries(Object.keys(expected).map((path) => [path, sight(path)]));
  assert.deepEqual(
    by((path) => sightIn(request, path)),
    expected,
  );
  assert.deepEqual(
    by((path) => found.rows[path]?.sight),
    expected,
  );
  return found;
}

test("rows are right for removed, recalled, re-read, partly read and compacted files", async (t) => {
  const files = sources(
    ...["gone", "recalled", "both", "reread", "partial", "paged", "edited"].map((n) => `src/${n}.js`),
  );
  const settings = { compaction: { keepRecentTokens: 10 } };
  const pi = await (await createServingPi(t, { files, settings })).start();
  const old = ["gone", "recalled", "both", "reread"].map((name) => read(`src/${name}.js`));
  await pi.prompt("Read.", old, write("src/written.js", text("written.js")), idle(14));
  await pi.command("/pcn sweep");
  const edit = call("edit", { path: "src/edited.js", edits: [{ oldText: "import type", newText: "import" }] });
  const pages = [read("src/paged.js", { limit: 50 }), read("src/paged.js", { offset: 51 })];
  await pi.prompt(
    "More.",
    recall({ ref: "r2 r3" }),
    read("./src/reread.js"),
    read("src/partial.js", { limit: 40 }),
    pages,
    read("src/edited.js"),
    edit,
  );
  const { page } = await assertSights(t, pi, {
    "src/gone.js": "Outline",
    "src/recalled.js": "Whole",
    "src/both.js": "Whole",
    "src/reread.js": "Whole",
    "src/written.js": "Outline",
    "src/partial.js": "In part",
    "src/paged.js": "Whole",
    "src/edited.js": "Whole",
  });
  const paths = () => page.locator("#files .path").allTextContents();
  await page.selectOption("#sight", "In part");
  assert.deepEqual(await paths(), ["src/partial.js"]);
  await page.selectOption("#sight", "");

  await pi.send({ type: "compact" });
  await shows(page, "#files", "compacted");
  for (const spelling of ["./src/paged.js", `${pi.cwd}/src/paged.js`, "PAGED"]) {
    await page.fill("#search", spelling);
    assert.deepEqual(await paths(), ["src/paged.js"]);
    assert.match(await pi.command(`/context-map files ${spelling}`), /: 1 not at all\n.*src\/paged.js/);
  }
  await pi.prompt("Again.", recall({ ref: "src/gone.js" }));
  await assertSights(t, pi, { "src/gone.js": "Whole", "src/paged.js": "Not at all", "src/edited.js": "Not at all" });
});

test("rows are right for shell reads, the user's own commands and instructions, and guesses are marked", async (t) => {
  const names = ["big.js", "app/inner.js", "lib/globbed.js", "mine.js", "top.js", "stale.js", "AGENTS.md"];
  const pi = await (await createServingPi(t, { files: { ...sources(...names), "tiny.js": "1" } })).start();
  const commands = [
    "cat big.js tiny.js",
    "cd app && cat inner.js",
    "cat lib/*.js",
    "head -30 top.js",
    "cat absent.js",
    `cat > typed.js <<'EOF'\n${text("typed.js")}EOF`,
    "cat stale.js",
    "seq 5 > stale.js",
  ];
  await pi.prompt("Look.", commands.map(bash), read("missing.js"));
  await pi.send({ type: "bash", command: "cat mine.js" });
  const { rows } = await assertSights(t, pi, {
    "big.js": "Whole",
    "app/inner.js": "Whole",
    "top.js": "In part",
    "typed.js": "Whole",
    "mine.js": "Whole",
    "AGENTS.md": "Whole",
  });
  assert.deepEqual([rows["big.js"].size[0], rows["tiny.js"].size[0]], ["~", "~"]);
  assert.match(rows["app/inner.js"].size, /^\d/);
  assert.match(rows["lib/*.js"].note, /a guess/);
  assert.equal(rows["lib/*.js"].sight, sightIn(pi.model.last, "lib/globbed.js"));
  assert.match(`${rows["stale.js"].sight} ${rows["stale.js"].note}`, /^In part .*as it was before a change/);
  assert.deepEqual([rows["missing.js"], rows["absent.js"], rows["inner.js"]], [undefined, undefined, undefined]);
});

test("a file that has changed on disk is no longer seen whole, until the model reads it again", async (t) => {
  const changed = ["read.js", "edited.js", "AGENTS.md"];
  const pi = await (await createServingPi(t, { files: sources(...changed, "saved.js", "deleted.js") })).start();
  const edit = call("edit", { path: "edited.js", edits: [{ oldText: "import type", newText: "import" }] });
  await pi.prompt(
    "Read.",
    ["read.js", "edited.js", "saved.js", "deleted.js"].map((path) => read(path)),
    edit,
    idle(3),
  );
  for (const path of changed) appendFileSync(join(pi.cwd, path), "// Typed in an editor.\n");
  writeFileSync(join(pi.cwd, "saved.js"), text("saved.js"));
  rmSync(join(pi.cwd, "deleted.js"));
  await pi.prompt("Look it up.", recall({ ref: "r1" }));
  const sights = ({ rows }) => [...changed, "saved.js"].map((path) => rows[path].sight);
  const found = await rowsOf(t, pi);
  assert.deepEqual(sights(found), ["In part", "In part", "In part", "Whole"]);
  assert.match(found.rows["deleted.js"].note, /not on disk now/);
  await pi.prompt(
    "Again.",
    changed.map((path) => read(path)),
  );
  assert.deepEqual(sights(await rowsOf(t, pi)), ["Whole", "Whole", "Whole", "Whole"]);
});

test("a written file is seen as far as its log quotes it", async (t) => {
  const pi = await (await createServingPi(t)).start();
  const short = Array.from({ length: FUNCTIONS }, (_, n) => `the body of short ${n}`).join("\n");
  const files = {
    "short.txt": short,
    "long.js": text("long.js"),
    "prose.txt": "Nothing is declared here.\n".repeat(200),
  };
  const calls = Object.entries(files).flatMap((file) => write(...file).calls);
  await pi.prompt("Write.", bash("ls"), { calls }, idle(14));
  await pi.command("/pcn sweep");
  await assertSights(t, pi, { "short.txt": "Whole", "long.js": "Outline", "prose.txt": "Not at all" });
  assert.match(pi.model.last.text, /^s2 write short\.txt, 12 lines: /m);
});
