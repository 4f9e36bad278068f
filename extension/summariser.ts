// When Pi compacts: stop it if the view fits, and otherwise give it the view. No summariser gets what is withheld.
import { type CompactionResult, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { align } from "./align.ts";
import { applyForSummary } from "./changes.ts";
import type { Link } from "./link.ts";
import type { Message } from "./messages.ts";

import { summariseWithChosen } from "./summary.ts";
import type { CompactionPlan } from "./wire.d.ts";

export function viewForSummary(link: Link, messages: Message[]): Message[] {
  const { found } = align(link.mirror.slots, messages);
  return messages.flatMap((message, index) => {
    const change = link.changeOf(found[index]);
    return (change?.withheld && link.asShown.get(change.id)) || (applyForSummary(message, change) ?? []);
  });
}

/** The summary in force, as the model sees it. */
export function previousSummary(link: Link): string | undefined {
  const summaries = link.mirror.slots.map(({ message }) => message).filter(({ role }) => role === "compactionSummary");
  return viewForSummary(link, summaries).find((message) => message.role === "compactionSummary")?.summary;
}

export function compactionOf(
  { firstKept, tokensBefore, readFiles, modifiedFiles }: CompactionPlan,
  summary: string,
): CompactionResult {
  return { summary, firstKeptEntryId: firstKept, tokensBefore, details: { readFiles, modifiedFiles } };
}

export function registerSummariser(link: Link): void {
  link.pi.on("session_before_compact", async ({ preparation, reason, customInstructions, signal }, ctx) => {
    if (link.isCompacting) return undefined;
    const advice = link.safely(ctx, (engine) => {
      const advice = engine.adviseCompaction(customInstructions ? "instructed" : reason, preparation.firstKeptEntryId);
      link.store(ctx, advice.record);
      link.refresh(ctx);
      return advice;
    });
    if (advice?.cancel) return { cancel: true };
    if (advice?.plan?.summary) return { compaction: compactionOf(advice.plan, advice.plan.summary) };
    preparation.messagesToSummarize = viewForSummary(link, preparation.messagesToSummarize);
    preparation.turnPrefixMessages = viewForSummary(link, preparation.turnPrefixMessages);
    preparation.previousSummary &&= previousSummary(link) ?? "(withheld)";
    const request = { preparation, instructions: customInstructions, signal };
    const compaction = await summariseWithChosen(link, ctx, advice?.model, request);
    return compaction && { compaction };
  });

  // Not the view: its refs would mean other things on the new branch, and Pi fits this request to the window itself.
  link.pi.on("session_before_tree", ({ preparation: { entriesToSummarize } }, ctx) => {
    const withheld = new Set(link.safely(ctx, (engine) => engine.withheld()));
    entriesToSummarize.forEach((entry, index) => {
      const { id, parentId, timestamp } = entry;
      const [original] = withheld.has(id) || link.changes.get(id)?.withheld ? sessionEntryToContextMessages(entry) : [];
      const message = original && (link.asShown.get(id) ?? applyForSummary(original, { id, withheld: true }));
      // Pi goes on with this very array.
      if (message) entriesToSummarize[index] = { type: "message", id, parentId, timestamp, message };
    });
  });
}
