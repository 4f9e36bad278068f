// /max-context, and the compactions that we start ourselves when a sweep is not enough.
import {
  type CompactionResult,
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionContext,
  findCutPoint,
} from "@earendil-works/pi-coding-agent";
import { tick } from "./clock.ts";
import type { Link } from "./link.ts";
import { RECORD_TYPE } from "./messages.ts";
import { causeOf } from "./output.ts";
import { compactionOf, previousSummary, viewForSummary } from "./summariser.ts";
import { summariseWith, summariseWithChosen } from "./summary.ts";
import type { CompactionOutcome, CompactionPlan, Occasion } from "./wire.d.ts";

/** Asks the model for a summary of the view up to the plan's cut. */
async function summarise(
  link: Link,
  plan: CompactionPlan,
  ctx: ExtensionContext,
  signal: AbortSignal | undefined,
): Promise<CompactionResult> {
  if (plan.summary) return compactionOf(plan, plan.summary);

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
  const request = { preparation, signal };
  return (await summariseWithChosen(link, ctx, plan.model, request)) ?? summariseWith(link, ctx, ctx.model, request);
}

/** Tells the engine how the attempt ended, and gives the compaction if the engine wants it stored. */
async function tryCompaction(
  link: Link,
  plan: CompactionPlan,
  ctx: ExtensionContext,
  signal: AbortSignal | undefined,
): Promise<CompactionResult | undefined> {
  let result: CompactionResult | undefined;
  let outcome: CompactionOutcome;
  ctx.ui.setWorkingMessage("Compacting the context (escape cancels)");
  try {
    result = await summarise(link, plan, ctx, signal);
    outcome = { kind: "written", summary: result.summary };
  } catch (error) {
    outcome = { kind: "failed", cause: causeOf(error) };
  }
  ctx.ui.setWorkingMessage();
  const isWanted = link.safely(ctx, (engine) => {
    const isWanted = engine.compactionEnded(signal?.aborted ? { kind: "cancelled" } : outcome, tick());
    link.refresh(ctx);
    return isWanted;
  });
  if (!isWanted || !result) return undefined;
  // The ledger must know that bare Pi would not have compacted here.
  const details = { ...Object(result.details), startedBy: RECORD_TYPE };
  return { ...result, summary: result.summary + plan.postscript, details };
}

/** `ctx.compact()` fails, with an error on screen, if Pi's own cut would keep every message. */
function piHasCut(link: Link, ctx: ExtensionContext): boolean {
  const live = link.mirror.slots.flatMap(({ id }) => ctx.sessionManager.getEntry(id) ?? []);
  const entries = live.filter(({ type }) => type !== "compaction");
  return findCutPoint(entries, 0, entries.length, link.piCompaction(ctx).keepRecentTokens).firstKeptEntryIndex > 0;
}

export function registerMaxContext(link: Link): void {
  const { pi } = link;
  link.command("max-context", "Show or set a limit on the context, such as 100k, 40% or off", (engine, args, ctx) =>
    engine.maxContext(args, ctx.getSystemPrompt()),
  );

  const due = (ctx: ExtensionContext, occasion: Occasion): CompactionPlan | null | undefined =>
    link.safely(ctx, (engine) => {
      link.refresh(ctx);
      return engine.compactionDue(occasion, () => piHasCut(link, ctx), Date.now(), tick());
    });

  // Between steps. A draft entry lets the run go on, where `ctx.compact()` would abort it.
  const watchSteps = () => {
    // A step is followed by another unless it has no calls, or all of its tools end the run.
    let unfinished = false;
    const stopTools = pi.on("tool_execution_end", ({ result, parentToolCallId }) => {
      unfinished ||= !parentToolCallId && result?.terminate !== true;
    });
    const stopSteps = pi.on("turn_end", async ({ outcome, entries }, ctx) => {
      const plan = due(ctx, {
        kind: "stepEnd",
        completed: outcome === "completed" && !ctx.signal?.aborted,
        isTaken: entries.some(({ type }) => type === "compaction"),
        continues: unfinished,
        hasQueue: ctx.hasPendingMessages(),
      });
      unfinished = false;
      const result = plan && (await tryCompaction(link, plan, ctx, ctx.signal));
      if (!plan || !result) return undefined;
      const { summary, firstKeptEntryId, details, usage } = result;
      const drafts = [...entries, { type: "compaction" as const, summary, firstKeptEntryId, details, usage }];
      if (plan.followUp)
        drafts.push({ type: "custom_message", customType: "max-context", content: plan.followUp, display: true });
      return { entries: drafts };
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

  // Before a prompt, where no draft can be returned. Pi's own compaction is started, and given our summary.
  let asked: CompactionPlan | undefined;
  pi.on("input", ({ text }, ctx) => {
    const plan = stopWatching && ctx.isIdle() && due(ctx, { kind: "prompt", text });
    if (!plan) return undefined;
    asked = plan;
    link.isCompacting = true;
    return new Promise<undefined>((resolve) => {
      const done = () => {
        asked = undefined;
        link.isCompacting = false;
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
