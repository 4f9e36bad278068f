// Commands that let a test do what RPC mode has no command for.
export default function (pi) {
  pi.registerCommand("test-reload", { handler: (_args, ctx) => ctx.reload() });
  pi.registerCommand("test-tree", {
    handler: (args, ctx) => ctx.navigateTree(args.split(" ")[0], { summarize: args.endsWith(" summarize") }),
  });
  // Moves the clock on by this many seconds.
  pi.registerCommand("test-wait", {
    handler: (seconds) => {
      const now = Date.now;
      Date.now = () => now() + 1000 * Number(seconds);
    },
  });
}
