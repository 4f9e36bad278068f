// The APIs that carry thinking. Each reads a request into flat blocks, and streams a reply for step `n`.
import { crc32 } from "node:zlib";
import { anthropic, chat } from "../../bench/referee/wire.mjs";

/** `output` includes `reasoning`. A reply with `usage: null` reports none. */
const USAGE = { fresh: 0, cached: 0, output: 1 };
const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const base64 = (text) => Buffer.from(text).toString("base64");
const totalOf = ({ fresh, cached, output }) => fresh + cached + output;

/** The text and the number of images in a string or a list of parts. */
function contentOf(content) {
  const parts = typeof content === "string" ? [{ text: content }] : content;
  const texts = parts.flatMap(({ text }) => text ?? []);
  return { text: texts.join("\n"), images: parts.length - texts.length };
}

export const thought = (n) => `Thought ${n}: ${"weigh it up. ".repeat(20)}`;
export const signature = (n) => base64(`signature of ${n}`);

const messages = {
  blocks: anthropic.blocks,
  reply(n, { text, calls, redacted, usage = USAGE }) {
    const events = anthropic.events({ thinking: thought(n), signature: signature(n), text, calls }, usage);
    if (!redacted) return events.join("");
    const opaque = JSON.stringify({ type: "redacted_thinking", data: signature(n) });
    return events
      .filter((event) => !/(thinking|signature)_delta/.test(event))
      .join("")
      .replace('{"type":"thinking","thinking":""}', opaque);
  },
};

const completions = {
  blocks: ({ tools, messages }) => [
    ...chat.blocks({ tools, messages: [] }),
    ...messages.flatMap((message) => [
      ...(message.reasoning_details ?? []).map(({ text, signature }) => ({ kind: "thinking", text, signature })),
      ...chat.blocks({ messages: [message] }),
    ]),
  ],
  reply(n, { text, calls, usage = USAGE }, { id }) {
    if (!id.includes("/")) return chat.events({ thinking: thought(n), text, calls }, usage).join("");
    // OpenRouter sends the text twice, and takes the details back.
    const details = [{ type: "reasoning.text", text: thought(n), signature: signature(n) }];
    const delta = { reasoning: thought(n), reasoning_details: details };
    return sse([{ choices: [{ index: 0, delta }] }]) + chat.events({ text, calls }, usage).join("");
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
      if (type === "function_call_output") return { kind: "result", id, ...contentOf(item.output) };
      // Tools that are declared in the middle of a conversation.
      if (/^(additional_tools|tool_search_)/.test(type)) return { kind: "system", text: JSON.stringify(item) };
      const text = typeof item.content === "string" ? item.content : item.content.map(({ text }) => text).join("");
      return { kind: ["user", "assistant"].includes(item.role) ? item.role : "system", text, itemId, phase };
    }),
  ],
  reply(n, { text, calls, usage = USAGE }) {
    const counts = usage && {
      input_tokens: usage.fresh + usage.cached,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: totalOf(usage),
    };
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
      { type: "response.completed", response: { id: `resp_${n}`, status: "completed", output, usage: counts } },
    ]);
  },
};

const gemini = {
  blocks: ({ systemInstruction, tools, contents }) => [
    { kind: "system", text: JSON.stringify([systemInstruction, tools]) },
    ...contents.flatMap(({ role, parts }) =>
      parts.map(({ text, thought, thoughtSignature: signature, functionCall, functionResponse }) => {
        if (functionCall)
          return { kind: "call", id: functionCall.id, text: JSON.stringify(functionCall.args), signature };
        if (functionResponse) {
          const { id, response, parts = [] } = functionResponse;
          return { kind: "result", id, text: response.output ?? response.error, images: parts.length };
        }
        return { kind: thought ? "thinking" : role === "user" ? "user" : "assistant", text, signature };
      }),
    ),
  ],
  reply(n, { text, calls, signsThought, usage = USAGE }) {
    const usageMetadata = usage && {
      promptTokenCount: usage.fresh + usage.cached,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output - (usage.reasoning ?? 0),
      thoughtsTokenCount: usage.reasoning,
      totalTokenCount: totalOf(usage),
    };
    const parts = [
      { thought: true, text: thought(n) },
      { text },
      ...calls.map(({ id, name, args }) => ({ functionCall: { id, name, args } })),
    ];
    parts[signsThought ? 0 : calls.length ? 2 : 1].thoughtSignature = signature(n);
    return sse([{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }]);
  },
};

