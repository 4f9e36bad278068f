// Programs that some tasks need. Each is fetched once, into a folder of its own in .tools/.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ASIDE, fail, has, putOnPath, root, run, windows } from "./shell.mjs";

/** The tool's folder. An install that was interrupted starts over. */
function fetched(name, install) {
  const folder = join(root, ".tools", name);
  const complete = join(folder, ".complete");
  if (!existsSync(complete)) {
    console.error(`Installing ${name} into .tools/`);
    rmSync(folder, { recursive: true, force: true });
    install(folder);
    writeFileSync(complete, "");
  }
  return folder;
}

const conda = (prefix, packages) =>
  run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages], ASIDE);

export const npm = (...args) => run("npm", [...args, "--ignore-scripts", "--no-audit", "--no-fund"], ASIDE);

export function useNode22() {
  const folder = fetched("node-22", (prefix) => conda(prefix, ["nodejs>=22.19,<23"]));
  putOnPath(windows ? folder : join(folder, "bin"));
}

/** Installs one of the system's packages, which takes root. */
function installFromSystem(name) {
  if (!has("apt-get")) fail(`The tests need ${name}. Install it with your system's package manager.`);
  console.error(`Installing ${name} with apt-get`);
  const asRoot = (...command) => {
    const [program, ...args] = [
      ...(process.getuid?.() === 0 ? [] : ["sudo"]),
      "env",
      "DEBIAN_FRONTEND=noninteractive",
      ...command,
    ];
    run(program, args, { stdio: ["inherit", "ignore", 2] });
  };
  asRoot("apt-get", "update", "-qq");
  asRoot("apt-get", "install", "-y", "-qq", name);
}

export function useChromium() {
  if (!has("chromium")) installFromSystem("chromium");
}

export function useTmux() {
  if (!has("tmux", "-V")) installFromSystem("tmux");
}

/** The path of Bun, from its makers' package for this platform. */
export function bun() {
  const version = "1.5.0";
  const name = `@oven/bun-${windows ? "windows" : process.platform}-${process.arch.replace("arm64", "aarch64")}`;
  const folder = fetched(`bun-${version}`, (prefix) => npm("install", "--prefix", prefix, `${name}@${version}`));
  return join(folder, "node_modules", name, "bin", windows ? "bun.exe" : "bun");
}

/** The oldest Rust that we support, with the standard libraries that conda-forge has for it, and Zig as the linker. */
export function useCrossCompiler() {
  const version = "1.94.0";
  const targets = ["aarch64", "x86_64"].flatMap((cpu) => [`${cpu}-unknown-linux-gnu`, `${cpu}-apple-darwin`]);
  const folder = fetched(`cross-${version}`, (prefix) => {
    conda(prefix, [`rust=${version}`, ...targets.map((target) => `rust-std-${target}=${version}`), "python", "pip"]);
    run(join(prefix, "bin", "python"), ["-m", "pip", "install", "--quiet", "--requirement", "scripts/zig.txt"], ASIDE);
  });
  putOnPath(join(folder, "bin"));
}
