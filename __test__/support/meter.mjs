// What a provider would count and bill for the requests that a thinker gets.
import { Prefixes } from "../../bench/referee/cache.mjs";
import { tokensIn } from "./model.mjs";
import { thought } from "./protocols.mjs";
import { COST, cachesAtMarkers } from "./thinker.mjs";

export class Meter {
  dollars = 0;
  #prefixes = new Prefixes();
  #cached = new Set();

  /** Each thought has `hidden` more tokens than its text, and each image has `image`. Without `reports`, usage is kept back. */
  constructor(model, { hidden = 0, image = 1200, reports = true }) {
    Object.assign(this, { hidden, image, reports, atMarkers: cachesAtMarkers(model) });
  }

  /** Sets `tokens` on the request and its blocks, and gives the usage to report. */
  count(request, { text, calls }) {
    const { blocks } = request;
    for (const block of blocks) {
      const unseen = (block.kind === "thinking" ? this.hidden : 0) + (block.images ?? 0) * this.image;
      Object.assign(block, {
        tokens: 4 + tokensIn(block.text) + unseen,
        serial: `${block.kind} ${block.id} ${block.text}`,
      });
    }
    const size = (some) => some.reduce((sum, { tokens }) => sum + tokens, 0);
    const ids = this.#prefixes.of(blocks);
    const cached = size(blocks.slice(0, ids.findLastIndex((id) => this.#cached.has(id)) + 1));
    // With markers, only the system prompt and whole requests are kept.
    const system = blocks.findIndex(({ kind }) => kind !== "system") - 1;
    for (const id of this.atMarkers ? [ids[system], ids.at(-1)] : ids) this.#cached.add(id);
    request.tokens = size(blocks);
    const reasoning = tokensIn(thought(0)) + this.hidden;
    const output = reasoning + tokensIn(text + calls.map(({ name, args }) => name + JSON.stringify(args)).join(""));
    const fresh = request.tokens - cached;
    this.dollars +=
      (fresh * (this.atMarkers ? COST.cacheWrite : COST.input) + cached * COST.cacheRead + output * COST.output) / 1e6;
    return this.reports ? { fresh, cached, output, reasoning } : null;
  }
}
