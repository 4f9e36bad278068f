// The npm scripts. Each does its own set-up first.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { needCargo } from "./cargo.mjs";
import { setUp } from "./setup.mjs";
import { ASIDE, root, run } from "./shell.mjs";
import { bun } from "./tools.mjs";

const [task, ...args] = process.argv.slice(2);

// Packing may fetch a Rust of its own.
if (task !== "pack") needCargo();
setUp();
// Not before set-up, which installs the bundler.
const { BUNDLE, bundle } = await import("./bundle.mjs");

function build() {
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
    build();
    run("cargo", ["test", "--locked"]);
    run("node", ["--test", "--test-concurrency=2", "--test-reporter=spec", "__test__/*.test.mjs"]);
  },
  lint() {
    run("cargo", ["fmt", "--check"]);
    run("cargo", ["clippy", "--locked", "--all-targets", "--", "-D", "warnings"]);
    run("biome", ["ci", "--error-on-warnings"]);
    run("tsc", ["--strict"]);
    run("tsc", ["--strict", "--project", "src/dashboard/page"]);
  },
  demo: () => buildAndRun("demo/main.mjs"),
  bench: () => buildAndRun("bench/speed.mjs"),
  // Its arguments are paths, so it runs where npm was started.
  referee: () => buildAndRun("bench/referee/main.mjs", process.env.INIT_CWD),
  pack: () => run("node", ["scripts/pack.mjs", ...args]),
};

tasks[task]();
