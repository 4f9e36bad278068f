// Tells the engine what the fixed part of a request holds.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ContextEngine } from "../index.js";

export function noteInventory(pi: ExtensionAPI, engine: ContextEngine, ctx: ExtensionContext): void {
  const active = new Set(pi.getActiveTools());
  const tools = pi.getAllTools().filter(({ name }) => active.has(name));
  engine.noteInventory({
    systemPrompt: ctx.getSystemPrompt(),
    tools: tools.map(({ name, description, parameters, promptGuidelines, sourceInfo, namespace, reachesTools }) => ({
      name,
      description: description ?? "",
      parameters: JSON.stringify(parameters ?? {}),
      guidelines: promptGuidelines ?? [],
      source: sourceInfo.source,
      path: sourceInfo.path,
      namespace: namespace?.name ?? null,
      reachesTools: Boolean(reachesTools),
    })),
  });
}
