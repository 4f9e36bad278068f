// Keeps the engine in step with Pi's current branch, handing over only the entries that it has not seen.
import {
  type ExtensionContext,
  type SessionEntry,
  sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import type { ContextEngine } from "../index.js";
import { Slot } from "./align.ts";
import { flatten, flattenModel, type Message } from "./flatten.ts";
import type * as wire from "./wire.ts";

/** Entries go over in batches, so that a long resumed history is never copied all at once. */
const BATCH = 200;

function slotsOf({ id }: SessionEntry, messages: Message[]): Slot[] {
  return messages.filter(({ role }) => role !== "system").map((message) => new Slot(id, message));
}

/**
 * The first message that a compaction keeps, looking back from `leaf`. Pi may name any entry, such as a
 * record of ours or a change of model, and the engine knows only messages.
 */
export function firstKeptMessage({ sessionManager }: ExtensionContext, leaf: string | null, firstKept: string): string {
  let first = "";
  for (let entry = sessionManager.getEntry(leaf ?? ""); entry; entry = sessionManager.getEntry(entry.parentId ?? "")) {
    if (sessionEntryToContextMessages(entry).length > 0 && flatten(entry)) first = entry.id;
    if (entry.id === firstKept) return first;
  }
  return "";
}

export class Mirror {
  /** The messages that Pi puts into a request, without system messages. */
  slots: Slot[] = [];
  /** The last entry that the engine has. Undefined while it must start over. */
  #leaf: string | null | undefined;
  #author = "";

  forget(): void {
    this.#leaf = undefined;
  }

  /** Returns whether the engine had to start over, as it does on another branch. */
  sync(engine: ContextEngine, ctx: ExtensionContext): boolean {
    const session = ctx.sessionManager;
    const leaf = session.getLeafId();
    if (leaf === this.#leaf) return false;
    const added: SessionEntry[] = [];
    let id = leaf;
    for (let entry: SessionEntry | undefined; id && id !== this.#leaf; id = entry.parentId) {
      entry = session.getEntry(id);
      if (!entry) break;
      added.push(entry);
    }
    added.reverse();
    const startsOver = id !== this.#leaf;
    if (startsOver || added.some(({ type }) => type === "compaction" || type === "context_edit")) {
      this.slots = session
        .buildSessionProjection()
        .entries.flatMap(({ sourceEntry, messages }) => slotsOf(sourceEntry, messages));
    } else {
      for (const entry of added) this.slots.push(...slotsOf(entry, sessionEntryToContextMessages(entry)));
    }
    this.#leaf = undefined;
    if (startsOver) {
      engine.reset();
      this.#author = "";
    }
    for (let start = 0; start < added.length; start += BATCH) {
      engine.ingest(added.slice(start, start + BATCH).flatMap((entry) => this.#flatten(entry, ctx) ?? []));
    }
    this.#leaf = leaf;
    return startsOver;
  }

  #flatten(entry: SessionEntry, ctx: ExtensionContext): wire.Entry | undefined {
    const flat = flatten(entry);
    if (flat && entry.type === "compaction") flat.target = firstKeptMessage(ctx, entry.id, entry.firstKeptEntryId);
    if (!flat || entry.type !== "message" || entry.message.role !== "assistant") return flat;
    const { api = "", provider = "", model: id = "" } = entry.message;
    const author = `${api} ${provider} ${id}`;
    if (author !== this.#author) {
      const known = ctx.modelRegistry.find(provider, id);
      flat.model = { ...(known && flattenModel(known)), api, provider, id };
      this.#author = author;
    }
    return flat;
  }
}
