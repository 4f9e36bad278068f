// Turns a recorded Pi session file into episodes: the stretches between compactions.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { convertToLlm, migrateSessionEntries, parseSessionEntries } from "@earendil-works/pi-coding-agent";

const MIN_STEPS = 5;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/**
 * An episode is a list of steps. A step is one model call:
 * `{ prompt, kept, at, thinking, text, outputTokens, calls: [{ name, args, content, isError }] }`.
 */
export function loadEpisodes(path) {
  const bytes = readFileSync(path);
  const entries = parseSessionEntries((path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString());
  migrateSessionEntries(entries);
  const stretches = [[]];
  for (const entry of lastBranch(entries)) {
    if (entry.type === "compaction") {
      const firstKept = stretches.at(-1).findIndex(({ id }) => id === entry.firstKeptEntryId);
      const kept =
        firstKept < 0
          ? []
          : stretches
              .at(-1)
              .slice(firstKept)
              .map(({ id, message }) => ({ id, message: { ...message, kept: true } }));
      stretches.push([{ message: { role: "compactionSummary", summary: entry.summary } }, ...kept]);
    } else if (entry.type === "message") {
      stretches.at(-1).push(entry);
    } else if (entry.type === "custom_message") {
      stretches.at(-1).push({ id: entry.id, message: { role: "user", content: entry.content } });
    }
  }
  return stretches
    .map((stretch) => toSteps(convertToLlm(stretch.map(({ message }) => message))))
    .filter((steps) => steps.filter(({ kept }) => !kept).length >= MIN_STEPS);
}

/** A session file is a tree. Where a line is missing, the entry before it in the file stands in as the parent. */
function lastBranch(entries) {
  const places = new Map(entries.map(({ id }, index) => [id, index]));
  const branch = [];
  for (
    let index = entries.length - 1;
    index > 0;
    index = Math.min(places.get(entries[index].parentId) ?? index, index - 1)
  ) {
    branch.push(entries[index]);
    if (entries[index].parentId === null) break;
  }
  return branch.reverse();
}

function toSteps(messages) {
  const steps = [];
  let prompts = [];
  for (const message of messages) {
    if (message.role === "user") prompts.push(textOf(message.content));
    if (message.role === "toolResult") attachResult(steps.at(-1), message);
    if (message.role !== "assistant" || ["error", "aborted"].includes(message.stopReason)) continue;
    const of = (type) => message.content.filter((block) => block.type === type);
    const step = {
      prompt: prompts.join("\n\n").trim(),
      kept: message.kept,
      at: Math.max(message.timestamp ?? 0, (steps.at(-1)?.at ?? 0) + 1),
      thinking: of("thinking")
        .map((block) => block.thinking)
        .join("\n")
        .trim(),
      text: textOf(message.content).trim(),
      outputTokens: message.usage?.output ?? 0,
      calls: of("toolCall").map(({ id, name, arguments: args }) => ({
        id,
        // A recorded recall is replayed like any other tool, and must not take the place of the real one.
        name: name.replace(/[^\w-]/g, "_").replace(/^context_recall$/, "recorded_recall") || "unnamed",
        args: args ?? {},
        content: [{ type: "text", text: "No result provided" }],
        isError: true,
      })),
    };
    if (!step.text && !step.calls.length) continue;
    if (!steps.at(-1)?.calls.length) step.prompt ||= "Continue.";
    steps.push(step);
    prompts = [];
  }
  if (steps.at(-1)?.calls.length) {
    steps.push({ prompt: "", at: steps.at(-1).at + 1, thinking: "", text: "Done.", outputTokens: 2, calls: [] });
  }
  return steps;
}

function attachResult(step, { toolCallId, content, isError }) {
  const call = step?.calls.find(({ id }) => id === toolCallId);
  if (!call) return;
  call.isError = Boolean(isError);
  call.content = content.map((block) =>
    block.type === "image"
      ? { type: "image", mimeType: "image/png", data: PIXEL }
      : { type: "text", text: block.text ?? "" },
  );
}

export function textOf(content) {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** Every string inside a JSON value, one a line. */
export function stringsOf(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(stringsOf).join("\n") : "";
}
