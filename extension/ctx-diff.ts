// Finds the first difference between two requests, which explains a cache miss. This is done in TypeScript because
// copying both requests to the engine would cost more than the comparison.
import type { Difference } from "./wire.d.ts";

type Place = Omit<Difference, "part">;

/** Where each API keeps the parts of a prompt, in the order in which providers cache them. */
const PARTS: [Difference["part"], string[]][] = [
  ["tools", ["tools", "toolConfig", "config.tools"]],
  ["system", ["system", "instructions", "system_instruction", "config.systemInstruction"]],
  ["messages", ["messages", "input", "contents"]],
];
/** Cache markers and the limit on output tokens change from call to call, and do not cause a miss. */
const IGNORED = /^(cache_control|abortSignal|max_?(output_?|completion_?)?tokens)$/i;
const LEAD = 30;
const EXCERPT = 90;

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;
const get = (value: unknown, key: string): unknown => (isObject(value) ? Reflect.get(value, key) : undefined);
const unmarked = (list: unknown[]): unknown[] => list.filter((item) => !get(item, "cachePoint"));
/** Pi turns a message's text into a list of blocks to put a cache marker on it. That is no difference. */
const asBlocks = (value: unknown, other: unknown): unknown =>
  typeof value === "string" && Array.isArray(other) ? [{ type: "text", text: value }] : value;

function place(path: string, was: unknown, now: unknown): Place {
  const [a, b] = [was, now].map((value) => JSON.stringify(value) ?? "(nothing)") as [string, string];
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const from = Math.max(0, same - LEAD);
  const excerpt = (text: string): string =>
    (from ? "…" : "") + text.slice(from, from + EXCERPT) + (text.length > from + EXCERPT ? "…" : "");
  return { path, was: excerpt(a), now: excerpt(b) };
}

/** With `grows`, lists may have gained items at their end. */
function walk(path: string, before: unknown, after: unknown, grows = false): Place | undefined {
  if (before === after) return undefined;
  const [was, now] = [asBlocks(before, after), asBlocks(after, before)];
  if (was instanceof Uint8Array && now instanceof Uint8Array)
    return Buffer.compare(was, now) ? place(path, `${was.length} bytes`, `${now.length} other bytes`) : undefined;
  if (Array.isArray(was) && Array.isArray(now)) {
    const [a, b] = [unmarked(was), unmarked(now)];
    for (let index = 0; index < (grows ? a.length : Math.max(a.length, b.length)); index++) {
      const found = walk(`${path}[${index}]`, a[index], b[index], grows && index === a.length - 1);
      if (found) return found;
    }
    return undefined;
  }
  if (!isObject(was) || !isObject(now)) return place(path, was, now);
  for (const key of new Set([...Object.keys(was), ...Object.keys(now)])) {
    const found = IGNORED.test(key) ? undefined : walk(`${path}.${key}`, get(was, key), get(now, key), grows);
    if (found) return found;
  }
  return undefined;
}

/** Chat completions and Responses carry the system prompt among the messages. */
function isSystem(messages: unknown, path: string): boolean {
  const role = get(get(messages, /\d+/.exec(path)?.[0] ?? ""), "role");
  return role === "system" || role === "developer";
}

export function firstDifference(before: unknown, after: unknown): Difference | null {
  const settings = [before, after].map((payload) => ({ ...Object(payload) }));
  for (const [part, paths] of PARTS) {
    for (const path of paths) {
      const [was, now] = [before, after].map((payload) => path.split(".").reduce(get, payload));
      const found = walk(path, was, now, part === "messages");
      if (found) return { ...found, part: part === "messages" && isSystem(was, found.path) ? "system" : part };
      for (const rest of settings) delete rest[path];
    }
  }
  const found = walk("", settings[0], settings[1]);
  return found ? { ...found, path: found.path.slice(1), part: "settings" } : null;
}
