// A loopback provider that thinks in every reply, and holds each request against its vendor's rules for thinking.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { zstdDecompressSync } from "node:zlib";
import { createPi } from "./pi.mjs";
import { PROTOCOLS, signature, thought } from "./protocols.mjs";

export const COST = { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 };
export const cachesAtMarkers = ({ api }) => /^(anthropic|bedrock)/.test(api);
const fills = { requiresReasoningContentOnAssistantMessages: true };
const chat = "openai-completions";

/**
 * `bound`: thinking is signed over the history before it. `field`: what each assistant message must carry.
 * `strict`: a user message may only follow an answer.
 */
export const THINKERS = {
  anthropic: { id: "claude-opus-5-5", api: "anthropic-messages", bound: true },
  bedrock: { id: "us.anthropic.claude-opus-5-5-v1:0", api: "bedrock-converse-stream", bound: true },
  responses: { id: "gpt-6.2-astra", api: "openai-responses", bound: true },
  codex: { id: "gpt-6.2-codex", api: "openai-codex-responses", bound: true },
  deepseek: { id: "deepseek-v4-pro", api: chat, compat: fills, field: /^/ },
  kimi3: { id: "kimi-k3", api: chat, compat: fills, field: /^/ },
  kimi2: { id: "kimi-k2.6", api: chat, field: /\S/ },
  glm: { id: "glm-5.2", api: chat },
  openrouter: { id: "minimax/minimax-m3", api: chat },
  gemini: { id: "gemini-3-pro", api: "google-generative-ai" },
};

/** With these, every API that Pi chats over, and the models behind strict chat templates. */
export const PROVIDERS = {
  ...THINKERS,
  azure: { id: "gpt-6.2-astra", api: "azure-openai-responses", bound: true },
  vertex: { id: "gemini-3-pro", api: "google-vertex" },
  interactions: { id: "gemini-3-pro", api: "google-interactions", headers: { authorization: "Bearer unused" } },
  mistral: { id: "magistral-medium-latest", api: "mistral-conversations", strict: true },
  qwen: { id: "qwen3.5-397b", api: chat, strict: true },
  minimax: { id: "MiniMax-M3", api: "anthropic-messages", strict: true },
  local: { id: "my-local-model", api: chat, strict: true },
};

const numberIn = (text) => Number(/\d+/.exec(text)[0]);
/** Chat completions have no images in a result, so Pi sends them in a user message after it. */
const isAttachment = ({ images, text }) => images > 0 && text.startsWith("Attached image");
const isThinking = ({ kind }) => kind === "thinking";

/** What a signature covers: everything before it but other thinking, and which thinking came last. */
const history = (blocks) => ({
  text: JSON.stringify(blocks.filter((block) => !isThinking(block)).map(({ kind, id, text }) => [kind, id, text])),
  previous: blocks.findLast(isThinking)?.text,
});

class Thinker {
  replies = [];
  /** `{ raw, body, blocks, thoughts }`, where `thoughts` are the numbers of the steps whose thinking was sent. */
  requests = [];
  /** The rules that were broken. */
  faults = [];
  /** A sweep on a bound model may take the open loop's thinking with it. */
  allowsSweeps = false;
  /** Gives the usage to report for a request and its reply. */
  meter = () => undefined;

