// The npm scripts. Each does its own set-up first.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { needCargo } from "./cargo.mjs";
import { setUp } from "./setup.mjs";
import { ASIDE, fail, root, run } from "./shell.mjs";
import { bun, useChromium, useTmux } from "./tools.mjs";

const [task, ...args] = process.argv.slice(2);

// Packing may fetch a Rust of its own.
if (task !== "pack") needCargo();
setUp();
// Not before set-up, which installs the bundler.
const { BUNDLE, bundle, bundlePage } = await import("./bundle.mjs");

const stalePage = () => bundlePage().filter(({ path, text }) => readFileSync(path, "utf8") !== text);

function build() {
  // Writing a file that has not changed would make cargo compile again.
  for (const { path, text } of stalePage()) writeFileSync(path, text);
  run("napi", ["build", "--platform", "--release", "--", "--locked"], ASIDE);
  writeFileSync(join(root, BUNDLE), bundle());
}

/** Builds, then runs one of our programs with the user's arguments. */
function buildAndRun(program, cwd = root) {
  build();
  run("node", [join(root, program), ...args], { cwd });
}

const tasks = {
  build,
  test() {
    bun();
    useChromium();
    useTmux();
    build();
    run("cargo", ["test", "--workspace", "--locked"]);
    run("node", ["--test", "--test-concurrency=2", "--test-reporter=spec", "__test__/*.test.mjs"]);
  },
  lint() {
    for (const { path } of stalePage()) fail(`${path} is out of date. Run: npm run build`);
    run("node", ["scripts/layers.mjs"]);
    run("cargo", ["fmt", "--all", "--check"]);
    run("cargo", ["clippy", "--workspace", "--locked", "--all-targets", "--", "-D", "warnings"]);
    run("biome", ["ci", "--error-on-warnings"]);
    run("tsc", ["--strict"]);
    run("tsc", ["--strict", "--project", "src/app/dashboard/page"]);
  },
  demo: () => buildAndRun("demo/main.mjs"),
  bench: () => buildAndRun("bench/speed.mjs"),
  // Its arguments are paths, so it runs where npm was started.
  referee: () => buildAndRun("bench/referee/main.mjs", process.env.INIT_CWD),
  pack: () => run("node", ["scripts/pack.mjs", ...args]),
};

tasks[task]();
