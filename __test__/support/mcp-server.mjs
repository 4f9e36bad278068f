// An MCP server on standard input and output, with one tool that returns a long page.
import { createInterface } from "node:readline";
import { source } from "./samples.mjs";

const ANSWERS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "docs", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{ name: "page", description: "A page.", inputSchema: { type: "object", properties: { name: {} } } }],
  }),
  "tools/call": (params) => ({
    content: ["A page:", source(params.arguments.name)].map((text) => ({ type: "text", text })),
  }),
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: ANSWERS[method]?.(params) ?? {} }));
}
