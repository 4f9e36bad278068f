// Finds the session entry behind each message of a request. Messages carry no ids there, call ids get reused,
// and an earlier extension may have added, dropped or changed some.
import { type Message, textOf } from "./messages.ts";
import type { Change } from "./wire.d.ts";

export interface Alignment {
  /** For each message, its slot. Undefined for one that is not recognised. */
  found: (Slot | undefined)[];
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
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => equal(item, b[at]));
  let keys = 0;
  for (const key in a) {
    if (!equal(a[key as keyof typeof a], b[key as keyof typeof b])) return false;
    keys++;
  }
  for (const _ in b) keys--;
  return keys === 0;
}

/** Cheap enough for every message on every call, since it reads no text. */
function length(content: unknown): number {
  if (!Array.isArray(content)) return typeof content === "string" ? content.length : 0;
  let total = content.length;
  for (let at = 0; at < content.length; at++) total += content[at]?.text?.length ?? 0;
  return total;
}

/**
 * A message as Pi's session holds it. The fields that every model call compares are copied here, because following
 * thousands of pointers into Pi's objects is what makes a long history slow.
 */
export class Slot {
  readonly id: string;
  readonly message: Message;
  readonly #timestamp: number;
  readonly #role: string;
  readonly #callId: string;
  readonly #length: number;
  /** The message's content has been compared in full since the last prompt. Until the next, its length will do. */
  compared = false;
  /** A copy of this entry's change in `Link.changes`. It is current while `version` equals the link's own. */
  change: Change | undefined;
  version = -1;

  constructor(id: string, message: Message) {
    this.id = id;
    this.message = message;
    this.#timestamp = message.timestamp;
    this.#role = message.role;
    this.#callId = callId(message);
    this.#length = length(body(message));
  }

  holds(message: Message): boolean {
    return this.#timestamp === message.timestamp && this.#role === message.role && this.#callId === callId(message);
  }

  isAlteredIn(message: Message): boolean {
    if (this.compared && this.#length === length(body(message))) return false;
    this.compared = equal(body(this.message), body(message));
    return !this.compared && !isOnlyAddedTo(this.message, message);
  }
}

/** Many extensions add a reminder to a prompt. That keeps nothing from the model, and we never reshape a prompt. */
function isOnlyAddedTo(original: Message, message: Message): boolean {
  if (original.role !== "user" || message.role !== "user") return false;
  const images = ({ content }: typeof message) =>
    typeof content === "string" ? [] : content.filter(({ type }) => type === "image");
  return textOf(message.content).includes(textOf(original.content)) && equal(images(original), images(message));
}

export function align(slots: Slot[], messages: Message[]): Alignment {
  const found: (Slot | undefined)[] = new Array(messages.length);
  const altered: string[] = [];
  let next = 0;
  /** The slots not yet matched, by identity. Made only once the two lists part. */
  let open: Map<string, Slot[]> | undefined;
  for (let at = 0; at < messages.length; at++) {
    const message = messages[at] as Message;
    let slot = slots[next];
    if (!open && slot?.holds(message)) next++;
    else if (message.role === "system") continue;
    else {
      open ??= Map.groupBy(slots.slice(next), (slot) => identity(slot.message));
      slot = open.get(identity(message))?.shift();
    }
    if (slot?.isAlteredIn(message)) altered.push(slot.id);
    found[at] = slot;
  }
  for (const { id, message } of open ? [...open.values()].flat() : slots.slice(next)) {
    const neverSent = message.role === "assistant" && ["error", "aborted"].includes(message.stopReason);
    if (!neverSent) altered.push(id);
  }
  return { found, altered };
}
