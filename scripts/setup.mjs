// Gets a fresh clone ready: a Node that Pi runs on, and the dependencies. It must itself run on older Nodes.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fail, has, putOnPath, root } from "./shell.mjs";
import { npm, useNode22 } from "./tools.mjs";

function useRecentNode() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return;
  if (!has("micromamba"))
    fail(`Install Node.js 22.19 or later (this is ${process.versions.node}), or micromamba to have it fetched.`);
  useNode22();
}

export function setUp() {
  useRecentNode();
  const installed = join(root, "node_modules", ".package-lock.json");
  if (!existsSync(installed) || !existsSync(join(root, "node_modules", "@napi-rs", "cli"))) npm("ci", "--include=dev");
  else if (statSync(installed).mtimeMs < statSync(join(root, "package-lock.json")).mtimeMs)
    npm("install", "--include=dev", "--no-save");
  putOnPath(join(root, "node_modules", ".bin"));
}
