// pi-context-native. This folder connects Pi to the engine, one file for each feature, and decides nothing.
// This file must load in any Pi, however old, so it imports the rest only once Pi's version is known.
import { readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

const OLDEST_PI = [1, 11] as const;

function isSupported(version = "0.0"): boolean {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major > OLDEST_PI[0] || (major === OLDEST_PI[0] && minor >= OLDEST_PI[1]);
}

function standAside(pi: ExtensionAPI, version = "older"): void {
  const text =
    `pi-context-native: needs Pi ${OLDEST_PI.join(".")} or later, and this one is ${version}, so the context is sent ` +
    "as it is. Run `pi update`, or update Pi the way you installed it.";
  const say = async (_: unknown, ctx: ExtensionContext): Promise<void> => {
    if (ctx.hasUI) ctx.ui.notify(text, "warning");
    else process.stderr.write(`${text}\n`);
  };
  pi.on("session_start", say);
  pi.registerCommand("pcn", { description: "Say why pi-context-native is not running", handler: say });
}

/** Pi takes over a millisecond to load each file, so a build joins them into one. An edit outdates that. */
function bundleIsCurrent(): boolean {
  const folder = fileURLToPath(new URL(".", import.meta.url));
  const modified = (name: string): number => statSync(folder + name, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const bundled = modified("bundle.js");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return bundled > 0 && names.every((name) => name === "index.ts" || modified(name) <= bundled);
}

// An old Pi's package has another name.
const host = await import("@earendil-works/pi-coding-agent").catch(() => undefined);
const main: typeof import("./main.ts") | undefined = isSupported(host?.VERSION)
  ? await import(bundleIsCurrent() ? "./bundle.js" : "./main.ts")
  : undefined;

export default function piContextNative(pi: ExtensionAPI): void {
  if (main) main.register(pi);
  else standAside(pi, host?.VERSION);
}
