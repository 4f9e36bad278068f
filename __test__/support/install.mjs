// Installing the package as a user does, far from the checkout: a registry and a git host on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { binaryName } from "../../scripts/cargo.mjs";
import { PLATFORMS, packMain, packPlatform } from "../../scripts/packages.mjs";
import { idle, read, recall, say } from "./model.mjs";
import { CLI, Pi, ROOT } from "./pi.mjs";
import { project } from "./samples.mjs";

/** This machine's platform, as the addon in the checkout is named. */
export const PLATFORM = PLATFORMS.find((platform) => existsSync(join(ROOT, binaryName(platform))));
const FILES = project(4);

const holdsCargo = (folder) => ["cargo", "cargo.exe"].some((name) => existsSync(join(folder, name)));
const PATH_WITHOUT_CARGO = [dirname(process.execPath), ...process.env.PATH.split(delimiter)]
  .filter((folder) => !holdsCargo(folder))
  .join(delimiter);

/** Serves the answer for each path from a new folder. `close` removes both. */
async function serve(answer) {
  const folder = mkdtempSync(join(tmpdir(), "pcn-host-"));
  const server = createServer((request, response) => {
    const body = answer(new URL(request.url, url).pathname, folder);
    response.writeHead(body ? 200 : 404).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const close = () => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true, force: true });
  };
  return { url, folder, close };
}

/** An npm registry with the packed packages. Other platforms' packages hold a placeholder for a binary. */
export async function startRegistry() {
  const paths = new Map();
  const registry = await serve((path) => paths.get(path));
  const binary = (platform) => (platform === PLATFORM ? readFileSync(join(ROOT, binaryName(platform))) : "foreign");
  const platforms = PLATFORMS.map((platform) => packPlatform(platform, binary(platform), registry.folder));
  for (const { description, tarball } of [packMain(registry.folder), ...platforms]) {
    const { name, version } = description;
    const [path, content] = [`/${basename(tarball)}`, readFileSync(tarball)];
    const integrity = `sha512-${createHash("sha512").update(content).digest("base64")}`;
    const versions = { [version]: { ...description, dist: { tarball: registry.url + path, integrity } } };
    paths.set(path, content).set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
  }
  return registry;
}

/** A git host with the checkout's files as they are now, less those that git ignores. */
export async function startGitHost() {
  const host = await serve((path, folder) => existsSync(join(folder, path)) && readFileSync(join(folder, path)));
  const repository = join(host.folder, "owner", "pi-context-native.git");
  const env = { PATH: process.env.PATH, HOME: host.folder };
  const git = (...args) => execFileSync("git", ["--git-dir", repository, ...args], { cwd: ROOT, env });
  execFileSync("git", ["init", "--quiet", "--bare", "--initial-branch=main", repository], { env });
  git("--work-tree=.", "add", "--all");
  git("--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message=Snapshot");
  git("repack", "-adq");
  git("update-server-info");
  return { ...host, source: `${host.url}/owner/pi-context-native.git` };
}

/** Someone with Pi, a project and an empty home folder. They have no cargo, and their npm knows only `registry`. */
export class User {
  /** The command that starts Pi. */
  program = [process.execPath, CLI];

  static async create(registry, env) {
    const user = new User();
    user.pi = await Pi.create({ files: FILES, bare: true });
    user.env = { ...user.pi.env, PATH: PATH_WITHOUT_CARGO, npm_config_registry: registry.url, ...env };
    user.agentDir = user.env.PI_CODING_AGENT_DIR ?? join(user.pi.home, ".pi", "agent");
    return user;
  }

  /** Runs a command that must succeed. */
  async exec([program, ...args], env) {
    const options = { cwd: this.pi.cwd, env: { ...this.env, ...env }, stdio: ["ignore", "pipe", "pipe"] };
    const child = spawn(program, args, options);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    assert.equal(code, 0, stdout + stderr);
    return { stdout, stderr };
  }

  /** `pi ...args`, with more environment. */
  run(args, env) {
    return this.exec([...this.program, ...args], env);
  }

  /** `pi -p ...messages`. */
  print(...messages) {
    return this.run(["--provider", "mock", "--model", this.pi.models[0].id, "--print", ...messages]);
  }

  /** The packages in a `node_modules` under `folder`. */
  static modules(folder) {
    const modules = join(folder, "node_modules");
    const names = existsSync(modules) ? readdirSync(modules, { recursive: true }) : [];
    return names.filter((name) => basename(name) === "package.json").map(dirname);
  }

  /** Has the model read four files, sweeps, and has it recall the first. */
  async assertSweepsAndRecalls() {
    const { model } = this.pi;
    const [original] = Object.values(FILES);
    const recallFirst = ({ text }) => recall({ ref: text.match(/^\[.*?\b([rs]\d+)\b/m)?.[1], pattern: "of part0 17" });
    const reads = Object.keys(FILES).map((path) => read(path));
    model.replies.push(...reads, ...idle(20), say("Read."), recallFirst, say("Recalled."));
    const start = model.requests.length;
    const { stdout, stderr } = await this.print("Read the code.", "/pcn sweep", "Look again.");
    assert.equal(stderr, "");
    assert.match(stdout, /Recalled\.\n$/);
    assert.equal(model.requests[start + 1].results[0], original);
    assert.doesNotMatch(model.requests.at(-2).text, /the body of part0 17/);
    assert.match(model.last.results.at(-1), /return Math\.round\(total\) \+ 17; \/\/ the body of part0 17/);
  }

  /** Checks that Pi works without us, and returns our one notice. */
  async noticeOfUnshapedRun() {
    const { model } = this.pi;
    model.replies.push(read("src/part0.ts"), say("Read."));
    const { stdout, stderr } = await this.print("Read the code.");
    assert.equal(stdout, "Read.\n");
    assert.deepEqual(model.last.results, [FILES["src/part0.ts"]]);
    assert.doesNotMatch(model.last.raw, /context_recall/);
    assert.match(stderr, /^pi-context-native: [^\n]+\n$/);
    return stderr;
  }
}

/** A user who is cleaned up after the test. */
export async function createUser(test, registry, env) {
  const user = await User.create(registry, env);
  test.after(() => user.pi.dispose());
  return user;
}
