// /pcn estimate: the replay runs on other threads, while this one shows its progress and listens for Escape.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import type { ContextEngine, Estimation } from "../index.js";
import type { Link } from "./link.ts";
import type { Reply } from "./wire.d.ts";

const WIDGET = "pcn-estimate";
const PROGRESS_MS = 200;

type Estimate = (engine: ContextEngine, args: string, ctx: ExtensionCommandContext) => Promise<Reply | undefined>;

export function estimating(link: Link): Estimate {
  /** `end` takes the progress off the screen. */
  let running: { estimation: Estimation; end: () => void } | undefined;

  function cancel(): void {
    running?.estimation.stop();
    running?.end();
    running = undefined;
  }
  link.pi.on("session_shutdown", cancel);

  return async (engine, args, ctx) => {
    cancel();
    const { ui, mode, sessionManager, modelRegistry } = ctx;
    const estimation = new link.addon.Estimation();
    const hint = mode === "tui" ? " (Escape stops it)" : "";
    const timer = setInterval(() => ui.setWidget(WIDGET, [estimation.progress() + hint]), PROGRESS_MS);
    const unlisten = ui.onTerminalInput((data) => {
      if (!matchesKey(data, "escape")) return undefined;
      estimation.stop();
      return { consume: true };
    });
    const end = (): void => {
      clearInterval(timer);
      unlisten();
      ui.setWidget(WIDGET, undefined);
    };
    running = { estimation, end };
    try {
      const reply = await estimation.run(engine, args, sessionManager.getSessionDir(), modelRegistry.getAll());
      // Its session may have ended meanwhile, and then `ctx` must not be touched.
      return running?.estimation === estimation ? JSON.parse(reply) : undefined;
    } finally {
      if (running?.estimation === estimation) cancel();
    }
  };
}
