// Checks that the Rust modules form layers: no module imports itself through others, the core's layers use only those
// above them, and the core touches no disk, clock, thread or network.
//
// A file may use what its own folder's `mod.rs` defines, since the two are one module to everything outside.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fail, root } from "./shell.mjs";

const LAYERS = ["error", "text", "model", "policy", "report"];
const OUTSIDE_WORLD = /^std::(fs|net|thread|process|env|io|time::(Instant|SystemTime))\b/;

/** `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`. */
function expand(tree) {
  const innermost = /([\w:]*)\{([^{}]*)\}/;
  let flat = tree.replace(/\s+as\s+\w+|\s/g, "");
  while (innermost.test(flat))
    flat = flat.replace(innermost, (_, head, items) =>
      items
        .split(",")
        .filter(Boolean)
        .map((item) => head + item),
    );
  return flat.split(",").map((path) => path.replace(/::self$/, ""));
}

/** The paths that a file names, and those of them that it exports. Comments, strings and unit tests are left out. */
function pathsIn(source) {
  const code = source.replace(/^#\[cfg\(test\)\]\nmod \w+ \{.*/ms, "").replace(/\/\/.*|'\\?"'|"(\\.|[^"\\])*"/g, "");
  const uses = [...code.matchAll(/(pub\S* )?\buse ([^;]+);/g)];
  return {
    all: [...uses.flatMap(([, , tree]) => expand(tree)), ...(code.match(/\b(crate|super|std)(::\w+)+/g) ?? [])],
    exported: uses.flatMap(([, isPublic, tree]) => (isPublic ? expand(tree) : [])),
  };
}

function circleIn(edges, from, trail = [], cleared = new Set()) {
  if (trail.includes(from)) return [...trail.slice(trail.indexOf(from)), from];
  if (cleared.has(from)) return undefined;
  for (const to of edges.get(from) ?? []) {
    const circle = circleIn(edges, to, [...trail, from], cleared);
    if (circle) return circle;
  }
  cleared.add(from);
  return undefined;
}

/** What is wrong with a crate, whose `files` map each path below `src/` to its source. */
export function problemsIn(files, isCore) {
  const modules = new Map();
  for (const [file, source] of Object.entries(files)) {
    const name = file.replace(/(^lib|[\\/]mod)?\.rs$/, "").replace(/[\\/]/g, "::");
    if (!/^tests\b/.test(name)) modules.set(name, pathsIn(source));
  }
  /** The module that defines what `path` names, seen from the module `from`. */
  function resolve(from, path) {
    let at = from ? from.split("::") : [];
    for (const part of path.split("::")) {
      const reexport = modules.get(at.join("::"))?.exported.find((exported) => exported.endsWith(`::${part}`));
      if (part === "crate") at = [];
      else if (part === "super") at.pop();
      else if (modules.has([...at, part].join("::"))) at.push(part);
      else return reexport ? resolve(at.join("::"), reexport) : at;
    }
    return at;
  }
  const problems = new Set();
  const edges = new Map();
  for (const [name, { all }] of modules) {
    const own = name.split("::");
    for (const path of all) {
      if (isCore && OUTSIDE_WORLD.test(path)) problems.add(`${name} uses ${path}, and the core may not`);
      const used = resolve(name, path);
      // The edge joins the two siblings that hold its ends.
      const fork = own.findIndex((part, depth) => part !== used[depth]);
      if (!name || fork < 0 || fork >= used.length) continue;
      const [from, to] = [own, used].map((parts) => parts.slice(0, fork + 1).join("::"));
      edges.set(from, new Set(edges.get(from)).add(to));
      if (isCore && LAYERS.indexOf(to) > LAYERS.indexOf(from)) problems.add(`${name} uses ${to}, a later layer`);
    }
  }
  for (const name of edges.keys()) {
    const circle = circleIn(edges, name);
    if (circle) return [...problems, `modules import each other in a circle: ${circle.join(" → ")}`];
  }
  return [...problems];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const folder of ["core/src", "src"]) {
    const cwd = join(root, folder);
    const files = globSync("**/*.rs", { cwd }).map((file) => [file, readFileSync(join(cwd, file), "utf8")]);
    const problems = problemsIn(Object.fromEntries(files), folder === "core/src");
    if (problems.length) fail(problems.map((problem) => `${folder}: ${problem}`).join("\n"));
  }
}