  constructor(model) {
    this.model = model;
    this.server = createServer((request, response) => this.#serve(request, response)).listen(0, "127.0.0.1");
  }

  get last() {
    return this.requests.at(-1);
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  async #serve(incoming, response) {
    const bytes = await buffer(incoming);
    const raw = String(incoming.headers["content-encoding"] === "zstd" ? zstdDecompressSync(bytes) : bytes);
    const [body, protocol, n] = [JSON.parse(raw), PROTOCOLS[this.model.api], this.requests.length];
    const blocks = protocol.blocks(body);
    const request = { raw, body, blocks, thoughts: blocks.filter(isThinking).map(({ text }) => numberIn(text)) };
    for (const fault of this.#check(request)) this.faults.push(`request ${n}: ${fault}`);
    this.requests.push(request);
    const isSummary = !raw.includes('"name":"read"');
    const next = (!isSummary && this.replies.shift()) || {};
    const reply = typeof next === "function" ? await next() : next;
    // Mistral takes only ids of nine letters and digits.
    const idOf = (index) =>
      this.model.api === "mistral-conversations" ? `c${String(n).padStart(5, "0")}x${index}x` : `call_${n}_${index}`;
    const calls = (reply.calls ?? []).map((call, index) => ({ id: idOf(index), ...call }));
    const whole = { ...reply, text: `Reply ${n}.`, calls };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(protocol.reply(n, { ...whole, usage: this.meter(request, whole) }, this.model));
  }

  *#check({ body, blocks, thoughts }) {
    const { api, bound, field, strict } = this.model;
    const open = new Set();
    const loop = blocks.findLastIndex(({ kind }) => kind === "user");
    for (const [index, { kind, id, text, images, itemId, phase, signature: signed }] of blocks.entries()) {
      if (kind === "call") open.add(id);
      if (kind === "result" && !open.delete(id)) yield "a result without its call";
      if (kind === "result" && text === "No result provided") yield "a call that lost its result";
      if (["user", "assistant"].includes(kind) && !images && !text.trim()) yield "blank text";
      if (kind === "user" && open.size) yield "a user message before a call's result";
      if (
        kind === "user" &&
        strict &&
        !isAttachment(blocks[index]) &&
        !["system", "assistant"].includes(blocks[index - 1].kind)
      )
        yield `a user message after a ${blocks[index - 1].kind}`;
      if (kind === "call" && index > loop && !this.allowsSweeps && !thoughts.includes(numberIn(id)))
        yield "no thinking in the open loop";
      if (/^(fc|msg)_\d/.test(itemId) && !thoughts.includes(numberIn(itemId))) yield `${itemId} without its reasoning`;
      if (kind === "assistant" && api.endsWith("responses") && !phase) yield "a message without its phase";
      if (
        kind === "assistant" &&
        api.startsWith("google") &&
        !blocks.some((b) => b.signature === signature(numberIn(text)))
      )
        yield "a signature is missing";
      if (kind !== "thinking") continue;
      const n = numberIn(text);
      if (text !== thought(n) || (bound && signed !== signature(n))) yield "edited thinking";
      if (itemId && blocks[index + 1]?.itemId !== `msg_${n}`) yield "reasoning without the item that follows it";
      const [then, now] = [history(this.requests[n].blocks), history(blocks.slice(0, index))];
      if (bound && then.text !== now.text) yield `thinking ${n} is bound to a different conversation`;
      if (bound && now.previous && now.previous !== then.previous) yield `a gap before thinking ${n}`;
    }
    if (open.size) yield "a call without its result";
    const lacksField = ({ role, reasoning_content: text }) =>
      role === "assistant" && !(typeof text === "string" && field.test(text));
    if (field && body.messages.some(lacksField)) yield "reasoning_content is missing";
  }
}

/** Real Pi in RPC mode, with such a provider as `pi.model`. */
export async function startThinker(test, { bound, field, strict, ...model }, { path = "", settings, ...options } = {}) {
  const thinker = new Thinker({ bound, field, strict, ...model });
  await once(thinker.server, "listening");
  // Codex reads an account out of its key.
  const claims = btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: "test" } }));
  const atMarkers = cachesAtMarkers(model);
  const mock = {
    baseUrl: `http://127.0.0.1:${thinker.server.address().port}${path}`,
    apiKey: `test.${claims}.test`,
    api: model.api,
    models: [
      {
        reasoning: true,
        input: ["text", "image"],
        contextWindow: 200_000,
        maxTokens: 32_000,
        cost: atMarkers ? COST : { ...COST, cacheWrite: 0 },
        ...model,
      },
    ],
  };
  const pi = await createPi(test, {
    models: [model],
    providers: { mock },
    settings: { transport: "sse", retry: { enabled: false }, ...settings },
    env: { AWS_BEDROCK_FORCE_HTTP1: "1", AWS_BEDROCK_SKIP_AUTH: "1", AWS_EC2_METADATA_DISABLED: "true" },
    ...options,
  });
  pi.model.stop();
  pi.model = thinker;
  return pi.start();
}
