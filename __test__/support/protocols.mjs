// The APIs that carry thinking. Each reads a request into flat blocks, and streams a reply for step `n`.
import { crc32 } from "node:zlib";
import { anthropic, chat } from "../../bench/referee/wire.mjs";

const USAGE = { fresh: 0, cached: 0, output: 1 };
const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const base64 = (text) => Buffer.from(text).toString("base64");

export const thought = (n) => `Thought ${n}: ${"weigh it up. ".repeat(20)}`;
export const signature = (n) => base64(`signature of ${n}`);

const messages = {
  blocks: anthropic.blocks,
  reply(n, { text, calls, redacted }) {
    const events = anthropic.events({ thinking: thought(n), signature: signature(n), text, calls }, USAGE);
    if (!redacted) return events.join("");
    const opaque = JSON.stringify({ type: "redacted_thinking", data: signature(n) });
    return events
      .filter((event) => !/(thinking|signature)_delta/.test(event))
      .join("")
      .replace('{"type":"thinking","thinking":""}', opaque);
  },
};

const completions = {
  blocks: (body) =>
    body.messages.flatMap((message) => [
      ...(message.reasoning_details ?? []).map(({ text, signature }) => ({ kind: "thinking", text, signature })),
      ...chat.blocks({ messages: [message] }),
    ]),
  reply(n, { text, calls }, { id }) {
    if (!id.includes("/")) return chat.events({ thinking: thought(n), text, calls }, USAGE).join("");
    // OpenRouter sends the text twice, and takes the details back.
    const details = [{ type: "reasoning.text", text: thought(n), signature: signature(n) }];
    const delta = { reasoning: thought(n), reasoning_details: details };
    return sse([{ choices: [{ index: 0, delta }] }]) + chat.events({ text, calls }, USAGE).join("");
  },
};

const responses = {
  blocks: ({ instructions, tools, input }) => [
    { kind: "system", text: JSON.stringify([instructions, tools]) },
    ...input.map((item) => {
      const { type, id: itemId, call_id: id, phase } = item;
      if (type === "reasoning")
        return { kind: "thinking", text: item.summary[0].text, signature: item.encrypted_content, itemId };
      if (type === "function_call") return { kind: "call", id, text: item.arguments, itemId };
      if (type === "function_call_output") return { kind: "result", id, text: item.output };
      const text = typeof item.content === "string" ? item.content : item.content.map(({ text }) => text).join("");
      return { kind: ["user", "assistant"].includes(item.role) ? item.role : "system", text, itemId, phase };
    }),
  ],
  reply(n, { text, calls }) {
    const summary = [{ type: "summary_text", text: thought(n) }];
    const phase = calls.length ? "commentary" : "final_answer";
    const output = [
      { type: "reasoning", id: `rs_${n}`, summary, encrypted_content: signature(n) },
      { type: "message", id: `msg_${n}`, role: "assistant", phase, content: [{ type: "output_text", text }] },
      ...calls.map(({ id, name, args }, index) => ({
        type: "function_call",
        id: `fc_${n}_${index}`,
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      })),
    ];
    return sse([
      ...output.flatMap((item, output_index) =>
        ["added", "done"].map((stage) => ({ type: `response.output_item.${stage}`, output_index, item })),
      ),
      { type: "response.completed", response: { id: `resp_${n}`, status: "completed", output } },
    ]);
  },
};

const gemini = {
  blocks: ({ contents }) =>
    contents.flatMap(({ role, parts }) =>
      parts.map(({ text, thought, thoughtSignature: signature, functionCall, functionResponse }) => {
        if (functionCall) return { kind: "call", id: functionCall.id, text: functionCall.name, signature };
        if (functionResponse) return { kind: "result", id: functionResponse.id, text: functionResponse.name };
        return { kind: thought ? "thinking" : role === "user" ? "user" : "assistant", text, signature };
      }),
    ),
  reply(n, { text, calls, signsThought }) {
    const parts = [
      { thought: true, text: thought(n) },
      { text },
      ...calls.map(({ id, name, args }) => ({ functionCall: { id, name, args } })),
    ];
    parts[signsThought ? 0 : calls.length ? 2 : 1].thoughtSignature = signature(n);
    return sse([{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }]);
  },
};

/** One message of AWS's binary event stream. */
function frame(type, payload) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const header = (name, value) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat([header(":message-type", "event"), header(":event-type", type)]);
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([word(16 + headers.length + body.length), word(headers.length)]);
  const message = Buffer.concat([prelude, word(crc32(prelude)), headers, body]);
  return Buffer.concat([message, word(crc32(message))]);
}

const bedrock = {
  blocks: ({ system, toolConfig, messages }) => [
    { kind: "system", text: JSON.stringify([system, toolConfig]) },
    ...messages.flatMap(({ role, content }) =>
      content.flatMap(({ text, reasoningContent, toolUse, toolResult }) => {
        if (reasoningContent) return { kind: "thinking", ...reasoningContent.reasoningText };
        if (toolUse) return { kind: "call", id: toolUse.toolUseId, text: JSON.stringify(toolUse.input) };
        if (toolResult) return { kind: "result", id: toolResult.toolUseId, text: toolResult.content[0].text };
        return text === undefined ? [] : { kind: role, text };
      }),
    ),
  ],
  reply(n, { text, calls }) {
    const parts = [
      [undefined, { reasoningContent: { text: thought(n) } }, { reasoningContent: { signature: signature(n) } }],
      [undefined, { text }],
      ...calls.map(({ id, name, args }) => [
        { toolUse: { toolUseId: id, name } },
        { toolUse: { input: JSON.stringify(args) } },
      ]),
    ];
    return Buffer.concat([
      frame("messageStart", { role: "assistant" }),
      ...parts.flatMap(([start, ...deltas], contentBlockIndex) => [
        ...(start ? [frame("contentBlockStart", { contentBlockIndex, start })] : []),
        ...deltas.map((delta) => frame("contentBlockDelta", { contentBlockIndex, delta })),
        frame("contentBlockStop", { contentBlockIndex }),
      ]),
      frame("messageStop", { stopReason: calls.length ? "tool_use" : "end_turn" }),
    ]);
  },
};

export const PROTOCOLS = {
  "anthropic-messages": messages,
  "bedrock-converse-stream": bedrock,
  "openai-completions": completions,
  "openai-responses": responses,
  "openai-codex-responses": responses,
  "google-generative-ai": gemini,
};
