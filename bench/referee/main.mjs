// Replays recordings with and without the given extensions and prints the comparison.
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";

const ROOT = join(import.meta.dirname, "..", "..");
const CACHE = join(ROOT, "node_modules", ".cache", "referee");

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    extension: { type: "string", short: "e", multiple: true, default: [ROOT] },
    profile: { type: "string", short: "p", multiple: true, default: ["claude", "prefix", "uncached"] },
    window: { type: "string", short: "w" },
    json: { type: "string" },
    views: { type: "string" },
    sessions: { type: "string" },
    verbose: { type: "boolean", short: "v" },
  },
});

function fail(message) {
  console.error(message);
  process.exit(2);
}

const ownSessions = join(process.env.PI_CODING_AGENT_DIR ?? join(homedir(), ".pi", "agent"), "sessions");
const inputs = positionals.length ? positionals : [ownSessions];
for (const path of [...inputs, ...options.extension]) if (!existsSync(path)) fail(`There is no ${path}.`);
if (options.window !== undefined && !/^[1-9]\d*$/.test(options.window))
  fail(`--window takes a number of tokens, such as 100000, not ${options.window}.`);

// Extensions get a scratch home and no keys, so they run on their defaults and leave nothing behind.
const scratch = mkdtempSync(join(tmpdir(), "referee-"));
const agentDir = join(scratch, ".pi", "agent");
mkdirSync(agentDir, { recursive: true });
for (const name of Object.keys(process.env)) if (!["PATH", "TMPDIR"].includes(name)) delete process.env[name];
Object.assign(process.env, { HOME: scratch, PI_CODING_AGENT_DIR: agentDir, PI_OFFLINE: "1" });
const { PROFILES } = await import("./model.mjs");
const { markNeeds } = await import("./needs.mjs");
const { loadEpisodes } = await import("./recording.mjs");
const { replay } = await import("./replay.mjs");

for (const name of options.profile)
  if (!PROFILES[name]) fail(`There is no profile ${name}. Use ${Object.keys(PROFILES).join(" or ")}.`);

const LONG = 80;
/** The first few steps cost next to nothing, so a ratio there means little. */
const FIRST_STOP = 4;
/** With `--window` both sides get that window and compact. Otherwise each episode gets one that it fits in. */
const WINDOW = Number(options.window ?? 0);
const WINDOWS = WINDOW ? [WINDOW] : [200_000, 400_000, 1_000_000];
const source = readdirSync(import.meta.dirname)
  .map((name) => readFileSync(join(import.meta.dirname, name)))
  .join();
let runs = 0;

function play(steps, profile, extensions, contextWindow) {
  const cwd = join(scratch, `project-${String(runs++).padStart(4, "0")}`);
  return replay({
    steps,
    profile: PROFILES[profile],
    extensions,
    contextWindow,
    compacts: Boolean(WINDOW),
    cwd,
    agentDir,
  });
}

/** Bare Pi's result depends only on the recording and this program, so it is computed once. */
async function bare(steps, profile) {
  const key = createHash("sha256")
    .update(source + profile + WINDOW + JSON.stringify(steps.map(({ at, needs }) => [at, needs.length])))
    .digest("hex");
  const path = join(CACHE, `bare-${key}.json`);
  mkdirSync(CACHE, { recursive: true });
  if (!existsSync(path)) writeFileSync(path, JSON.stringify((await play(steps, profile, [], WINDOWS.at(-1))).result));
  return JSON.parse(readFileSync(path));
}

/** Saves the last request as text, and the session that `bench/recall.mjs` reads its originals from. */
function saveView(name, view, sessionFile) {
  writeFileSync(join(options.views, `${name}.txt`), view, { mode: 0o600 });
  writeFileSync(join(options.views, `${name}.jsonl`), readFileSync(sessionFile), { mode: 0o600 });
}

/** Saves bare Pi's session file for `core/examples/trial.rs`, and gives its row of the index. */
async function saveSession(name, steps, profile, window) {
  const file = `${name}-${profile}.jsonl`;
  const { sessionFile } = await play(steps, profile, [], window);
  mkdirSync(options.sessions, { recursive: true });
  writeFileSync(join(options.sessions, file), readFileSync(sessionFile), { mode: 0o600 });
  const model = { ...PROFILES[profile].model, api: PROFILES[profile].wire.api, provider: "replay" };
  return { name, profile, file, window, model, kept: steps.findLastIndex(({ kept }) => kept) + 1 };
}

