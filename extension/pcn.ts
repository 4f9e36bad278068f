// /pcn.
import { basename, dirname } from "node:path";
import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { estimating } from "./estimate.ts";
import type { Link } from "./link.ts";

/** The other extensions, as far as Pi shows them: by their commands and tools, and in its settings. */
function neighbours(pi: ExtensionAPI): string[] {
  const own = pi.getAllTools().find(({ name }) => name === "context_recall")?.sourceInfo.path;
  const commands = pi.getCommands().filter(({ source }) => source === "extension");
  const paths = [...commands, ...pi.getAllTools()]
    .map(({ sourceInfo }) => sourceInfo.path)
    .filter((path) => path !== own);
  const packages = (pi.getSettings().packages ?? []).map((entry) => (typeof entry === "string" ? entry : entry.source));
  const named = (path: string): string =>
    /^(index\.\w+|src|dist|extensions?)$/.test(basename(path)) ? named(dirname(path)) : basename(path);
  return [...new Set([...paths, ...packages].map(named))];
}

export function registerPcn(link: Link): void {
  const estimate = estimating(link);
  link.command(
    "pcn",
    "Context pruning: status, estimate, sweep, restore, pin, doctor, on, off",
    (engine, args, ctx) => {
      if (link.addon.asksForEstimate(args)) return estimate(engine, args, ctx);
      const around = {
        piVersion: VERSION,
        runtime: process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`,
        sessionFile: ctx.sessionManager.getSessionFile(),
        neighbours: neighbours(link.pi),
        fault: link.fault,
      };
      return engine.pcn(args, around, Date.now(), link.fetcher(ctx));
    },
  );
}
