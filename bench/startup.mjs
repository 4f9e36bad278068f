// What the package adds to a warm start of Pi: the time from starting the process to its first RPC answer.
// Usage, after `npm run build`: node bench/startup.mjs [ROUNDS]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PLATFORM, startRegistry, User } from "../__test__/support/install.mjs";
import { ROOT, writeFiles } from "../__test__/support/pi.mjs";
import { BUNDLE } from "../scripts/bundle.mjs";
import { binaryName } from "../scripts/cargo.mjs";
import { fail } from "../scripts/shell.mjs";

const WARM_UP = 2;
const rounds = Number(process.argv[2] ?? 40);
if (!Number.isInteger(rounds) || rounds < 1) fail(`ROUNDS must be a whole number above 0, not ${process.argv[2]}.`);
if (!PLATFORM) fail("There is no addon. Run `npm run build` first.");

async function installFrom(user, files) {
  const folder = join(user.pi.scratch, "package");
  writeFiles(folder, files);
  await user.run(["install", folder]);
  return folder;
}

const SETUPS = {
  "bare Pi": () => {},
  "an empty extension": (user) => installFrom(user, { "extensions/empty.ts": "export default function () {}" }),
  "from npm": (user) => user.run(["install", "npm:pi-context-native"]),
  "a built checkout": (user) => user.run(["install", ROOT]),
  async "from git (no bundle)"(user) {
    const folder = await installFrom(user, { "package.json": "{}" });
    for (const name of ["package.json", "index.js", "extension", "pi-context-native", binaryName(PLATFORM)])
      cpSync(join(ROOT, name), join(folder, name), { recursive: true, filter: (path) => path !== join(ROOT, BUNDLE) });
  },
};

async function timeStart({ program: [node, cli], pi, env }) {
  const args = [cli, "--provider", "mock", "--model", pi.models[0].id, "--mode", "rpc"];
  const start = performance.now();
  const child = spawn(node, args, { cwd: pi.cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  child.stdin.write('{"type":"get_state"}\n');
  for await (const line of createInterface(child.stdout)) {
    const { type, method, message } = JSON.parse(line);
    if (method === "notify") throw new Error(message);
    if (type !== "response") continue;
    const elapsed = performance.now() - start;
    child.stdin.end();
    await exited;
    return elapsed;
  }
  throw new Error("Pi exited before it answered.");
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const registry = await startRegistry();
const runs = [];
try {
  for (const [name, setUp] of Object.entries(SETUPS)) {
    const user = await User.create(registry);
    runs.push({ name, user, times: [] });
    await setUp(user);
  }
  // Taking turns, and comparing within a round, spreads the machine's noise over all of them.
  for (let round = -WARM_UP; round < rounds; round++) {
    for (const { user, times } of runs) {
      const elapsed = await timeStart(user);
      if (round >= 0) times.push(elapsed);
    }
  }
  const [bare, empty] = runs;
  const over = (base, times) => Math.round(median(times.map((time, round) => time - base.times[round])));
  const row = ({ name, times }) => [
    name,
    { start: Math.round(median(times)), "over bare Pi": over(bare, times), "over an empty one": over(empty, times) },
  ];
  console.log(`Warm start of Pi in ms, median of ${rounds} rounds, on Node ${process.versions.node}`);
  console.table(Object.fromEntries(runs.map(row)));
} finally {
  registry.close();
  await Promise.all(runs.map(({ user }) => user.pi.dispose()));
}
