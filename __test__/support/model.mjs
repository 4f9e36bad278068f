// A scripted model on loopback, with a prompt cache and a bill. It speaks the referee's two protocols.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { BreakpointCache, NoCache, PrefixCache } from "../../bench/referee/cache.mjs";
import { anthropic, chat } from "../../bench/referee/wire.mjs";

export const CLAUDE = {
  id: "claude-opus-5-5",
  api: anthropic.api,
  cost: { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
};
export const GPT = { id: "gpt-5-chat", api: chat.api, cost: { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 0 } };
export const UNCACHED = {
  id: "qwen3.5-397b",
  api: chat.api,
  cost: { input: 0.6, output: 3.6, cacheRead: 0, cacheWrite: 0 },
};
export const LOCAL = { id: "my-local-model", api: chat.api };

/** Replies for a script. One may also have `text`, `thinking`, `status` or `hang`, or be a function of the request. */
export const call = (name, args, rest) => ({ calls: [{ name, args }], ...rest });
export const read = (path, rest) => call("read", { path, ...rest });
export const bash = (command) => call("bash", { command });
export const recall = (args) => call("context_recall", args);
export const say = (text) => ({ text });
/** Steps that do next to nothing, so that others grow old. */
export const idle = (count) =>
  Array.from({ length: count }, (_, index) => call("read", { path: "tick", limit: index + 1 }));

// The tokenizer is quadratic on one long run of a character.
export const tokensIn = (text) =>
  (text.match(/[\s\S]{1,2000}/g) ?? []).reduce(
    (sum, part) => sum + countTokens(part, { disallowedSpecial: new Set() }),
    0,
  );

export class Model {
  /** What it will answer. When this runs out it says "Done." */
  replies = [];
  /** `{ body, raw, blocks, tokens, cached, text, results }` for each request that offered tools. */
  requests = [];
  /** The same for each request for a summary. */
  summaries = [];
  summary = () => say("## Goal\nFinish the scripted task.");
  /** Whether a request beyond the model's `contextWindow` gets a 400, and `refused` is set on it. */
  refusesOverflow = false;
  /** False for a provider that has no cache, or reports none. */
  caches = true;
  dollars = 0;
  callId = (number) => `call_${number}`;
  #calls = 0;
  #known = new Map();
  #caches = new Map();

  async start(models) {
    this.models = models;
    this.server = createServer((request, response) => this.#serve(request, response)).listen(0, "127.0.0.1");
    await once(this.server, "listening");
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  /** Empties the cache, as time or a busy server does. */
  forget() {
    this.#caches.clear();
  }

  get last() {
    return this.requests.at(-1);
  }

  /** The indices of the requests that changed what the one before had sent. */
  rewrites() {
    const rewrote = (request, index) =>
      this.requests[index - 1]?.blocks.some(({ serial }, at) => request.blocks[at]?.serial !== serial);
    return this.requests.flatMap((request, index) => (rewrote(request, index) ? [index] : []));
  }

  #identify(block) {
    const key = `${block.kind} ${block.id ?? ""} ${block.fixedTokens} ${block.text}`;
    if (!this.#known.has(key))
      this.#known.set(key, { serial: this.#known.size, tokens: block.fixedTokens + tokensIn(block.text) });
    return Object.assign(block, this.#known.get(key));
  }

  async #serve(incoming, response) {
    const raw = await readText(incoming);
    const body = JSON.parse(raw);
    const wire = incoming.url.includes("/messages") ? anthropic : chat;
    const blocks = wire.blocks(body).map((block) => this.#identify(block));
    const Cache = this.caches ? (wire === anthropic ? BreakpointCache : PrefixCache) : NoCache;
    if (!this.#caches.has(body.model)) this.#caches.set(body.model, new Cache());
    const size = (some) => some.reduce((sum, { tokens }) => sum + tokens, 0);
    const [tokens, cached] = [
      size(blocks),
      size(blocks.slice(0, this.#caches.get(body.model).hit(blocks, Date.now()))),
    ];
    const results = blocks.filter(({ kind }) => kind === "result").map(({ text }) => text);
    const request = { body, raw, blocks, tokens, cached, results, text: blocks.map(({ text }) => text).join("\n") };
    const isSummary = !body.tools?.length;
    (isSummary ? this.summaries : this.requests).push(request);

    const { cost, contextWindow } = this.models.find(({ id }) => id === body.model);
    if (this.refusesOverflow && tokens > contextWindow) {
      request.refused = true;
      const message = `prompt is too long: ${tokens} tokens > ${contextWindow} maximum`;
      return response.writeHead(400).end(JSON.stringify({ error: { message } }));
    }
    const next = isSummary ? this.summary : (this.replies.shift() ?? say("Done."));
    const reply = typeof next === "function" ? await next(request) : next;
    if (reply.status)
      return response.writeHead(reply.status).end(JSON.stringify({ error: { message: reply.text ?? "Overloaded" } }));
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (reply.hang) return response.flushHeaders();
    const calls = (reply.calls ?? []).map((one) => ({ id: this.callId(this.#calls++), ...one }));
    const output = tokensIn(JSON.stringify([reply.thinking, reply.text, calls]));
    if (cost)
      this.dollars +=
        (cached * cost.cacheRead + (tokens - cached) * (cost.cacheWrite || cost.input) + output * cost.output) / 1e6;
    const events = wire.events(
      { signature: `sig${this.requests.length}`, ...reply, calls },
      { fresh: tokens - cached, cached, output },
    );
    response.end(events.join(""));
  }
}
