// Pi on Bun, and as one executable compiled by Bun, which is how Pi's own releases are made.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { bun } from "../scripts/tools.mjs";
import { createUser, startRegistry } from "./support/install.mjs";
import { CLI } from "./support/pi.mjs";

const PI = join(CLI, "..", "..", "..");
const registry = await startRegistry();
after(registry.close);

/** Compiles Pi with the flags of its `build:binary` script, and returns the executable. */
async function compilePi(user) {
  const folder = join(user.pi.scratch, "release");
  const flags = ["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv", "--compile-autoload-package-json"];
  const executable = join(folder, process.platform === "win32" ? "pi.exe" : "pi");
  await user.exec([bun(), "build", "--compile", ...flags, join(PI, "dist", "bun", "cli.js"), "--outfile", executable]);
  cpSync(join(PI, "package.json"), join(folder, "package.json"));
  cpSync(join(PI, "dist", "modes", "interactive", "theme"), join(folder, "theme"), { recursive: true });
  return executable;
}

const PROGRAMS = {
  "on Bun": () => [bun(), CLI],
  "as a compiled executable": async (user) => [await compilePi(user)],
};
for (const [form, program] of Object.entries(PROGRAMS)) {
  test(`with Pi ${form}, the package sweeps and recalls, and says so when its addon is missing`, async (t) => {
    const user = await createUser(t, registry);
    user.program = await program(user);
    await user.run(["install", "npm:pi-context-native"], { npm_config_omit: "optional" });
    assert.match(await user.noticeOfUnshapedRun(), /There is no addon for .*`pi remove npm:pi-context-native`/);
    await user.run(["remove", "npm:pi-context-native"]);
    await user.run(["install", "npm:pi-context-native"]);
    await user.assertSweepsAndRecalls();
    assert.match((await user.print("/pcn doctor")).stdout, /^ok +Addon: .* on Bun \d/m);
  });
}
