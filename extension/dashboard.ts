// The dashboard, analytics and /context-map.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ContextEngine } from "../index.js";
import { noteInventory } from "./inventory.ts";
import type { Link } from "./link.ts";
import { notice } from "./output.ts";
import type { About } from "./wire.d.ts";

const WATCH_MS = 500;

/** Calls `check` regularly until it is cleared or collected. It keeps neither Pi nor a forgotten session alive. */
function watch(check: WeakRef<() => void>): NodeJS.Timeout {
  const timer = setInterval(() => (check.deref() ?? (() => clearInterval(timer)))(), WATCH_MS);
  return timer.unref();
}

function about({ sessionManager, hasUI }: ExtensionContext): About {
  return {
    name: sessionManager.getSessionName(),
    file: sessionManager.getSessionFile(),
    isFork: Boolean(sessionManager.getHeader()?.parentSession),
    isHeadless: !hasUI,
  };
}

export function registerDashboard(link: Link): void {
  const { pi } = link;
  let pending: NodeJS.Immediate | undefined;
  let watcher: NodeJS.Timeout | undefined;
  /** The session as the dashboard last saw it. `leaf` is the id of its last entry then. */
  let seen: { ctx: ExtensionContext; engine: ContextEngine; leaf: string | null } | undefined;
  let served = false;
  let ended = false;

  function observe(ctx: ExtensionContext): void {
    link.safely(ctx, (engine) => {
      const interactive = ctx.mode === "tui";
      if (engine !== seen?.engine) engine.introduce(about(ctx));
      if (served || interactive) noteInventory(pi, engine, ctx);
      served = engine.observe(interactive, Date.now());
      seen = { ctx, engine, leaf: ctx.sessionManager.getLeafId() };
      if (served || ctx.hasUI) watcher ??= watch(new WeakRef(checkIdle));
    });
  }

  function stop(): void {
    clearImmediate(pending);
    clearInterval(watcher);
    pending = watcher = seen = undefined;
    ended = true;
  }

  /** A program that embeds Pi may dispose of a session without an event, and then every use of its ctx throws. */
  function unlessDisposed(work: () => void): void {
    try {
      work();
    } catch {
      const engine = seen?.engine;
      stop();
      try {
        engine?.leave(Date.now());
      } catch {
        // There is nobody left to tell.
      }
    }
  }

  /** Waits until the hooks are done and Pi has stored the message, so that no turn pays for it. */
  function observeSoon(ctx: ExtensionContext): void {
    if (ended) return;
    pending ??= setImmediate(() => {
      pending = undefined;
      unlessDisposed(() => observe(ctx));
    });
  }

  /** Pi has no event for the end of a `!` command, so an idle session is checked for new entries. */
  function checkIdle(): void {
    unlessDisposed(() => {
      if (!seen?.ctx.isIdle()) return;
      const [{ ctx }, leaf] = [seen, seen.ctx.sessionManager.getLeafId()];
      if (leaf === seen.leaf) return;
      seen.leaf = leaf;
      link.safely(ctx, () => link.refresh(ctx));
    });
  }

  link.listeners.push((_frame, _engine, ctx) => observeSoon(ctx));
  pi.on("message_end", ({ message }, ctx) => {
    if (served && message.role === "assistant") observeSoon(ctx);
  });
  for (const event of ["session_start", "session_info_changed"] as const) {
    pi.on(event as "session_start", (_event, ctx) => {
      ended = false;
      link.safely(ctx, (engine) => engine.introduce(about(ctx)));
      observeSoon(ctx);
    });
  }
  pi.on("session_shutdown", (_event, ctx) => {
    stop();
    for (const text of link.safely(ctx, (engine) => engine.leave(Date.now())) ?? []) notice(ctx, text);
  });

  link.command("context-map", "Show what fills the context, here and in a browser", async (engine, args, ctx) => {
    const reply = engine.contextMap(args, ctx.hasUI, Date.now());
    if (ctx.mode === "tui" && !args.trim()) (await import("./dashboard-browser.ts")).openOnce(engine);
    return reply;
  });
}
