// What every script needs. It has no dependencies, and runs on Nodes too old for Pi.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = join(dirname(fileURLToPath(import.meta.url)), "..");
export const windows = process.platform === "win32";
export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
export const manifest = readJson(root, "package.json");

export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Set-up writes to stderr, so that a task's own output can be piped. */
export const ASIDE = { stdio: ["ignore", 2, 2] };

/** On Windows these are batch files, which only a shell can start. */
const BATCH_FILES = ["npm", "napi", "biome", "tsc"];

/** Runs a program, by default in the project's root, and stops if it fails. Returns its output if that is piped. */
export function run(program, args, options) {
  const shell = windows && BATCH_FILES.includes(program);
  const quoted = shell ? args.map((arg) => `"${arg}"`) : args;
  const { status, error, stdout } = spawnSync(program, quoted, { cwd: root, stdio: "inherit", shell, ...options });
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
  return stdout;
}

/** Runs a program and returns what it printed. Its errors still reach the terminal. */
export const output = (program, args, options) =>
  run(program, args, { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", maxBuffer: 2 ** 26, ...options }).trim();

export const has = (program, flag = "--version") => spawnSync(program, [flag], { stdio: "ignore" }).status === 0;

export function putOnPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}
