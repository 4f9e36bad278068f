// The two provider protocols. Each reads a request into a flat list of blocks and streams a reply.
import { stringsOf, textOf } from "./recording.mjs";

const IMAGE_TOKENS = 1200;

const imagesIn = (content) =>
  Array.isArray(content) ? content.filter(({ type }) => type.startsWith("image")).length : 0;

function block(kind, text, rest = {}) {
  return { kind, text, fixedTokens: 4, ...rest };
}

function callBlock(id, name, args, rest) {
  return block("call", name + JSON.stringify(args), { id, args, ...rest });
}

function contentBlock(kind, content, rest) {
  const images = imagesIn(content);
  return block(kind, textOf(content), { images, fixedTokens: 4 + IMAGE_TOKENS * images, ...rest });
}

export const visibleText = (entry) => (entry.kind === "call" ? stringsOf(entry.args) : entry.text);

export const anthropic = {
  api: "anthropic-messages",

  blocks({ tools = [], system = [], messages }) {
    const head = [
      ...tools.map(({ cache_control, ...tool }) => block("system", JSON.stringify(tool), { marked: cache_control })),
      ...system.map(({ text, cache_control }) => block("system", text, { marked: cache_control })),
    ];
    const body = messages.flatMap(({ role, content }) =>
      (typeof content === "string" ? [{ type: "text", text: content }] : content).map((part) => {
        const rest = { marked: part.cache_control };
        if (part.type === "thinking") return block("thinking", part.thinking, { signature: part.signature });
        if (part.type === "tool_use") return callBlock(part.id, part.name, part.input, rest);
        if (part.type === "tool_result") return contentBlock("result", part.content, { id: part.tool_use_id, ...rest });
        if (part.type === "tool_addition") return block("system", JSON.stringify(part.tool), rest);
        return contentBlock(role, [part], rest);
      }),
    );
    return [...head, ...body];
  },

  events({ thinking, signature, text, calls }, counts) {
    const parts = [
      ...(thinking
        ? [
            [
              { type: "thinking", thinking: "" },
              { type: "thinking_delta", thinking },
              { type: "signature_delta", signature },
            ],
          ]
        : []),
      ...(text
        ? [
            [
              { type: "text", text: "" },
              { type: "text_delta", text },
            ],
          ]
        : []),
      ...calls.map(({ id, name, args }) => [
        { type: "tool_use", id, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(args) },
      ]),
    ];
    const usage = {
      input_tokens: 0,
      cache_creation_input_tokens: counts?.fresh,
      cache_read_input_tokens: counts?.cached,
      output_tokens: counts?.output ?? 0,
      output_tokens_details: { thinking_tokens: counts?.reasoning },
    };
    return [
      { type: "message_start", message: { id: "msg", role: "assistant", content: [], usage } },
      ...parts.flatMap(([start, ...deltas], index) => [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  },
};

export const chat = {
  api: "openai-completions",

  blocks({ tools = [], messages }) {
    const body = messages.flatMap(({ role, content, reasoning_content, tool_calls = [], tool_call_id }) => {
      if (role === "tool") return [contentBlock("result", content, { id: tool_call_id })];
      return [
        ...(reasoning_content ? [block("thinking", reasoning_content)] : []),
        ...(content?.length ? [contentBlock(role === "developer" ? "system" : role, content)] : []),
        ...tool_calls.map(({ id, function: call }) => callBlock(id, call.name, JSON.parse(call.arguments))),
      ];
    });
    return [...tools.map((tool) => block("system", JSON.stringify(tool))), ...body];
  },

  events({ thinking, text, calls }, counts) {
    const toolCalls = calls.map(({ id, name, args }, index) => ({
      index,
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    const usage = counts && {
      prompt_tokens: counts.fresh + counts.cached,
      completion_tokens: counts.output,
      prompt_tokens_details: { cached_tokens: counts.cached },
      completion_tokens_details: { reasoning_tokens: counts.reasoning },
    };
    const chunks = [
      ...[
        thinking && { reasoning_content: thinking },
        text && { content: text },
        calls.length && { tool_calls: toolCalls },
      ]
        .filter(Boolean)
        .map((delta) => ({ choices: [{ index: 0, delta }] })),
      { choices: [{ index: 0, delta: {}, finish_reason: calls.length ? "tool_calls" : "stop" }], usage },
    ];
    return [...chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`), "data: [DONE]\n\n"];
  },
};
