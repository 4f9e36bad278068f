// Loads the package with a stopwatch around every handler, command and tool that it registers.
import extension from "../pi-context-native/index.ts";

export default function (pi) {
  let laps = {};
  const timed =
    (name, handler) =>
    async (...args) => {
      const start = performance.now();
      try {
        const result = handler(...args);
        return result instanceof Promise ? await result : result;
      } finally {
        laps[name] ??= [];
        laps[name].push(performance.now() - start);
      }
    };

  // The engine takes in the history between these two handlers.
  let memory = 0;
  pi.on("session_start", () => {
    memory = -process.memoryUsage.rss();
  });
  extension({
    ...pi,
    on: (event, handler) => pi.on(event, timed(event, handler)),
    registerCommand: (name, command) =>
      pi.registerCommand(name, { ...command, handler: timed("command", command.handler) }),
    registerTool: (tool) => pi.registerTool({ ...tool, execute: timed("tool", tool.execute) }),
  });
  pi.on("session_start", () => {
    memory += process.memoryUsage.rss();
  });

  pi.registerCommand("laps", {
    handler: (_args, ctx) => {
      ctx.ui.notify(JSON.stringify({ laps, memory }));
      laps = {};
    },
  });
}
