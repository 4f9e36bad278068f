// Notices a log that did not reach the model, because an extension after ours replaced or dropped the result that it
// rides on. This is done in TypeScript because copying the payload to the engine would cost more than the search.
import type { Link } from "./link.ts";

/** What starts every log, and the part of its head that names its steps. */
const OPENING = "[pcn log";
const HEAD = /\[pcn log[^\n\]]*?, shortened/g;

/** Adds each log in a payload of any API to `found`: its head, and the text from there on. */
function collect(value: unknown, found: Map<string, string>): Map<string, string> {
  if (typeof value === "string") {
    if (value.includes(OPENING))
      for (const { 0: head, index } of value.matchAll(HEAD)) found.set(head, found.get(head) ?? value.slice(index));
  } else if (Array.isArray(value)) {
    for (const item of value) collect(item, found);
  } else if (typeof value === "object" && !ArrayBuffer.isView(value)) {
    for (const key in value) collect(value[key as keyof typeof value], found);
  }
  return found;
}

/** A redactor may have masked any of its words, so a log has arrived if its head and its last step's ref have. */
function hasArrived(log: string, found: Map<string, string>): boolean {
  const [head = ""] = log.slice(0, log.indexOf("\n")).match(HEAD) ?? [];
  const lastRef = /^\ns\d+/.exec(log.slice(log.lastIndexOf("\ns")))?.[0] ?? "";
  return found.get(head)?.includes(lastRef) ?? false;
}

/** Returns the logs of the request in hand, by the id of the result that each rides on. The caller fills it. */
export function watchLogs(link: Link): Map<string, string> {
  const logs = new Map<string, string>();
  let payload: unknown;
  link.pi.on("before_provider_request", (event) => {
    // Any further one is a replay that keeps the cache warm.
    if (logs.size > 0) payload ??= event.payload;
  });
  link.pi.on("message_end", ({ message }, ctx) => {
    if (message.role !== "assistant") return;
    const [sent, expected] = [payload, [...logs]];
    payload = undefined;
    logs.clear();
    if (!sent) return;
    // By now the payload also holds what later extensions changed in it. The search waits until Pi is idle, which it is
    // while tools run.
    setImmediate(() => {
      const found = collect(sent, new Map());
      const lost = expected.filter(([, log]) => !hasArrived(log, found)).map(([id]) => id);
      if (lost.length > 0) link.later(ctx, (engine) => link.store(ctx, engine.rescueLogs(lost)));
    });
  });
  return logs;
}
