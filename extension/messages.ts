// The messages of a request, as Pi hands them to an extension.
import type { ContextEvent } from "@earendil-works/pi-coding-agent";

export type Message = ContextEvent["messages"][number];
type Content = string | readonly { type: string; text?: string }[];

/** The `customType` of the session entries that hold our records. */
export const RECORD_TYPE = "pcn";

export function textOf(content: Content): string {
  return typeof content === "string"
    ? content
    : content.flatMap((block) => (block.type === "text" ? (block.text ?? "") : [])).join("\n");
}
