// Hands payloads to the engine's writer, one at a time and in order.
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { causeOf, notice } from "./output.ts";

/** A request that has no reply yet is saved after this long. */
const REPLY_WAIT_MS = 1000;
/** A disk that hangs must not hold Pi up for longer. */
const DISK_WAIT_MS = 10_000;

function bytesAsBase64(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Uint8Array ? Buffer.from(original).toString("base64") : value;
}

/** Only Bedrock's payload holds raw bytes. A replacer would slow the others down. */
const serialise = (payload: unknown): string =>
  JSON.stringify(payload, "modelId" in Object(payload) ? bytesAsBase64 : undefined);

export class Saver {
  readonly #link: Link;
  #queue: Promise<void> = Promise.resolve();
  /** Queues the payload that is still waiting for its reply to start. */
  #release: (() => void) | undefined;

  constructor(link: Link) {
    this.#link = link;
    link.pi.on("message_start", ({ message }) => (message.role === "assistant" ? this.#release?.() : undefined));
  }

  /** The payload is read once its request is out, so that it holds what later extensions changed in it. */
  save(payload: unknown, ctx: ExtensionContext): void {
    this.#release?.();
    const at = Date.now();
    const engine = this.#link.safely(ctx, (engine) => engine);
    const write = async (): Promise<void> => {
      let warning: string | null | undefined;
      try {
        warning = await engine?.capture(serialise(payload), at);
      } catch (error) {
        warning = `A request was not saved: ${causeOf(error)}.`;
      }
      if (warning) notice(ctx, warning);
    };
    const timer = setTimeout(() => this.#release?.(), REPLY_WAIT_MS);
    this.#release = () => {
      clearTimeout(timer);
      this.#release = undefined;
      // A notice throws once its session has ended, and there is nobody left to tell.
      this.#queue = this.#queue.then(write).catch(() => {});
    };
  }

  /** Waits until everything is on the disk. */
  async finish(): Promise<void> {
    this.#release?.();
    await Promise.race([this.#queue, sleep(DISK_WAIT_MS, undefined, { ref: false })]);
  }
}
