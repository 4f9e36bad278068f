// Loads the native addon, or finds out why it cannot be used.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type * as native from "../index.js";

export type Addon = typeof native;

export interface Problem {
  cause: string;
  cure: string;
  /** The package's version, and where it lies. */
  version: string;
  folder: string;
}

interface Manifest {
  name: string;
  version: string;
  /** Only in the published package: one for each prebuilt binary. */
  optionalDependencies?: Record<string, string>;
}

const FOLDER = dirname(dirname(fileURLToPath(import.meta.url)));
const PLATFORM = `${process.platform}-${process.arch}`;

/** napi's loader tries many paths and chains their errors. The real cause is any error but "Cannot find". */
function whyNotLoaded(error: unknown): string {
  for (let tried = error; tried instanceof Error; tried = tried.cause) {
    if (!/^Cannot find /.test(tried.message)) return `The addon does not load (${tried.message.split("\n")[0]})`;
  }
  return `There is no addon for ${PLATFORM}`;
}

function howToInstall({ name, optionalDependencies = {} }: Manifest): string {
  const compiler = join(FOLDER, "scripts", "compile.mjs");
  if (existsSync(compiler))
    return `With Rust 1.94 or later installed (https://rustup.rs), run \`node "${compiler}"\`, then restart Pi.`;
  if (!Object.keys(optionalDependencies).some((binary) => binary.startsWith(`${name}-${PLATFORM}`)))
    return `None is prebuilt for ${PLATFORM}: install the package from git instead, which builds one with cargo.`;
  const source = `npm:${name}${FOLDER.startsWith(getAgentDir()) ? "" : " -l"}`;
  return (
    `Run \`pi remove ${source}\` and \`pi install ${source}\`, then restart Pi. ` +
    "The addon is an optional dependency, so `npm config get omit` must not list those."
  );
}

export function loadAddon(): Addon | Problem {
  const manifest: Manifest = JSON.parse(readFileSync(join(FOLDER, "package.json"), "utf8"));
  const { version } = manifest;
  const problem = (cause: string, cure = howToInstall(manifest)): Problem => ({ cause, cure, version, folder: FOLDER });
  const load = createRequire(import.meta.url);
  const loader = join(FOLDER, "index.js");
  // A process keeps the addon that it loaded first, through an update and /reload.
  const loadedBefore = loader in load.cache;
  try {
    const addon: Addon = load(loader);
    if (addon.version() === version) return addon;
    const cause = `The addon is version ${addon.version()} and the package is ${version}`;
    return problem(cause, loadedBefore ? "Restart Pi." : undefined);
  } catch (error) {
    return problem(whyNotLoaded(error));
  }
}