const interactions = {
  blocks: ({ system_instruction, tools, input }) => [
    { kind: "system", text: JSON.stringify([system_instruction, tools]) },
    ...input.map((step) => {
      if (step.type === "thought") return { kind: "thinking", text: step.summary?.[0].text, signature: step.signature };
      if (step.type === "function_call") return { kind: "call", id: step.id, text: JSON.stringify(step.arguments) };
      if (step.type === "function_result") return { kind: "result", id: step.call_id, ...contentOf(step.result) };
      return { kind: step.type === "user_input" ? "user" : "assistant", ...contentOf(step.content) };
    }),
  ],
  reply(n, { text, calls, usage = USAGE }) {
    const steps = [
      [
        { type: "thought", signature: signature(n) },
        { type: "thought_summary", content: { type: "text", text: thought(n) } },
      ],
      [{ type: "model_output" }, { type: "text", text }],
      ...calls.map(({ id, name, args }) => [
        { type: "function_call", id, name },
        { type: "arguments_delta", arguments: JSON.stringify(args) },
      ]),
    ];
    const counts = usage && {
      total_input_tokens: usage.fresh + usage.cached,
      total_cached_tokens: usage.cached,
      total_output_tokens: usage.output - (usage.reasoning ?? 0),
      total_thought_tokens: usage.reasoning,
      total_tokens: totalOf(usage),
    };
    const status = calls.length ? "requires_action" : "completed";
    return sse([
      ...steps.flatMap(([step, delta], index) => [
        { event_type: "step.start", index, step },
        { event_type: "step.delta", index, delta },
        { event_type: "step.stop", index },
      ]),
      { event_type: "interaction.completed", interaction: { id: `interaction_${n}`, status, usage: counts } },
    ]);
  },
};

const mistral = {
  blocks: ({ tools, messages }) => [
    ...chat.blocks({ tools, messages: [] }),
    ...messages.flatMap((message) => {
      const parts = Array.isArray(message.content) ? message.content : undefined;
      const reasoning_content = parts?.find(({ thinking }) => thinking)?.thinking[0].text;
      const content = parts?.filter(({ thinking }) => !thinking) ?? message.content;
      return chat.blocks({ messages: [{ ...message, reasoning_content, content }] });
    }),
  ],
  reply(n, { text, calls, usage = USAGE }) {
    const delta = { content: [{ type: "thinking", thinking: [{ type: "text", text: thought(n) }] }] };
    return sse([{ choices: [{ index: 0, delta }] }]) + chat.events({ text, calls }, usage).join("");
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
        if (toolResult) return { kind: "result", id: toolResult.toolUseId, ...contentOf(toolResult.content) };
        return text === undefined ? [] : { kind: role, text };
      }),
    ),
  ],
  reply(n, { text, calls, usage = USAGE }) {
    const counts = usage && {
      inputTokens: 0,
      cacheWriteInputTokens: usage.fresh,
      cacheReadInputTokens: usage.cached,
      outputTokens: usage.output,
      totalTokens: totalOf(usage),
    };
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
      ...(usage ? [frame("metadata", { usage: counts })] : []),
    ]);
  },
};

export const PROTOCOLS = {
  "anthropic-messages": messages,
  "bedrock-converse-stream": bedrock,
  "openai-completions": completions,
  "openai-responses": responses,
  "openai-codex-responses": responses,
  "azure-openai-responses": responses,
  "google-generative-ai": gemini,
  "google-vertex": gemini,
  "google-interactions": interactions,
  "mistral-conversations": mistral,
};
