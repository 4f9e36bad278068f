// The curator: asks Pi's decision model in the background, and shows what its verdicts removed.
import type { ClassifierApi, ClassifierModel } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import type { ContextEngine } from "../index.js";
import { tick } from "./clock.ts";
import type { Link } from "./link.ts";
import { RECORD_TYPE } from "./messages.ts";
import { answer, inert } from "./output.ts";
import type { CuratorNotice } from "./wire.d.ts";

type Judge = ClassifierModel<ClassifierApi>;

/** The `customType` of a `[jev removed]` entry. */
const NOTICE_TYPE = "jev-removed";

/** Tells the engine what Pi knows of the model that it wants. */
function findJudge(name: string, engine: ContextEngine, ctx: ExtensionContext): Judge | undefined {
  const [provider = "", ...id] = name.split("/");
  const model = ctx.modelRegistry.findOfType("classifier", provider, id.join("/"));
  const found = model && {
    host: URL.parse(model.baseUrl)?.host ?? provider,
    contextWindow: Math.floor(model.contextWindow),
    hasKey: ctx.modelRegistry.getProviderAuthStatus(provider).configured,
  };
  const reply = engine.judgeFound(found ?? null);
  if (reply) answer(ctx, reply.text, reply.level);
  return model;
}

/** `ctx` is stale once `closed` is aborted, and must not be touched. */
async function ask(link: Link, judge: Judge | undefined, ctx: ExtensionContext, closed: AbortSignal): Promise<void> {
  if (closed.aborted) return;
  const request = link.safely(ctx, (engine) => engine.judgeRequest(tick()));
  if (!request || !judge) return;
  const signal = AbortSignal.any([closed, AbortSignal.timeout(request.timeoutMs)]);
  const result = await ctx.modelRegistry.classify(judge, request.batch, { signal, maxRetries: 0 });
  if (closed.aborted) return;
  link.safely(ctx, (engine) => {
    const { provider, model, usage, stopReason, errorMessage = "", answers } = result;
    if (usage) link.pi.appendUsage({ kind: "curator", provider, model, usage });
    link.store(ctx, engine.judgeAnswered({ stopReason, errorMessage, answers }, tick()));
  });
}

/** Follows the records that were just stored with an entry for each unit that they took out on the judge's word. */
function announce(link: Link, engine: ContextEngine, { sessionManager }: ExtensionContext): void {
  let since: string | undefined;
  let entry = sessionManager.getLeafEntry();
  while (entry?.type === "custom" && entry.customType === RECORD_TYPE) {
    since = entry.timestamp;
    entry = sessionManager.getEntry(entry.parentId ?? "");
  }
  if (!since) return;
  for (const notice of engine.curatedSince(Date.parse(since))) link.pi.appendEntry(NOTICE_TYPE, notice);
}

export function registerCurator(link: Link): void {
  let open = new AbortController();
  link.pi.on("session_shutdown", () => {
    open.abort();
    open = new AbortController();
  });

  link.listeners.push(({ changes }, engine, ctx) => {
    if (changes.length > 0) announce(link, engine, ctx);
    const name = engine.judgeWanted(tick());
    if (!name) return;
    const [judge, { signal }] = [findJudge(name, engine, ctx), open];
    // Later, so that the model's own request never waits for a batch to be written. A program that embeds Pi may
    // dispose of the session meanwhile without an event, and then every use of `ctx` throws.
    setImmediate(() => ask(link, judge, ctx, signal).catch(() => {}));
  });

  link.pi.registerEntryRenderer<CuratorNotice>(NOTICE_TYPE, ({ data }, { expanded, keyHint }, theme) => {
    if (!data) return undefined;
    const [ref, label, size, reason] = [data.ref, data.label, data.size, data.reason].map(inert);
    const head = `${theme.fg("customMessageLabel", "[jev removed]")} ${theme.fg("muted", `${ref} ${label}`)}`;
    if (!expanded) return new Text(`${head} (${keyHint("app.tools.expand", "for the reason")})`, 1, 0);
    const chance = `${Math.round(data.probability * 100)}% likely to be needed`;
    return new Text(`${head}\nAbout ${size} tokens, ${reason} (${chance}).\nUndo with /removed restore ${ref}`, 1, 0);
  });
}
