// Shapes each request, and keeps the system hint in place.
import { align, type Slot } from "./align.ts";
import { applyChange, NO_USAGE } from "./changes.ts";
import type { Link } from "./link.ts";
import { watchLogs } from "./lost-logs.ts";
import type { Message } from "./messages.ts";
import type { Shelf } from "./shelf.ts";

/** The request as the engine wants it. Its logs are noted in `logs`. */
function shape(link: Link, sent: Message[], found: (Slot | undefined)[], logs: Map<string, string>): Message[] {
  logs.clear();
  const messages: Message[] = [];
  /** Where the last reply's results end. */
  let end = 0;
  for (let at = 0; at < sent.length; at++) {
    const change = link.changeOf(found[at]);
    if (change?.withheld) link.asShown.set(change.id, sent[at] as Message);
    if (change?.log && !change.hidden) logs.set(change.id, change.log);
    const message = applyChange(sent[at] as Message, change);
    if (message?.role === "assistant") {
      // pi-ai caps the reply by the last usage, which after a sweep describes a far larger request.
      end = messages.push(link.staleUsage ? { ...message, usage: NO_USAGE } : message);
    } else if (message?.role === "toolResult" && end > 0) {
      // Pi would answer a call with "No result provided" at a message in between, and then send its result unpaired.
      if (end++ === messages.length) messages.push(message);
      else messages.splice(end - 1, 0, message);
    } else if (message) {
      messages.push(message);
    }
  }
  return messages;
}

/** A handler of `message_update` runs for every token, so ours is there only until the first, and only when wanted. */
function timeFirstTokens(link: Link): void {
  let wanted = false;
  let stop: (() => void) | undefined;
  link.listeners.push(({ wantsTiming }) => {
    wanted = wantsTiming;
  });
  link.pi.on("before_provider_request", () => {
    stop?.();
    if (!wanted) return;
    const start = performance.now();
    stop = link.pi.on("message_update", (_event, ctx) => {
      stop?.();
      link.safely(ctx, (engine) => engine.noteFirstToken(performance.now() - start));
    });
  });
}

export function registerView(link: Link, shelf: Shelf): void {
  const { pi, mirror } = link;

  for (const event of ["session_start", "session_tree", "session_compact", "model_select"] as const) {
    pi.on(event as "session_start", (_event, ctx) => link.safely(ctx, () => link.refresh(ctx)));
  }
  pi.on("agent_end", (_event, ctx) => (ctx.hasUI ? link.safely(ctx, () => link.refresh(ctx)) : undefined));

  timeFirstTokens(link);
  const logs = watchLogs(link);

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
    const { found, altered } = align(mirror.slots, event.messages);
    link.altered = altered;
    for (const id of altered) link.asShown.delete(id);
    shelf.omitVoided(ctx, event.messages);
    link.safely(ctx, (engine) => {
      link.prepare(engine, ctx);
      link.refresh(ctx);
    });
    return { messages: shape(link, ...shelf.declareLate(event.messages, found), logs) };
  });
}