function summarise(rows) {
  const total = (side, field) => rows.reduce((sum, row) => sum + row[side][field], 0);
  const bill = ({ inputUsd, outputUsd }) => inputUsd + outputUsd;
  const ratio = (field) => total("with", field) / total("bare", field);
  const perHundred = (field) => (100 * total("with", field)) / total("with", "steps");
  const bills = rows.map((row) => bill(row.with) / bill(row.bare)).sort((a, b) => a - b);
  const times = rows.flatMap((row) => row.with.hookMs).sort((a, b) => a - b);
  return {
    episodes: rows.length,
    steps: total("with", "steps"),
    bill: rows.reduce((sum, row) => sum + bill(row.with), 0) / rows.reduce((sum, row) => sum + bill(row.bare), 0),
    medianBill: bills[Math.floor(bills.length / 2)],
    worstBill: bills.at(-1),
    worstStop: Math.max(
      ...rows.flatMap((row) =>
        row.with.billAtStep.map((usd, step) => usd / row.bare.billAtStep[step]).slice(FIRST_STOP),
      ),
    ),
    tokens: ratio("sent"),
    peak: ratio("peak"),
    starved: perHundred("starved"),
    ...(WINDOW && {
      bareStarved: (100 * total("bare", "starved")) / total("bare", "steps"),
      summaries: total("with", "summaries"),
      bareSummaries: total("bare", "summaries"),
    }),
    rewrites: perHundred("rewrites"),
    thinking: total("bare", "thinking") ? ratio("thinking") : 1,
    unbound: total("with", "unbound"),
    hookP50: times[Math.floor(times.length * 0.5)] ?? 0,
    hookP99: times[Math.floor(times.length * 0.99)] ?? 0,
    faults: rows.flatMap((row) => Object.values(row.with.faults)).reduce((a, b) => a + b, 0),
  };
}

const files = inputs
  .flatMap((path) =>
    statSync(path).isFile() ? [path] : readdirSync(path, { recursive: true }).map((name) => join(path, name)),
  )
  .filter((path) => /\.jsonl(\.gz)?$/.test(path))
  .sort();
const extensions = options.extension.map((path) => resolve(path));
if (options.views) mkdirSync(options.views, { recursive: true });
const episodes = files.flatMap((file) =>
  loadEpisodes(file).map((steps, index) => ({
    steps,
    file,
    name: `${basename(file).split(".")[0].slice(0, 40)}#${index}`,
  })),
);
if (!episodes.length)
  fail(`No Pi session of five steps or more (.jsonl or .jsonl.gz) was found in ${inputs.join(", ")}.`);
const [rows, saved] = [[], []];
for (const [index, { name, file, steps }] of episodes.entries()) {
  console.error(`[${index + 1}/${episodes.length}] ${name}, ${steps.length} steps`);
  markNeeds(steps);
  for (const profile of options.profile) {
    const without = await bare(steps, profile);
    const window = WINDOWS.find((size) => size > without.peak * 1.05) ?? WINDOWS.at(-1);
    const { result, view, sessionFile } = await play(steps, profile, extensions, window);
    if (options.views) saveView(`${name}-${profile}`, view, sessionFile);
    if (options.sessions) saved.push(await saveSession(name, steps, profile, window));
    rows.push({ name, file, profile, bare: without, with: result });
  }
}
if (options.sessions) writeFileSync(join(options.sessions, "index.json"), JSON.stringify(saved));

const summary = {};
for (const profile of options.profile) {
  const all = rows.filter((row) => row.profile === profile);
  const long = all.filter((row) => row.bare.steps >= LONG);
  if (options.verbose) for (const row of all) summary[`${profile} ${row.name}`] = summarise([row]);
  summary[profile] = summarise(all);
  if (long.length) summary[`${profile} long`] = summarise(long);
}
const rounded = (row) =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Number(value.toFixed(3))]));
console.table(Object.fromEntries(Object.entries(summary).map(([name, row]) => [name, rounded(row)])));
const faults = new Set(rows.flatMap((row) => Object.keys(row.with.faults)));
for (const fault of faults) console.log(`fault: ${fault}`);
if (options.json) writeFileSync(options.json, JSON.stringify({ summary, rows }), { mode: 0o600 });
rmSync(scratch, { recursive: true, force: true });
process.exit(faults.size ? 1 : 0);
