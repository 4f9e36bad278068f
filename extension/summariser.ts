// When Pi compacts or summarises a branch: stop it if the view fits, and otherwise give it the view.
import {
  type CompactionResult,
  type SessionEntry,
  sessionEntryToContextMessages,
} from "@earendil-works/pi-coding-agent";
import { align } from "./align.ts";
import { applyForSummary } from "./changes.ts";
import type { Message } from "./flatten.ts";
import type { Link } from "./link.ts";
import type { CompactionPlan } from "./wire.ts";

export function viewForSummary(link: Link, messages: Message[]): Message[] {
  const { ids } = align(link.mirror.slots, messages);
  return messages.flatMap((message, index) => applyForSummary(message, link.changes.get(ids[index] ?? "")) ?? []);
}

export function compactionOf(
  { firstKept, tokensBefore, readFiles, modifiedFiles }: CompactionPlan,
  summary: string,
): CompactionResult {
  return { summary, firstKeptEntryId: firstKept, tokensBefore, details: { readFiles, modifiedFiles } };
}

export function registerSummariser(link: Link): void {
  link.pi.on("session_before_compact", ({ preparation, reason }, ctx) => {
    const advice = link.safely(ctx, (engine) => {
      const advice = engine.adviseCompaction(reason, preparation.firstKeptEntryId);
      link.store(ctx, advice.record);
      link.refresh(ctx);
      return advice;
    });
    if (advice?.cancel) return { cancel: true };
    if (advice?.plan?.summary) return { compaction: compactionOf(advice.plan, advice.plan.summary) };
    preparation.messagesToSummarize = viewForSummary(link, preparation.messagesToSummarize);
    preparation.turnPrefixMessages = viewForSummary(link, preparation.turnPrefixMessages);
    return undefined;
  });

  link.pi.on("session_before_tree", ({ preparation: { entriesToSummarize } }, ctx) => {
    link.safely(ctx, () => link.refresh(ctx));
    const shaped = entriesToSummarize.flatMap((entry): SessionEntry[] => {
      const change = link.changes.get(entry.id);
      const [original] = sessionEntryToContextMessages(entry);
      if (!change || !original || entry.type === "compaction") return [entry];
      const message = applyForSummary(original, change);
      return message
        ? [{ type: "message", id: entry.id, parentId: entry.parentId, timestamp: entry.timestamp, message }]
        : [];
    });
    // Pi goes on with this very array.
    entriesToSummarize.splice(0, Number.POSITIVE_INFINITY, ...shaped);
  });
}
