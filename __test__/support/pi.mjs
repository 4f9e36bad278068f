// Real Pi in a scratch home and project, with the package loaded, talking to a scripted model.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { GPT, Model } from "./model.mjs";

export const ROOT = join(import.meta.dirname, "..", "..");
const PI = join(ROOT, "node_modules", "@earendil-works", "pi-coding-agent");
export const EXAMPLES = join(PI, "examples", "extensions");
export const CLI = join(PI, "dist", "bundle", "cli.js");
const CONTROLS = join(import.meta.dirname, "controls.ts");

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export class Pi {
  /** Every RPC event, and of those the notifications and the latest footer. */
  events = [];
  notices = [];
  footer = "";
  stderr = "";
  #bus = new EventEmitter();
  #sent = 0;

  /**
   * `files` go into the project and `home` into the home folder; `config` is `config.yaml`; `settings` are Pi's.
   * `before` and `after` are the sources of extensions that load around ours. With `bare`, ours is left out,
   * and with `alone` the commands of `controls.ts` are.
   */
  static async create({
    models = [GPT],
    files = {},
    home = {},
    config,
    settings = {},
    providers = {},
    before,
    after,
    ...options
  } = {}) {
    const pi = new Pi();
    pi.scratch = realpathSync(mkdtempSync(join(tmpdir(), "pcn-test-")));
    Object.assign(pi, { cwd: join(pi.scratch, "project"), home: join(pi.scratch, "home"), models, options });
    pi.model = await new Model().start(models);
    const described = models.map((model) => ({
      reasoning: true,
      input: ["text", "image"],
      contextWindow: 200_000,
      maxTokens: 32_000,
      ...model,
    }));
    const mock = { baseUrl: pi.model.url, apiKey: "unused", api: models[0].api, models: described };
    writeFiles(pi.cwd, { tick: "tock", ...files });
    writeFiles(pi.home, {
      ".pi/agent/models.json": JSON.stringify({ providers: { mock, ...providers } }),
      ".pi/agent/settings.json": JSON.stringify({
        retry: { baseDelayMs: 1 },
        cacheWarming: "off",
        quietStartup: true,
        ...settings,
      }),
      ...(config === undefined ? {} : { ".pi-ninja/config.yaml": config }),
      ...home,
    });
    writeFiles(pi.scratch, { "before.ts": before ?? "", "after.ts": after ?? "" });
    pi.neighbours = Object.entries({ before, after }).map(([name, source]) =>
      source ? ["-e", join(pi.scratch, `${name}.ts`)] : [],
    );
    return pi;
  }

  get env() {
    return { PATH: process.env.PATH, HOME: this.home, USERPROFILE: this.home, PI_OFFLINE: "1", ...this.options.env };
  }

  get args() {
    const ours = this.options.bare ? [] : ["-e", ROOT];
    const [before, after] = this.neighbours;
    return [
      CLI,
      "--provider",
      "mock",
      "--model",
      this.models[0].id,
      ...(this.options.alone ? [] : ["-e", CONTROLS]),
      ...before,
      ...ours,
      ...after,
      ...(this.options.args ?? []),
    ];
  }

  /** Runs Pi once, as `pi ...args`. */
  async run(...args) {
    const child = spawn(process.execPath, [...this.args, ...args], {
      cwd: this.cwd,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { stdout, stderr, code };
  }

  /** Starts Pi in RPC mode. */
  async start(...args) {
    this.child = spawn(process.execPath, [...this.args, "--mode", "rpc", ...args], { cwd: this.cwd, env: this.env });
    this.exited = once(this.child, "exit");
    this.child.stderr.on("data", (data) => {
      this.stderr += data;
    });
    let rest = "";
    this.child.stdout.setEncoding("utf8").on("data", (data) => {
      const lines = (rest + data).split("\n");
      rest = lines.pop();
      for (const line of lines) this.#receive(JSON.parse(line));
    });
    await this.send({ type: "get_state" });
    return this;
  }

  #receive(event) {
    this.events.push(event);
    if (event.method === "notify") this.notices.push({ text: event.message, level: event.notifyType });
    if (event.method === "setStatus" && event.statusKey === "pcn") this.footer = event.statusText;
    this.#bus.emit(event.type === "response" ? event.id : event.type, event);
  }

  /** The next event of this type. */
  next(type) {
    const died = this.exited.then(() =>
      Promise.reject(new Error(`Pi exited while waiting for ${type}: ${this.stderr}`)),
    );
    return Promise.race([once(this.#bus, type).then(([event]) => event), died]);
  }

  /** Sends an RPC command and returns its data. */
  async send(command) {
    const id = `request-${this.#sent++}`;
    this.child.stdin.write(`${JSON.stringify({ id, ...command })}\n`);
    const { success, data, error } = await this.next(id);
    if (!success) throw new Error(`${command.type}: ${error}`);
    return data;
  }

  /** Sends a prompt, has the model give these replies, and returns the last request. */
  async prompt(message, ...replies) {
    this.model.replies.push(...replies.flat());
    await Promise.all([this.next("agent_settled"), this.send({ type: "prompt", message })]);
    return this.model.last;
  }

  /** Runs a slash command and returns what it said. */
  async command(message) {
    const seen = this.notices.length;
    await this.send({ type: "prompt", message });
    return this.notices
      .slice(seen)
      .map(({ text }) => text)
      .join("\n");
  }

  async sessionFile() {
    return (await this.send({ type: "get_state" })).sessionFile;
  }

  async entries() {
    return readFileSync(await this.sessionFile(), "utf8")
      .trim()
      .split("\n")
      .map(JSON.parse);
  }

  async stop() {
    this.child?.stdin.end();
    await this.exited;
  }

  /** Quits, and resumes the session in a new process. */
  async restart() {
    const file = await this.sessionFile();
    await this.stop();
    return this.start("--session", file);
  }

  async dispose() {
    this.child?.kill();
    await this.exited;
    this.model.stop();
    rmSync(this.scratch, { recursive: true, force: true });
  }
}

/** A Pi that has not been started, and is cleaned up after the test. */
export async function createPi(test, options) {
  const pi = await Pi.create(options);
  test.after(() => pi.dispose());
  return pi;
}

/** The same, running in RPC mode. */
export const startPi = async (test, options) => (await createPi(test, options)).start();
