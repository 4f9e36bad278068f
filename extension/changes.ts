// Applies the engine's changes to copies of Pi's messages. An unchanged message keeps its exact bytes.
import type { AssistantMessage, TextContent, ToolResultMessage, Usage } from "@earendil-works/pi-ai";
import type { Message } from "./messages.ts";
import type { Change } from "./wire.d.ts";

export const NO_USAGE: Usage = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

const textBlock = (text: string): TextContent => ({ type: "text", text });

/** On the Responses API a call's id is `call_id|item_id`. */
const withoutItemId = (id: string): string => id.replace(/\|.*/, "");

/** A text's signature is its item id, alone or in JSON beside a phase that must stay. */
function unsigned(signature: string | undefined): string | undefined {
  return signature?.startsWith("{") ? signature.replace(/"id":"[^"]*"/, '"id":""') : undefined;
}

function changeReply(message: AssistantMessage, { omitThinking, keepSigned, dropItemIds }: Change): AssistantMessage {
  const content = message.content.flatMap((block): AssistantMessage["content"] => {
    if (block.type === "thinking") return omitThinking && !(keepSigned && block.thinkingSignature) ? [] : [block];
    if (!dropItemIds) return [block];
    return [
      block.type === "toolCall"
        ? { ...block, id: withoutItemId(block.id) }
        : { ...block, textSignature: unsigned(block.textSignature) },
    ];
  });
  return { ...message, content };
}

function changeResult(message: ToolResultMessage, { text, keepImages, log, dropItemIds }: Change): ToolResultMessage {
  const images = keepImages ? message.content.filter(({ type }) => type === "image").slice(0, keepImages) : [];
  const content = text === undefined ? message.content : [textBlock(text), ...images];
  return {
    ...message,
    content: log ? [...content, textBlock(`\n${log}`)] : content,
    toolCallId: dropItemIds ? withoutItemId(message.toolCallId) : message.toolCallId,
  };
}

/** Undefined if the message is left out. */
export function applyChange(message: Message, change: Change | undefined): Message | undefined {
  if (!change) return message;
  const note = change.hidden ? change.stopgap : change.note;
  if (note) return { role: "user", content: [textBlock(note)], timestamp: message.timestamp };
  if (change.drop || change.hidden) return undefined;
  if (message.role === "bashExecution") return { ...message, output: change.text ?? message.output };
  if (message.role === "custom") return { ...message, content: change.text ?? message.content };
  if (message.role === "assistant") return changeReply(message, change);
  if (message.role === "toolResult") return changeResult(message, change);
  if (message.role === "compactionSummary") return { ...message, summary: message.summary + (change.append ?? "") };
  return message;
}

/**
 * The same view for a summariser, which must not see what is withheld. It gets each folded step's lines in the step's
 * own place, because Pi cuts a result short for it and a log rides at the end of one.
 */
export function applyForSummary(message: Message, change: Change | undefined): Message | undefined {
  if (change?.lines === "") return undefined;
  const text = change?.withheld ? "(withheld)" : change?.lines;
  if (!text) return applyChange(message, change && { ...change, log: undefined, hidden: false });
  const content = [textBlock(text)];
  if (message.role === "assistant" || message.role === "toolResult") return { ...message, content };
  return { role: "user", content, timestamp: message.timestamp };
}
