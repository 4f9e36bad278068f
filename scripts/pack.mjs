// `npm run pack [-- PLATFORM...]`: builds every binary that this machine can build, and packs them all into dist/.
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { parseTriple } from "@napi-rs/cli";
import { binaryName, compile, needCargo } from "./cargo.mjs";
import { PLATFORMS, packMain, packPlatform } from "./packages.mjs";
import { fail, has, manifest, output, root, windows } from "./shell.mjs";
import { useCrossCompiler } from "./tools.mjs";

const LARGEST_BINARY = 8_000_000;
const OLDEST_GLIBC = "2.17";
process.env.MACOSX_DEPLOYMENT_TARGET ??= "11.0";

const chosen = process.argv.slice(2);
const unknown = chosen.find((platform) => !PLATFORMS.includes(platform));
if (unknown) fail(`Unknown platform ${unknown}. Choose from ${PLATFORMS.join(", ")}.`);

if (!windows && !has("cargo-zigbuild") && has("micromamba")) useCrossCompiler();
needCargo();
const zig = has("cargo-zigbuild");
const host = output("rustc", ["--print", "host-tuple"]);

/** How cargo builds a target here, or why it cannot. */
function recipe({ triple, platform, abi }) {
  if (!existsSync(output("rustc", ["--print", "target-libdir", "--target", triple])))
    return { obstacle: `Rust's standard library for ${triple} is not installed` };
  if (platform !== "linux" && platform === process.platform) return { command: "build", target: triple };
  if (platform === "win32") return { obstacle: "it needs Microsoft's SDK, on Windows" };
  if (zig) return { command: "zigbuild", target: abi === "gnu" ? `${triple}.${OLDEST_GLIBC}` : triple };
  if (triple !== host) return { obstacle: "it needs cargo-zigbuild, or micromamba to have that fetched" };
  return { command: "build", target: triple, caveat: "needs this machine's libc, so do not publish it" };
}

const dist = join(root, "dist");
rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);

function packTarget(target) {
  const platform = target.platformArchABI;
  const { obstacle, command, target: triple, caveat } = recipe(target);
  if (obstacle && chosen.length) fail(`Cannot build ${platform}: ${obstacle}.`);
  if (obstacle) return `Skipped ${platform}: ${obstacle}`;
  const path = join(root, "npm", platform, binaryName(platform));
  compile(command, triple, path);
  const binary = readFileSync(path);
  const size = binary.length;
  const megabytes = `${(size / 1e6).toFixed(1)} MB`;
  if (size >= LARGEST_BINARY) fail(`The binary for ${platform} is ${megabytes}. It must stay under 8 MB.`);
  const tarball = relative(root, packPlatform(platform, binary, dist).tarball);
  return `Packed  ${tarball} (the binary is ${megabytes}${caveat ? `; it ${caveat}` : ""})`;
}

const results = manifest.napi.targets
  .map(parseTriple)
  .filter(({ platformArchABI }) => !chosen.length || chosen.includes(platformArchABI))
  .map(packTarget);
console.log([...results, `Packed  ${relative(root, packMain(dist).tarball)}`].join("\n"));
