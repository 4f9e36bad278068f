// /ctx, its footer indicator, and the requests that it saves and compares.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Saver } from "./ctx-save.ts";
import type { Link } from "./link.ts";
import type { Toggles } from "./wire.d.ts";

/** `ctx(save|think)`, or `ctx 29k/100k (save|think)` under a limit, so that the footer has one `ctx` label. */
function indicator({ save, think }: Toggles, usage: string | null, { ui: { theme } }: ExtensionContext): string {
  const paint = (text: string, lit: boolean): string => theme.fg(lit ? "text" : "dim", text);
  const any = save || think;
  const start = usage ? `ctx ${usage} ${paint("(", any)}` : paint("ctx(", any);
  return start + paint("save", save) + paint("|", save && think) + paint("think", think) + paint(")", any);
}

export function registerCtx(link: Link): void {
  const { pi } = link;
  let toggles: Toggles = { save: false, think: false, keep: 1 };
  let saver: Saver | undefined;
  /** The payloads of the last two steps, by step. Only references: they are read after an unexplained miss. */
  const payloads = new Map<number, unknown>();
  /** What led up to the coming request: Pi's context hook, or its decision to keep the cache warm. */
  let asked = false;
  let warming = false;

  async function readToggles(ctx: ExtensionContext): Promise<void> {
    toggles = link.safely(ctx, (engine) => engine.toggles()) ?? toggles;
    if (toggles.save) saver ??= new (await import("./ctx-save.ts")).Saver(link);
  }

  /** Explains a cache miss in the last step by comparing its payload with the one before, then keeps `payload`. */
  function compare(ctx: ExtensionContext, payload?: unknown): Promise<void> | undefined {
    const [next, wanted] = link.safely(ctx, (engine) => [engine.stepCount(), engine.wantsComparison()] as const) ?? [0];
    const [before, after] = [payloads.get(next - 2), payloads.get(next - 1)];
    for (const step of payloads.keys()) if (step < next - 1 || step > next) payloads.delete(step);
    if (payload) payloads.set(next, payload);
    if (!wanted || !before || !after) return undefined;
    return import("./ctx-diff.ts").then(({ firstDifference }) => {
      link.safely(ctx, (engine) => engine.noteComparison(firstDifference(before, after)));
    });
  }

  link.footerParts.push((engine, ctx) => indicator(toggles, engine.limitUsage(), ctx));

  link.command("ctx", "Save requests, strip thinking, explain cache misses", async (engine, args, ctx) => {
    await saver?.finish();
    await compare(ctx);
    const reply = engine.ctx(args, link.fetcher(ctx), Date.now());
    await readToggles(ctx);
    return reply;
  });

  pi.on("context_with_system", () => {
    asked = true;
  });
  pi.on("cache_warming_decision", () => {
    warming = true;
  });
  pi.on("before_provider_request", ({ payload }, ctx) => {
    // A replay that keeps the cache warm follows Pi's decision, and does not pass the context hook.
    const isReplay = warming && !asked;
    asked = warming = false;
    if (isReplay) return undefined;
    if (toggles.save) saver?.save(payload, ctx);
    return compare(ctx, payload);
  });
  pi.on("agent_end", async (_event, ctx) => {
    await compare(ctx);
    await saver?.finish();
  });
  pi.on("session_tree", () => payloads.clear());

  // The toggles pass to the session that replaces this one. Their key names this session, so a subagent gets none.
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    await saver?.finish();
    payloads.clear();
    const ending = reason === "reload" ? ctx.sessionManager.getSessionId() : ctx.sessionManager.getSessionFile();
    link.safely(ctx, (engine) => engine.leaveToggles(reason === "quit" ? null : `${reason} ${ending}`));
  });
  pi.on("session_start", async ({ reason, previousSessionFile }, ctx) => {
    if (reason === "startup") return;
    const ended = reason === "reload" ? ctx.sessionManager.getSessionId() : previousSessionFile;
    link.safely(ctx, (engine) => engine.inheritToggles(`${reason} ${ended}`));
    await readToggles(ctx);
    link.safely(ctx, () => link.refresh(ctx));
  });
}
