// `pi install` of a git URL, which builds the addon with cargo and no dev dependencies.
import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { createUser, startGitHost, User } from "./support/install.mjs";
import { ROOT } from "./support/pi.mjs";

// It is also the users' registry, so that npm can fetch nothing.
const host = await startGitHost();
after(host.close);

/** This machine's Rust, with the dependencies that the checkout's build has compiled. */
const WITH_CARGO = {
  PATH: process.env.PATH,
  CARGO_HOME: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  RUSTUP_TOOLCHAIN: process.env.RUSTUP_TOOLCHAIN,
  CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"),
  CARGO_NET_OFFLINE: "true",
};

const cloneOf = ({ agentDir }) => join(agentDir, dirname(globSync("git/*/*/*/Cargo.toml", { cwd: agentDir })[0]));

test("an install from git builds the addon and needs no other package", async (t) => {
  const user = await createUser(t, host);
  await user.run(["install", host.source], WITH_CARGO);
  assert.deepEqual(User.modules(cloneOf(user)), []);
  await user.assertSweepsAndRecalls();
});

const OBSTACLES = {
  "no cargo": {},
  "install scripts blocked": { ...WITH_CARGO, npm_config_ignore_scripts: "true" },
  "a build that fails": { ...WITH_CARGO, RUSTC: "no-such-compiler" },
};
for (const [obstacle, env] of Object.entries(OBSTACLES)) {
  test(`with ${obstacle}, the install succeeds, Pi sends the context as it is, and one notice gives the cure`, async (t) => {
    const user = await createUser(t, host);
    await user.run(["install", host.source], env);
    const notice = await user.noticeOfUnshapedRun();
    const compiler = join(cloneOf(user), "scripts", "compile.mjs");
    assert.ok(existsSync(compiler) && notice.includes(`run \`node "${compiler}"\``), notice);
    assert.match(notice, /Rust 1\.94 or later/);
  });
}
