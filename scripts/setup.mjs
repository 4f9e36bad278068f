// Gets a fresh clone ready: a Node that Pi runs on, and the dependencies. It must itself run on older Nodes.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = join(dirname(fileURLToPath(import.meta.url)), "..");
const windows = process.platform === "win32";

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Runs a program in the project's root, and stops if it fails. */
export function run(program, ...args) {
  const { status, error } = spawnSync(program, args, {
    cwd: root,
    stdio: "inherit",
    shell: windows && program !== "node",
  });
  if (error) fail(`Cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const has = (program) => spawnSync(program, ["--version"]).status === 0;

function useRecentNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return;
  const prefix = join(root, ".node");
  const bin = windows ? prefix : join(prefix, "bin");
  if (!existsSync(join(bin, windows ? "node.exe" : "node"))) {
    if (!has("micromamba"))
      fail(`Install Node.js 22.19 or later (this is ${process.versions.node}), or micromamba to have it fetched.`);
    console.error("Installing Node.js 22 into .node/");
    run(
      "micromamba",
      "create",
      "--yes",
      "--quiet",
      "--prefix",
      prefix,
      "--channel",
      "conda-forge",
      "nodejs>=22.19,<23",
    );
  }
  process.env.PATH = bin + delimiter + process.env.PATH;
}

export function setUp() {
  useRecentNode();
  if (!has("cargo")) fail("Install Rust 1.94 or later: cargo is not on PATH.");
  const installed = join(root, "node_modules", ".package-lock.json");
  const current =
    existsSync(installed) && statSync(installed).mtimeMs >= statSync(join(root, "package-lock.json")).mtimeMs;
  if (!current || !existsSync(join(root, "node_modules", "@napi-rs", "cli"))) {
    run("npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
  }
  process.env.PATH = join(root, "node_modules", ".bin") + delimiter + process.env.PATH;
}
