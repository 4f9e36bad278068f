// The npm packages: one for each platform's binary, and the main one, which depends on them all.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BUNDLE, bundle } from "./bundle.mjs";
import { binaryName } from "./cargo.mjs";
import { fail, manifest, output, readJson, root } from "./shell.mjs";

/** `linux-x64-gnu` and so on. */
export const PLATFORMS = readdirSync(join(root, "npm")).filter((name) => !name.startsWith("."));

/** A trusted publish comes with provenance, which npm only accepts if the manifest names the repository that built it. */
function origin() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return server && name ? { repository: { type: "git", url: `git+${server}/${name}.git` } } : {};
}

/** Packs a manifest and `files` (path: content) into `destination`, as a tarball. */
function pack(description, files, destination) {
  const stage = mkdtempSync(join(tmpdir(), "pcn-pack-"));
  const json = JSON.stringify({ ...description, ...origin() }, null, 2);
  const shared = { LICENSE: readFileSync(join(root, "LICENSE")), "package.json": json };
  for (const [name, content] of Object.entries({ ...shared, ...files })) {
    mkdirSync(dirname(join(stage, name)), { recursive: true });
    writeFileSync(join(stage, name), content);
  }
  // Tests pack too, and npm would keep a copy of each tarball in the user's cache.
  const flags = ["--loglevel=error", "--no-update-notifier", "--cache", join(stage, ".cache")];
  const name = output("npm", ["pack", ...flags, "--pack-destination", destination], { cwd: stage });
  rmSync(stage, { recursive: true });
  return { description, tarball: join(destination, name) };
}

export function packPlatform(platform, binary, destination) {
  const folder = join(root, "npm", platform);
  const description = readJson(folder, "package.json");
  if (description.version !== manifest.version)
    fail(`npm/${platform} is at ${description.version}, not ${manifest.version}. Run \`npx napi version\`.`);
  const files = { "README.md": readFileSync(join(folder, "README.md")), [binaryName(platform)]: binary };
  return pack(description, files, destination);
}

/**
 * The optional dependencies are added only here. In the repository they would break `npm ci` until a version is
 * published, and give a git install a binary of other code. That is why the repository's own manifest is private.
 */
export function packMain(destination) {
  const { private: _, scripts, devDependencies, napi, types, ...description } = manifest;
  const binaries = PLATFORMS.map((platform) => [`${manifest.name}-${platform}`, manifest.version]);
  const sources = [...manifest.files, ...readdirSync(root).filter((name) => name === "README.md")];
  const read = (name) => (name === BUNDLE ? bundle() : readFileSync(join(root, name)));
  return pack(
    { ...description, optionalDependencies: Object.fromEntries(binaries) },
    Object.fromEntries(sources.map((name) => [name, read(name)])),
    destination,
  );
}
