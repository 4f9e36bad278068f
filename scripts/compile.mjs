// Builds the addon for this machine with nothing but Node and cargo. `pi install` of a git URL runs it, as `prepare`.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { binaryName, compile, needCargo } from "./cargo.mjs";
import { root } from "./shell.mjs";

/** The last part of the name that index.js looks for. */
function abi() {
  if (process.platform === "win32") return "-msvc";
  if (process.platform !== "linux") return "";
  const libc = process.report.getReport().header.glibcVersionRuntime ? "-gnu" : "-musl";
  return process.arch === "arm" ? `${libc}eabihf` : libc;
}

needCargo();
console.error("Building pi-context-native's addon. This takes a few minutes.");
const intermediates = join(root, "target");
const developing = existsSync(intermediates) || existsSync(join(root, "node_modules", "@napi-rs", "cli"));
compile("build", "host-tuple", join(root, binaryName(`${process.platform}-${process.arch}${abi()}`)));
// An installed copy has no use for hundreds of megabytes that Pi deletes at each update anyway.
if (!developing) rmSync(intermediates, { recursive: true, force: true });
