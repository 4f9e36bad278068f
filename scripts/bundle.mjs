// The extension as one file, which Pi loads much faster than its sources.
import { buildSync } from "esbuild";
import { root } from "./shell.mjs";

export const BUNDLE = "extension/bundle.js";

export function bundle() {
  const { outputFiles } = buildSync({
    absWorkingDir: root,
    entryPoints: ["extension/main.ts"],
    bundle: true,
    // As an ES module it goes through Pi's loader, which supplies Pi's own packages.
    format: "esm",
    platform: "node",
    packages: "external",
    write: false,
  });
  return outputFiles[0].text;
}
