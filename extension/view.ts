// Shapes each request, and keeps the system hint in place.
import { align } from "./align.ts";
import { applyChange, NO_USAGE } from "./changes.ts";
import type { Message } from "./flatten.ts";
import type { Link } from "./link.ts";

/** Arrivals, each reach of a forced sweep and paging make one record each. */
const MOST_RECORDS = 10;

/** Pi would answer a call with "No result provided" at a message in between, and then send its result unpaired. */
function rejoinResults(messages: Message[]): Message[] {
  let end = 0;
  messages.forEach((message, index) => {
    if (message.role === "assistant") end = index + 1;
    if (message.role !== "toolResult") return;
    if (0 < end && end < index) messages.splice(end, 0, ...messages.splice(index, 1));
    end &&= end + 1;
  });
  return messages;
}

export function registerView(link: Link): void {
  const { pi, mirror } = link;

  for (const event of ["session_start", "session_tree", "session_compact", "model_select"] as const) {
    pi.on(event as "session_start", (_event, ctx) => link.safely(ctx, () => link.refresh(ctx)));
  }
  pi.on("agent_end", (_event, ctx) => (ctx.hasUI ? link.safely(ctx, () => link.refresh(ctx)) : undefined));

  let hint: string | null = null;
  pi.on("before_agent_start", ({ systemPromptOptions }, ctx) => {
    link.forgetHost();
    link.safely(ctx, (engine) => {
      hint = engine.startPrompt(systemPromptOptions.selectedTools);
    });
    for (const slot of mirror.slots) slot.compared = false;
    // Pi removes a section that is not set again, which would break the cache.
    if (hint) systemPromptOptions.sections.pcn = hint;
  });

  pi.on("context_with_system", (event, ctx) => {
    link.safely(ctx, () => {});
    const { ids, altered } = align(mirror.slots, event.messages);
    link.altered = altered;
    for (const id of altered) link.asShown.delete(id);
    link.safely(ctx, (engine) => {
      for (let records = 0; records < MOST_RECORDS; records++) {
        const record = engine.plan(Date.now(), altered);
        if (!record) break;
        link.store(ctx, record);
      }
      link.refresh(ctx);
    });
    const messages: Message[] = [];
    event.messages.forEach((message, index) => {
      const change = link.changes.get(ids[index] ?? "");
      if (change?.withheld) link.asShown.set(change.id, message);
      const shaped = applyChange(message, change);
      // pi-ai caps the reply by the last usage, which after a sweep describes a far larger request.
      if (shaped)
        messages.push(link.staleUsage && shaped.role === "assistant" ? { ...shaped, usage: NO_USAGE } : shaped);
    });
    return { messages: rejoinResults(messages) };
  });
}
