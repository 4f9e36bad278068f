// `pi install npm:pi-context-native`, from the packed packages, with no cargo.
import assert from "node:assert/strict";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { PLATFORMS } from "../scripts/packages.mjs";
import { manifest, readJson } from "../scripts/shell.mjs";
import { createUser, PLATFORM, startRegistry, User } from "./support/install.mjs";
import { CLI, ROOT } from "./support/pi.mjs";

const SOURCE = "npm:pi-context-native";
const registry = await startRegistry();
after(registry.close);
const installed = (user, ...path) => join(user.agentDir, "npm", "node_modules", "pi-context-native", ...path);

test("the npm package needs no script and no compiler, holds only what runs, and is removed whole", async (t) => {
  const user = await createUser(t, registry, { npm_config_ignore_scripts: "true" });
  await user.run(["install", SOURCE]);
  const npm = join(user.agentDir, "npm");
  assert.deepEqual(User.modules(npm).sort(), ["pi-context-native", `pi-context-native-${PLATFORM}`]);
  const files = readdirSync(installed(user), { recursive: true }).map((name) => name.replace("\\", "/"));
  assert.deepEqual(files.filter((name) => name !== "README.md").sort(), [
    "CHANGELOG.md",
    "LICENSE",
    "extension",
    "extension/bundle.js",
    "index.js",
    "package.json",
    "pi-context-native",
    "pi-context-native/index.ts",
  ]);
  assert.equal(readJson(installed(user, "package.json")).scripts, undefined);
  await user.assertSweepsAndRecalls();
  await user.run(["remove", SOURCE]);
  assert.deepEqual(User.modules(npm), []);
});

test("Pi's unbundled build, which programs embed, shares its modules with the package", async (t) => {
  const user = await createUser(t, registry);
  await user.run(["install", SOURCE]);
  user.program = [process.execPath, join(CLI, "..", "..", "cli.js")];
  await user.assertSweepsAndRecalls();
  // A module that Pi's loader transpiles is a second copy.
  const { stdout, stderr } = await user.run(["--print", "/pcn status"], { JITI_DEBUG: "1" });
  const transpiled = (stdout + stderr).split("\n").filter((line) => line.includes("[transpile]"));
  assert.deepEqual(
    transpiled.map((line) => line.match(/[\w-]+\.[jt]s\b/)[0]),
    ["index.ts", "bundle.js"],
  );
});

test("it follows PI_CODING_AGENT_DIR, to a path with spaces and accents", async (t) => {
  const user = await createUser(t, registry);
  const usual = user.agentDir;
  user.agentDir = user.env.PI_CODING_AGENT_DIR = join(user.pi.scratch, "Mes réglages #1");
  cpSync(usual, user.agentDir, { recursive: true });
  writeFileSync(join(user.agentDir, "max-context.json"), '{ "maxContextTokens": 123000 }');
  await user.run(["install", SOURCE]);
  assert.match((await user.print("/max-context")).stdout, /123[Kk,]/);
  assert.ok(existsSync(installed(user)) && !existsSync(join(usual, "npm")));
});

test("installed without optional dependencies, Pi sends the context as it is, and the notice's cure cures it", async (t) => {
  const user = await createUser(t, registry);
  await user.run(["install", SOURCE], { npm_config_omit: "optional" });
  const notice = await user.noticeOfUnshapedRun();
  assert.match(notice, new RegExp(`There is no addon for ${process.platform}-${process.arch}.*npm config get omit`));
  for (const [, command] of notice.matchAll(/`pi (.+?)`/g)) await user.run(command.split(" "));
  await user.assertSweepsAndRecalls();
});

test("on a platform with no prebuilt binary, the notice sends the user to git", async (t) => {
  const user = await createUser(t, registry);
  await user.run(["install", SOURCE], { npm_config_omit: "optional" });
  const path = installed(user, "package.json");
  writeFileSync(path, readFileSync(path, "utf8").replaceAll(`-${process.platform}-`, "-elsewhere-"));
  assert.match(await user.noticeOfUnshapedRun(), /None is prebuilt for .*install the package from git/);
});

test("the crate, the platform packages and the changelog have the package's version", () => {
  const { version } = manifest;
  const text = (name) => readFileSync(join(ROOT, name), "utf8");
  assert.equal(PLATFORMS.length, manifest.napi.targets.length);
  for (const platform of PLATFORMS) assert.equal(readJson(ROOT, "npm", platform, "package.json").version, version);
  assert.equal(text("Cargo.toml").match(/^version = "(.+)"/m)[1], version);
  assert.equal(text("CHANGELOG.md").match(/^## \[(\d.*?)\]/m)[1], version);
});
