// The recall tool, and the guard that keeps stubs out of files.
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import type { Query } from "./wire.d.ts";

/** Part of the cached prefix, and paid for on every call: keep it short and never vary it. */
const PARAMETERS = {
  type: "object",
  properties: {
    ref: { type: "string", description: 'Such as "r12", "r3 s7", "s14-s20", or a file path' },
    pattern: { type: "string", description: "Literal text to find in ref, or in the whole conversation" },
    offset: { type: "number", description: "First line" },
    limit: { type: "number", description: "Number of lines" },
  },
} as const;

function imagesOf(entry: SessionEntry | undefined): ImageContent[] {
  const holder = entry?.type === "message" ? entry.message : entry;
  const content = holder && "content" in holder && Array.isArray(holder.content) ? holder.content : [];
  return content.filter((block): block is ImageContent => block.type === "image");
}

/** Every marker starts with this, so the engine need not be asked about other calls. */
function mentionsUs(value: unknown): boolean {
  return typeof value === "string" ? value.includes("[pcn") : Object.values(value ?? {}).some(mentionsUs);
}

export function registerRecall(link: Link): void {
  const { pi } = link;
  // An embedding program may call the tool without a context.
  let latest: ExtensionContext | undefined;
  link.listeners.push((_frame, _engine, ctx) => {
    latest = ctx;
  });

  pi.registerTool({
    name: "context_recall",
    label: "recall",
    description: "Get back the exact content that was removed from this conversation or compacted.",
    parameters: PARAMETERS,
    async execute(_id, { ref, pattern, offset, limit }: Query, _signal, _onUpdate, given) {
      const ctx = given ?? latest;
      const recalled = link.safely(ctx, (engine) => {
        // A fault may have kept the last request from noting what another extension hides.
        link.store(ctx, engine.withhold(link.altered));
        return engine.recall({ ref, pattern, offset, limit }, link.fetcher(ctx));
      });
      if (!recalled) throw new Error(`Recall failed: ${link.fault}. Read the file or run the command again.`);
      const images = recalled.imagesOf.flatMap((id) => imagesOf(ctx.sessionManager.getEntry(id)));
      return { content: [{ type: "text", text: recalled.text }, ...images], details: undefined };
    },
  });

  pi.on("tool_call", ({ toolName, input }, ctx) => {
    const reason = mentionsUs(input) && link.safely(ctx, (engine) => engine.guard(toolName, input, link.fetcher(ctx)));
    return reason ? { block: true, reason } : undefined;
  });
}
