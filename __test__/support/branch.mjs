// The addon with no Pi around it, for input that Pi's own tools would cut first, and for timing.
import { createRequire } from "node:module";

const { ContextEngine } = createRequire(import.meta.url)("../../index.js");

export class Branch {
  entries = [];
  changes = new Map();

  /** A session in the folder `home` that has had one prompt. */
  constructor(home, model) {
    const folders = { cwd: home, home, agentDir: home, configDirName: ".pi" };
    this.place = { ...folders, longCacheRetention: false, sessionId: "branch" };
    this.model = { ...model, provider: "mock" };
    this.restart();
    this.say({ role: "system", toolsAdded: [{ name: "context_recall" }] });
    this.say({ role: "user", content: "Go." });
  }

  restart() {
    this.engine = new ContextEngine(this.place);
    this.engine.ingest(this.entries, () => this.model);
    this.engine.setHost(this.model, { enabled: true, reserveTokens: 16_384, keepRecentTokens: 20_000 });
    this.changes = new Map(this.engine.render().changes.map((change) => [change.id, change]));
  }

  /** Appends an entry, and returns it in a list. */
  #append(entry) {
    this.entries.push({ id: `e${this.entries.length}`, timestamp: new Date().toISOString(), ...entry });
    return this.entries.slice(-1);
  }

  #store = (data) => this.#append({ type: "custom", customType: "pcn", data });

  /** Adds a message, and returns the id of its entry. */
  say(message) {
    this.engine.ingest(this.#append({ type: "message", message }), () => this.model);
    return this.entries.at(-1).id;
  }

  /** A step and the request after it. Returns the id of its result. */
  step(name, args, text) {
    const { api, provider, id: model } = this.model;
    this.say({
      role: "assistant",
      api,
      provider,
      model,
      content: [{ type: "toolCall", id: "call", name, arguments: args }],
    });
    const id = this.say({ role: "toolResult", toolCallId: "call", toolName: name, content: [{ type: "text", text }] });
    this.engine.prepare(Date.now(), [], this.#store);
    for (const change of this.engine.render().changes) this.changes.set(change.id, change);
    return id;
  }

  /** Lets everything grow old, sweeps, and resumes. */
  sweep() {
    for (let step = 0; step < 40; step++) this.step("wait", { step }, "ok");
    const { record } = this.engine.pcn("sweep", { piVersion: "", runtime: "", neighbours: [] }, Date.now());
    if (record) this.#store(record);
    this.restart();
  }

  recall(query) {
    return this.engine.recall(query, (id) => this.entries.find((entry) => entry.id === id)).text;
  }
}
