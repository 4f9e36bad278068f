// `pi -e` on a checkout whose addon is missing, foreign or stale, and on a Pi that is too old.
import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { BUNDLE, bundle } from "../scripts/bundle.mjs";
import { binaryName } from "../scripts/cargo.mjs";
import { manifest, readJson } from "../scripts/shell.mjs";
import { PLATFORM } from "./support/install.mjs";
import { read } from "./support/model.mjs";
import { CLI, createPi, ROOT, writeFiles } from "./support/pi.mjs";

const BINARY = binaryName(PLATFORM);
const addon = readFileSync(join(ROOT, BINARY));
const atVersion = (version) => ({ "package.json": JSON.stringify({ ...manifest, version }) });

/** A Pi that loads a copy of the checkout, with nothing built but `files`. */
async function withCheckout(t, files = {}, options = {}) {
  const pi = await createPi(t, { ...options, bare: true });
  pi.checkout = join(pi.scratch, "my checkout");
  const filter = (path) => path !== join(ROOT, BUNDLE);
  for (const name of ["package.json", "index.js", "extension", "pi-context-native", "scripts"])
    cpSync(join(ROOT, name), join(pi.checkout, name), { recursive: true, filter });
  writeFiles(pi.checkout, files);
  pi.options.args = ["-e", pi.checkout];
  return pi;
}

/** Checks that a prompt works without us, and returns the one notice. */
async function noticeOfRunWithoutUs(pi) {
  await pi.start();
  const request = await pi.prompt("Go.", read("tick"));
  assert.deepEqual(request.results, ["tock"]);
  assert.doesNotMatch(request.raw, /context_recall/);
  assert.equal(pi.stderr, "");
  assert.equal(pi.notices.length, 1);
  return pi.notices[0].text;
}

