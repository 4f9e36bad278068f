// Keeps the engine in step with Pi's current branch, handing over only the entries that it has not seen.
import {
  type ExtensionContext,
  type SessionEntry,
  sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import type { ContextEngine } from "../index.js";
import { Slot } from "./align.ts";
import type { Message } from "./messages.ts";

/** Entries go over in batches, so that a long resumed history is never copied all at once. */
const BATCH = 200;

function slotsOf({ id }: SessionEntry, messages: Message[]): Slot[] {
  return messages.filter(({ role }) => role !== "system").map((message) => new Slot(id, message));
}

export class Mirror {
  /** The messages that Pi puts into a request, without system messages. */
  slots: Slot[] = [];
  /** The last entry that the engine has. Undefined while the engine must start over. */
  #leaf: string | null | undefined;

  forget(): void {
    this.#leaf = undefined;
  }

  /** Returns whether the engine had to start over, as it does on another branch. */
  sync(engine: ContextEngine, ctx: ExtensionContext): boolean {
    if (ctx.sessionManager.getLeafId() === this.#leaf) return false;
    const { added, startsOver } = this.advance(ctx);
    if (startsOver) engine.reset();
    const findModel = (provider: string, id: string) => ctx.modelRegistry.find(provider, id);
    for (let start = 0; start < added.length; start += BATCH)
      engine.ingest(added.slice(start, start + BATCH), findModel);
    return startsOver;
  }

  /** Moves to Pi's leaf. The caller must give the engine the entries on the way, or else call `forget`. */
  advance({ sessionManager: session }: ExtensionContext): { added: SessionEntry[]; startsOver: boolean } {
    const leaf = session.getLeafId();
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
    this.#leaf = leaf;
    return { added, startsOver };
  }
}
