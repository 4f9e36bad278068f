// The dashboard, analytics and /context-map.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { notice } from "./output.ts";

export function registerDashboard(link: Link): void {
  const { pi } = link;
  let pending: NodeJS.Immediate | undefined;
  let served = false;
  let ended = false;

  /** Waits until the hooks are done and Pi has stored the message, so that no turn pays for it. */
  function observeSoon(ctx: ExtensionContext): void {
    if (ended) return;
    pending ??= setImmediate(() => {
      pending = undefined;
      try {
        link.safely(ctx, (engine) => {
          const interactive = ctx.mode === "tui";
          if (served || interactive) engine.noteSystemPrompt(ctx.getSystemPrompt());
          served = engine.observe(interactive, Date.now());
        });
      } catch {
        // A program that embeds Pi may dispose of a session unannounced, and then every use of ctx throws.
      }
    });
  }

  link.listeners.push((_frame, _engine, ctx) => observeSoon(ctx));
  pi.on("message_end", ({ message }, ctx) => {
    if (served && message.role === "assistant") observeSoon(ctx);
  });
  pi.on("session_start", (_event, ctx) => {
    ended = false;
    observeSoon(ctx);
  });
  pi.on("session_shutdown", (_event, ctx) => {
    clearImmediate(pending);
    pending = undefined;
    ended = true;
    for (const text of link.safely(ctx, (engine) => engine.leave(Date.now())) ?? []) notice(ctx, text);
  });

  link.command("context-map", "Show what fills the context, here and in a browser", async (engine, args, ctx) => {
    engine.noteSystemPrompt(ctx.getSystemPrompt());
    const reply = engine.contextMap(args, ctx.hasUI, Date.now());
    if (ctx.mode === "tui" && !args.trim()) (await import("./dashboard-browser.ts")).openOnce(engine);
    return reply;
  });
}
