// Joins the extension's files into one, which Pi loads much faster, and the page's files into one script and one style.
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

/** The files that the addon embeds in its page, each with its `path` and `text`. */
export function bundlePage() {
  const page = "src/app/dashboard/page";
  const { outputFiles } = buildSync({
    absWorkingDir: root,
    entryPoints: ["js", "css"].map((kind) => ({ in: `${page}/main.${kind}`, out: "page" })),
    outdir: "src/app/dashboard/bundled",
    bundle: true,
    format: "esm",
    minify: true,
    lineLimit: 400,
    banner: Object.fromEntries(["js", "css"].map((kind) => [kind, `/* Generated from ${page} by npm run build. */`])),
    write: false,
  });
  return outputFiles;
}
