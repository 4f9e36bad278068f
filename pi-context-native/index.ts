// The entry point. It has a folder of its own because Pi lists an extension by its folder's name.
// ../extension connects Pi to the engine, one file for each feature, and decides nothing.
// This file must load in any Pi, however old or changed, so it imports nothing of Pi's before it can catch the error.
import { readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

function standAside(pi: ExtensionAPI, why: string): void {
  const text = `pi-context-native: ${why}, so the context is sent as it is. If this is Pi itself and not a fork of it, run \`pi update\`.`;
  const say = async (_: unknown, ctx: ExtensionContext): Promise<void> => {
    if (ctx.hasUI) ctx.ui.notify(text, "warning");
    else process.stderr.write(`${text}\n`);
  };
  pi.on("session_start", say);
  pi.registerCommand("pcn", { description: "Say why pi-context-native is not running", handler: say });
}

/** Pi takes over a millisecond to load each file, so a build joins them into one. A later edit makes it stale. */
function bundleIsCurrent(): boolean {
  const folder = fileURLToPath(new URL("../extension/", import.meta.url));
  const modified = (name: string): number => statSync(folder + name, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const bundled = modified("bundle.js");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return bundled > 0 && names.every((name) => modified(name) <= bundled);
}

// A Pi that is too old, or a fork, may lack a package or an export that the rest of the extension imports.
const main: typeof import("../extension/main.ts") | Error = await import(
  bundleIsCurrent() ? "../extension/bundle.js" : "../extension/main.ts"
).catch((error) => new Error(`it cannot be loaded in this Pi (${String(error?.message).split("\n")[0]})`));

export default function piContextNative(pi: ExtensionAPI): void {
  const obstacle = main instanceof Error ? main.message : main.register(pi);
  if (obstacle) standAside(pi, obstacle);
}
