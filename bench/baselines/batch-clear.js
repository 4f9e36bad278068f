// Keep the newest 40K tokens of output and clear the rest once 20K can go: OpenCode's thresholds, without its
// protection of the last two prompts.
const tokens = ({ content }) => content.reduce((sum, { text }) => sum + (text ? text.length / 4 : 1200), 0);

export default function (pi) {
  let cleared = 0;
  pi.on("context", ({ messages }) => {
    const results = messages.filter(({ role }) => role === "toolResult");
    const unseen = messages.length - 1 - messages.findLastIndex(({ role }) => role === "assistant");
    let edge = results.length;
    for (let kept = 0; edge > cleared && (kept < 40_000 || edge > results.length - unseen); )
      kept += tokens(results[--edge]);
    if (results.slice(cleared, edge).reduce((sum, result) => sum + tokens(result), 0) >= 20_000) cleared = edge;
    for (const result of results.slice(0, cleared)) result.content = [{ type: "text", text: "[old output cleared]" }];
  });
}