// The same file with a header that names another processor: ELF's e_machine, Mach-O's cputype, or no PE at all.
const foreign = Buffer.from(addon).fill(0x16, ...({ linux: [18, 19], darwin: [4, 5] }[process.platform] ?? [0, 2]));
const FAULTS = {
  missing: [{}, /There is no addon for /],
  "for another system": [{ [binaryName("freebsd-x64")]: addon }, /There is no addon for /],
  "for another processor": [{ [BINARY]: foreign }, /The addon does not load \(.*\.node/],
  "not a library": [{ [BINARY]: "text" }, /The addon does not load \(.*\.node/],
  "of another version": [{ [BINARY]: addon, ...atVersion("9.9.9") }, /addon is version \d.* the package is 9\.9\.9/],
};
for (const [fault, [files, cause]] of Object.entries(FAULTS)) {
  test(`when the addon is ${fault}, Pi sends the context as it is and one notice gives the cure`, async (t) => {
    const pi = await withCheckout(t, files);
    const notice = await noticeOfRunWithoutUs(pi);
    assert.match(notice, cause);
    assert.ok(notice.includes(`node "${join(pi.checkout, "scripts", "compile.mjs")}"`), notice);
    await pi.send({ type: "new_session" });
    assert.equal(pi.notices.length, 1);
  });
}

test("after an update under a running Pi, /reload asks for a restart", async (t) => {
  const pi = await (await withCheckout(t, { [BINARY]: addon })).start();
  assert.deepEqual(pi.notices, []);
  writeFiles(pi.checkout, atVersion("9.9.9"));
  assert.match(await pi.command("/test-reload"), /the package is 9\.9\.9, .* as it is\. Restart Pi\.$/);
});

test("without the addon, /pcn reports, exports and refuses what it cannot do", async (t) => {
  const pi = await (await withCheckout(t)).start();
  for (const form of ["", " status", "  STATUS "])
    assert.match(await pi.command(`/pcn${form}`), /^Not running\. There is no addon.*compile\.mjs.*\n.*set to on/);
  const doctor = await pi.command("/pcn doctor");
  assert.match(doctor, /^WARN +Addon: There is no addon.*\nok +Package: .*my checkout\nok +Pi: 1\..*on Node/);
  const path = (await pi.command("/pcn export")).replace("Saved ", "");
  assert.ok(readFileSync(path, "utf8").includes(doctor));
  if (process.platform !== "win32") assert.equal(statSync(path).mode & 0o777, 0o600);
  for (const form of ["sweep", "constructor"])
    assert.match(await pi.command(`/pcn ${form}`), /There is no addon.*\nUntil then, use \/pcn status \| doctor/);
  assert.deepEqual(pi.model.requests, []);
});

test("without the addon, /pcn sets the switches that the engine reads, and off means no notice", async (t) => {
  const pi = await (await withCheckout(t)).start();
  const markers = () =>
    [".pcn_disabled", ".pcn_dashboard_disabled"].map((name) => existsSync(join(pi.cwd, ".pi", ".pi-ninja", name)));
  await pi.command("/pcn disable dashboard");
  assert.deepEqual(markers(), [false, true]);
  await pi.command("/pcn enable dashboard");
  await pi.command("/pcn disable");
  assert.deepEqual(markers(), [true, false]);
  assert.equal(await pi.command("/test-reload"), "");
  assert.match(await pi.command("/pcn enable"), /on for this project once the addon loads/);
  assert.deepEqual(markers(), [false, false]);

  await pi.command("/pcn disable");
  writeFiles(pi.checkout, { [BINARY]: addon });
  await pi.command("/test-reload");
  assert.match(await pi.command("/pcn doctor"), /ok +Addon: [\s\S]*WARN +Pruning: off/);
});

test("without the addon, a switch that cannot be saved says why", async (t) => {
  const pi = await (await withCheckout(t, {}, { files: { ".pi/.pi-ninja": "a file" } })).start();
  assert.match(await pi.command("/pcn disable"), /^\/pcn failed: .*\.pi-ninja/);
});

/** Pi takes its version from the manifest in PI_PACKAGE_DIR. */
async function withPiVersion(t, version) {
  const pi = await withCheckout(t, { [BINARY]: addon });
  const [real, folder] = [join(CLI, "..", "..", ".."), join(pi.scratch, "pi")];
  const themes = join("dist", "modes", "interactive", "theme");
  cpSync(join(real, themes), join(folder, themes), { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...readJson(real, "package.json"), version }));
  pi.options.env = { PI_PACKAGE_DIR: folder };
  return pi;
}

for (const version of ["1.10.4", "1.2.0", "0.99.0"]) {
  test(`on Pi ${version} it says so and stays out of the way`, async (t) => {
    const pi = await withPiVersion(t, version);
    const notice = await noticeOfRunWithoutUs(pi);
    assert.ok(notice.includes(`needs Pi 1.11 or later, and this one is ${version}`), notice);
    assert.equal(await pi.command("/pcn status"), notice);
  });
}

test("in a fork with a high version number and another API, it stands aside with one notice", async (t) => {
  const pi = await withCheckout(t, { [BINARY]: addon });
  const entry = JSON.stringify(join(pi.checkout, "pi-context-native", "index.ts"));
  const fork = `import ours from ${entry};\nexport default (pi) => ours({ ...pi, registerEntryRenderer: undefined });`;
  writeFiles(pi.scratch, { "fork.ts": fork });
  pi.options.args = ["-e", join(pi.scratch, "fork.ts")];
  assert.match(
    await noticeOfRunWithoutUs(pi),
    /cannot run in this Pi, whose extension API has no registerEntryRenderer/,
  );
});

test("in a Pi that lacks one of the packages that it imports, it stands aside with one notice", async (t) => {
  const lacking = bundle().replaceAll("@earendil-works/pi-tui", "@earendil-works/pi-tui/not-in-this-fork");
  const pi = await withCheckout(t, { [BINARY]: addon, [BUNDLE]: lacking });
  assert.match(await noticeOfRunWithoutUs(pi), /cannot be loaded in this Pi \(.*not-in-this-fork/);
});

test("on a later Pi it runs", async (t) => {
  const pi = await (await withPiVersion(t, "2.0.0")).start();
  assert.match((await pi.prompt("Go.")).raw, /context_recall/);
});

test("the bundle is loaded until a source is edited", async (t) => {
  const marked = bundle().replace("Get back the exact content", "From the bundle");
  const pi = await (await withCheckout(t, { [BINARY]: addon, [BUNDLE]: marked })).start();
  assert.match((await pi.prompt("One.")).raw, /From the bundle/);
  const later = new Date(Date.now() + 60_000);
  utimesSync(join(pi.checkout, "extension", "recall.ts"), later, later);
  await pi.restart();
  await pi.send({ type: "new_session" });
  assert.match((await pi.prompt("Two.")).raw, /Get back the exact content/);
});
