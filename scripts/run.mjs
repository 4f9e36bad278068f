// The npm scripts. Each does its own set-up first.
import { run, setUp } from "./setup.mjs";

const [task, ...args] = process.argv.slice(2);
const build = () => run("napi", "build", "--platform", "--release");

const tasks = {
  build,
  test() {
    build();
    run("cargo", "test", "--locked");
    run("node", "--test", "--test-concurrency=2", "--test-reporter=spec", "__test__/*.test.mjs");
  },
  lint() {
    run("cargo", "fmt", "--check");
    run("cargo", "clippy", "--locked", "--all-targets", "--", "-D", "warnings");
    run("biome", "ci", "--error-on-warnings");
    run("tsc", "--strict");
  },
  demo() {
    build();
    run("node", "demo/main.mjs", ...args);
  },
};

setUp();
tasks[task]();
