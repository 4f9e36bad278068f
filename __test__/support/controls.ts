// Commands that let a test do what RPC mode has no command for.
export default function (pi) {
  pi.registerCommand("test-reload", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("test-tree", {
    handler: (args, ctx) => ctx.navigateTree(args.split(" ")[0], { summarize: args.endsWith(" summarize") }),
  });
  // Moves the clocks on by this many seconds. Only the wall clock can be set back.
  pi.registerCommand("test-wait", {
    handler: (seconds) => {
      for (const clock of Number(seconds) < 0 ? [Date] : [Date, performance]) {
        const now = clock.now.bind(clock);
        clock.now = () => now() + 1000 * Number(seconds);
      }
    },
  });
}
