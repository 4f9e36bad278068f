// Finds the session entry behind each message of a request. Messages carry no ids there, call ids get reused,
// and an earlier extension may have added, dropped or changed some.
import { type Message, textOf } from "./flatten.ts";

/** A message as Pi's session holds it. */
export interface Slot {
  id: string;
  message: Message;
  /** It has been compared in full since the last prompt. */
  compared: boolean;
}

export interface Alignment {
  /** For each message, its entry's id. Undefined for one that is not recognised. */
  ids: (string | undefined)[];
  /** The entries that are missing from the request or differ in it. */
  altered: string[];
}

const callId = (message: Message): string => (message.role === "toolResult" ? message.toolCallId : "");
const identity = (message: Message): string => `${message.role} ${message.timestamp} ${callId(message)}`;

function body(message: Message): unknown {
  if ("content" in message) return message.content;
  return "summary" in message ? message.summary : [message.command, message.output];
}

function equal(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return Object.is(a, b);
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => equal(Reflect.get(a, key), Reflect.get(b, key)));
}

/** Cheap enough for every message on every call, since it reads no text. */
function length(content: unknown): number {
  if (!Array.isArray(content)) return typeof content === "string" ? content.length : 0;
  let total = content.length;
  for (const block of content) total += block?.text?.length ?? 0;
  return total;
}

function isUnchanged(slot: Slot, message: Message): boolean {
  if (slot.compared) return length(body(slot.message)) === length(body(message));
  slot.compared = equal(body(slot.message), body(message));
  return slot.compared;
}

/** Many extensions add a reminder to a prompt. That keeps nothing from the model, and we never reshape a prompt. */
function isOnlyAddedTo({ message: original }: Slot, message: Message): boolean {
  if (original.role !== "user" || message.role !== "user") return false;
  const images = ({ content }: typeof message) =>
    typeof content === "string" ? [] : content.filter(({ type }) => type === "image");
  return textOf(message.content).includes(textOf(original.content)) && equal(images(original), images(message));
}

export function align(slots: Slot[], messages: Message[]): Alignment {
  const altered: string[] = [];
  let next = 0;
  /** The slots not yet matched, by identity. Made only once the two lists part. */
  let open: Map<string, Slot[]> | undefined;

  function find(message: Message): Slot | undefined {
    const expected = slots[next]?.message;
    if (
      !open &&
      expected?.role === message.role &&
      expected.timestamp === message.timestamp &&
      callId(expected) === callId(message)
    ) {
      return slots[next++];
    }
    open ??= Map.groupBy(slots.slice(next), (slot) => identity(slot.message));
    return open.get(identity(message))?.shift();
  }

  const ids = messages.map((message) => {
    const slot = message.role === "system" ? undefined : find(message);
    if (slot && !isUnchanged(slot, message) && !isOnlyAddedTo(slot, message)) altered.push(slot.id);
    return slot?.id;
  });
  for (const { id, message } of open ? [...open.values()].flat() : slots.slice(next)) {
    const neverSent = message.role === "assistant" && ["error", "aborted"].includes(message.stopReason);
    if (!neverSent) altered.push(id);
  }
  return { ids, altered };
}
