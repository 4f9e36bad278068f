// Has a model write the summary for a compaction: the one in `compaction.model`, or the session's own.
import {
  type CompactionResult,
  compact,
  type ExtensionContext,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { causeOf, notice } from "./output.ts";

export interface SummaryRequest {
  preparation: Parameters<typeof compact>[0];
  instructions?: string;
  signal: AbortSignal | undefined;
}

export function summariseWith(
  link: Link,
  ctx: ExtensionContext,
  model: ExtensionContext["model"],
  { preparation, instructions, signal }: SummaryRequest,
): Promise<CompactionResult> {
  if (!model) throw new Error("Pi knows no such model.");
  const stream: Parameters<typeof compact>[7] = (model, context, options) =>
    ctx.modelRegistry.streamSimple(model, context, options);
  const retry = SettingsManager.inMemory(link.pi.getSettings()).getRetrySettings();
  const none = undefined;
  return compact(preparation, model, none, none, instructions, signal, none, stream, none, retry);
}

/** Undefined if no model is named, or if it fails, which the user is told. */
export async function summariseWithChosen(
  link: Link,
  ctx: ExtensionContext,
  name: string | null | undefined,
  request: SummaryRequest,
): Promise<CompactionResult | undefined> {
  if (!name) return undefined;
  const [provider = "", ...id] = name.split("/");
  let cause: string | null | undefined;
  try {
    const result = await summariseWith(link, ctx, ctx.modelRegistry.find(provider, id.join("/")), request);
    cause = link.safely(ctx, (engine) => engine.summaryProblem(result.summary));
    if (!cause && !request.signal?.aborted) return result;
  } catch (error) {
    cause = causeOf(error);
  }
  if (!request.signal?.aborted)
    notice(ctx, `${name} (compaction.model) wrote no summary, so the session's own model does. ${cause}`);
  return undefined;
}
