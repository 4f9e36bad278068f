// Building the addon with cargo alone. Only the loader and the types need napi's own command, and both are committed.
import { copyFileSync, rmSync } from "node:fs";
import { fail, has, manifest, output } from "./shell.mjs";

export const binaryName = (platform) => `${manifest.napi.binaryName}.${platform}.node`;

export function needCargo() {
  if (!has("cargo")) fail("Install Rust 1.94 or later (https://rustup.rs): cargo is not on PATH.");
}

/** Runs `cargo <command>` for a release of `target`, and puts the library at `destination`. */
export function compile(command, target, destination) {
  const flags = ["--release", "--locked", "--target", target, "--message-format=json-render-diagnostics"];
  const library = output("cargo", [command, ...flags])
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.target?.kind.includes("cdylib"))
    .filenames.find((name) => /\.(so|dylib|dll)$/.test(name));
  // Writing into the old file would crash a Pi that has it loaded.
  rmSync(destination, { force: true });
  copyFileSync(library, destination);
}
