// /max-context, and the compactions that we start ourselves when a sweep is not enough.
import {
  type CompactionResult,
  compact,
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionContext,
  findCutPoint,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { causeOf } from "./output.ts";
import { compactionOf, previousSummary, viewForSummary } from "./summariser.ts";
import type { CompactionPlan, Outcome } from "./wire.ts";

/** Asks the model for a summary of the view up to the plan's cut. */
async function summarise(
  link: Link,
  plan: CompactionPlan,
  ctx: ExtensionContext,
  signal: AbortSignal | undefined,
): Promise<CompactionResult> {
  if (plan.summary) return compactionOf(plan, plan.summary);
  if (!ctx.model) throw new Error("No model is selected.");
  const { slots } = link.mirror;
  const cut = slots.findIndex(({ id }) => id === plan.firstKept);
  if (cut < 0) throw new Error("The first message to keep is not in the context.");
  const older = viewForSummary(
    link,
    slots.slice(0, cut).map(({ message }) => message),
  );
  const preparation = {
    firstKeptEntryId: plan.firstKept,
    messagesToSummarize: older.filter(({ role }) => role !== "compactionSummary"),
    previousSummary: previousSummary(link),
    turnPrefixMessages: [],
    isSplitTurn: false,
    tokensBefore: plan.tokensBefore,
    fileOps: { read: new Set(plan.readFiles), edited: new Set(plan.modifiedFiles), written: new Set<string>() },
    settings: DEFAULT_COMPACTION_SETTINGS,
  };
  const stream: Parameters<typeof compact>[7] = (model, context, options) =>
    ctx.modelRegistry.streamSimple(model, context, options);
  const retry = SettingsManager.inMemory(link.pi.getSettings()).getRetrySettings();
  const none = undefined;
  const result = await compact(preparation, ctx.model, none, none, none, signal, none, stream, none, retry);
  // Pi adds its file lists even to an empty summary, and would store that in place of the history.
  if (/^\s*(<(read|modified)-files>|$)/.test(result.summary)) throw new Error("The model's summary was empty.");
  return result;
}

/** Undefined if it was cancelled or failed, which the engine is told. */
async function tryCompaction(link: Link, plan: CompactionPlan, ctx: ExtensionContext, signal: AbortSignal | undefined) {
  let result: CompactionResult | undefined;
  let outcome: Outcome = { kind: "done" };
  ctx.ui.setWorkingMessage("Compacting the context to stay under the limit (escape cancels)");
  try {
    result = await summarise(link, plan, ctx, signal);
  } catch (error) {
    outcome = { kind: "failed", cause: causeOf(error) };
  }
  ctx.ui.setWorkingMessage();
  link.safely(ctx, (engine) => {
    engine.compactionEnded(signal?.aborted ? { kind: "cancelled" } : outcome, Date.now());
    link.refresh(ctx);
  });
  return signal?.aborted ? undefined : result;
}

/** `ctx.compact()` fails, with an error on screen, if Pi's own cut would keep every message. */
function piWouldCompact(link: Link, ctx: ExtensionContext): boolean {
  const live = link.mirror.slots.flatMap(({ id }) => ctx.sessionManager.getEntry(id) ?? []);
  const entries = live.filter(({ type }) => type !== "compaction");
  return findCutPoint(entries, 0, entries.length, link.host(ctx).keepRecentTokens).firstKeptEntryIndex > 0;
}

export function registerMaxContext(link: Link): void {
  const { pi } = link;
  link.command("max-context", "Show or set a limit on the context, such as 100k, or off", (engine, args, ctx) =>
    engine.maxContext(args, ctx.getSystemPrompt()),
  );

  const due = (ctx: ExtensionContext, prompt = "") =>
    link.safely(ctx, (engine) => {
      link.refresh(ctx);
      return engine.compactionDue(Date.now(), prompt);
    });

  // Between steps. A draft entry lets the run go on, where `ctx.compact()` would abort it.
  const watchSteps = () => {
    // A step is followed by another unless it has no calls, or all of its tools end the run.
    let unfinished = false;
    const stopTools = pi.on("tool_execution_end", ({ result, parentToolCallId }) => {
      unfinished ||= !parentToolCallId && result?.terminate !== true;
    });
    const stopSteps = pi.on("turn_end", async ({ outcome, entries }, ctx) => {
      const continues = unfinished;
      unfinished = false;
      const isOurs = outcome === "completed" && !entries.some(({ type }) => type === "compaction");
      const plan = isOurs && !ctx.signal?.aborted && due(ctx);
      const waitsForPrompt = () => !continues && !ctx.hasPendingMessages() && piWouldCompact(link, ctx);
      const result = plan && !waitsForPrompt() && (await tryCompaction(link, plan, ctx, ctx.signal));
      if (!plan || !result) return undefined;
      const { summary, firstKeptEntryId, details, usage } = result;
      const compaction = { type: "compaction" as const, summary, firstKeptEntryId, details, usage };
      if (!continues) return { entries: [...entries, compaction] };
      if (!plan.promptStandsAlone)
        return { entries: [...entries, { ...compaction, summary: `${summary}\n\n${plan.continuePrompt}` }] };
      return {
        entries: [
          ...entries,
          compaction,
          { type: "custom_message", customType: "max-context", content: plan.continuePrompt, display: true },
        ],
      };
    });
    return () => {
      stopTools();
      stopSteps();
    };
  };

  // Any `turn_end` handler makes Pi copy the whole context after each step, so ours is there only when needed.
  let stopWatching: (() => void) | undefined;
  link.listeners.push(({ mayCompact }) => {
    if (mayCompact) stopWatching ??= watchSteps();
    if (mayCompact || !stopWatching) return;
    stopWatching();
    stopWatching = undefined;
  });

  // Before a prompt. Finished work is left alone until then, so nobody waits for a summary that is never used.
  let asked: CompactionPlan | undefined;
  pi.on("input", ({ text }, ctx) => {
    const plan = stopWatching && ctx.isIdle() && due(ctx, text);
    if (!plan || !piWouldCompact(link, ctx)) return undefined;
    asked = plan;
    return new Promise<undefined>((resolve) => {
      const done = () => {
        asked = undefined;
        resolve(undefined);
      };
      ctx.compact({ onComplete: done, onError: done });
    });
  });
  pi.on("session_before_compact", async ({ signal }, ctx) => {
    if (!asked) return undefined;
    const compaction = await tryCompaction(link, asked, ctx, signal);
    return compaction ? { compaction } : { cancel: true };
  });
}
