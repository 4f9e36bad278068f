// The line that a sweep leaves in the terminal's transcript. It is a custom entry, so the model is never sent it.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import type { Link } from "./link.ts";
import { RECORD_TYPE } from "./messages.ts";
import { inert } from "./output.ts";
import type { SweepLine } from "./wire.d.ts";

const LINE_TYPE = "pcn-sweep";

/** The time of the first record that was stored since the last message and has no line yet. */
function firstUnannounced({ sessionManager }: ExtensionContext): number | undefined {
  let since: number | undefined;
  let entry = sessionManager.getLeafEntry();
  while (entry?.type === "custom" && entry.customType !== LINE_TYPE) {
    if (entry.customType === RECORD_TYPE) since = Date.parse(entry.timestamp);
    entry = sessionManager.getEntry(entry.parentId ?? "");
  }
  return since;
}

export function registerSweepLine({ pi, listeners }: Link): void {
  listeners.push(({ changes }, engine, ctx) => {
    const since = changes.length > 0 && ctx.mode === "tui" ? firstUnannounced(ctx) : undefined;
    if (since !== undefined) for (const line of engine.sweptSince(since)) pi.appendEntry(LINE_TYPE, line);
  });

  pi.registerEntryRenderer<SweepLine>(LINE_TYPE, ({ data }, { expanded, keyHint }, theme) => {
    if (!Array.isArray(data?.items)) return undefined;
    const summary = theme.fg("muted", inert(data.summary));
    if (!expanded) return new Text(`${summary} (${keyHint("app.tools.expand", "to list")})`, 1, 0);
    const rows = [...data.items, "The model can recall these. /removed shows and restores them."];
    return new Text([summary, ...rows.map((row) => theme.fg("dim", `  ${inert(row)}`))].join("\n"), 1, 0);
  });
}
