// Turns Pi's session entries and models into the flat objects that the engine takes.
import { type Api, getPromptCacheTtlMs, type Model, type SystemMessage, type Usage } from "@earendil-works/pi-ai";
import { type ContextEvent, type SessionEntry, sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import type * as wire from "./wire.ts";

export type Message = ContextEvent["messages"][number];
type Content = string | readonly { type: string; text?: string }[];

/** The `customType` of our session entries. */
export const RECORD_TYPE = "pcn";

export function textOf(content: Content): string {
  return typeof content === "string"
    ? content
    : content.flatMap((block) => (block.type === "text" ? (block.text ?? "") : [])).join("\n");
}

function flattenContent(content: Content): { text: string; images: number } {
  const images = typeof content === "string" ? 0 : content.filter((block) => block.type === "image").length;
  return { text: textOf(content), images };
}

const count = (value: number | undefined): number => Math.min(Math.max(Math.round(value || 0), 0), 2 ** 31);

function flattenUsage(usage: Usage | undefined): wire.Usage {
  return {
    input: count(usage?.input),
    output: count(usage?.output),
    cacheRead: count(usage?.cacheRead),
    cacheWrite: count(usage?.cacheWrite),
    cost: usage?.cost?.total || 0,
  };
}

function systemParts({ content, sections, toolsAdded, toolsRemoved }: SystemMessage, id: string): wire.SystemPart[] {
  return [
    { name: id, isTool: false, text: textOf(content) },
    ...Object.entries(sections ?? {}).map(([name, text]) => ({ name, isTool: false, text: text ?? "" })),
    ...(toolsRemoved ?? []).map(({ name }) => ({ name, isTool: true, text: "" })),
    ...(toolsAdded ?? []).map((tool) => ({ name: tool.name, isTool: true, text: JSON.stringify(tool) })),
  ];
}

function flattenMessage(message: Message, id: string, at: number): wire.Entry | undefined {
  switch (message.role) {
    case "system":
      return { kind: "system", id, at, parts: systemParts(message, id) };
    case "user":
      return { kind: "user", id, at, ...flattenContent(message.content) };
    case "assistant": {
      const thoughts = message.content.filter((block) => block.type === "thinking");
      const calls = message.content.filter((block) => block.type === "toolCall");
      return {
        kind: "assistant",
        id,
        at,
        text: textOf(message.content),
        thinking: thoughts.length ? thoughts.map((block) => block.thinking).join("\n") : undefined,
        calls: calls.map((call) => ({ id: call.id ?? "", name: call.name ?? "", arguments: call.arguments })),
        failed: message.stopReason === "error" || message.stopReason === "aborted",
        usage: flattenUsage(message.usage),
      };
    }
    case "toolResult": {
      const { toolName, toolCallId, isError, content } = message;
      return {
        kind: "result",
        id,
        at,
        label: toolName ?? "",
        target: toolCallId ?? "",
        failed: !!isError,
        ...flattenContent(content),
      };
    }
    case "custom":
      return { kind: "aside", id, at, label: message.customType, ...flattenContent(message.content) };
    case "bashExecution":
      // The output of a `!!` command is for the user alone, so the engine never gets it.
      if (message.excludeFromContext) return undefined;
      return { kind: "aside", id, at, label: "the user's command", text: `$ ${message.command}\n${message.output}` };
    case "branchSummary":
      return { kind: "branchSummary", id, at, text: message.summary };
    default:
      return undefined;
  }
}

/** Undefined for an entry that does not bear on what the model is sent. */
export function flatten(entry: SessionEntry): wire.Entry | undefined {
  const { id } = entry;
  const at = (entry.type === "message" && Number(entry.message.timestamp)) || Date.parse(entry.timestamp) || 0;
  switch (entry.type) {
    case "custom":
      return entry.customType === RECORD_TYPE ? { kind: "record", id, at, data: entry.data } : undefined;
    case "compaction":
      return {
        kind: "compaction",
        id,
        at,
        text: entry.summary,
        usage: flattenUsage(entry.usage),
      };
    case "context_edit":
      return { kind: "edit", id, at, target: entry.targetId };
    case "usage":
      return { kind: "usage", id, at, label: entry.kind, usage: flattenUsage(entry.usage) };
    default: {
      const [message] = sessionEntryToContextMessages(entry);
      return message && flattenMessage(message, id, at);
    }
  }
}

export function flattenModel(model: Model<Api>): wire.Model {
  const { api, provider, id, cost } = model;
  const isDeepSeek = provider === "deepseek" || /deepseek\.com/i.test(model.baseUrl ?? "");
  const fills = Reflect.get(model.compat ?? {}, "requiresReasoningContentOnAssistantMessages") ?? isDeepSeek;
  return {
    api,
    provider,
    id,
    cost: JSON.parse(JSON.stringify(cost ?? {})),
    contextWindow: count(model.contextWindow),
    cacheTtlMs: getPromptCacheTtlMs(model, undefined),
    fillsReasoning: fills === true && model.reasoning === true,
  };
}
