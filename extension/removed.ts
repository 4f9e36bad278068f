// /removed.
import type { Link } from "./link.ts";

export function registerRemoved(link: Link): void {
  link.command("removed", "See, restore and pin what is out of the context", async (engine, args, ctx) => {
    const opensPopup = ctx.mode === "tui" && !args.trim();
    if (!opensPopup) return engine.removed(args, link.fetcher(ctx), Date.now());
    const { Popup } = await import("./removed-popup.ts");
    await ctx.ui.custom<void>(
      (tui, theme, keys, close) =>
        new Popup(tui, theme, keys, {
          close,
          list: (selection) => link.sync(ctx).removedListing(selection, link.fetcher(ctx), Date.now()),
          open: (ref) => link.sync(ctx).removedContents(ref, link.fetcher(ctx)),
          run(command) {
            const reply = link.sync(ctx).removed(command, link.fetcher(ctx), Date.now());
            link.reply(ctx, { ...reply, text: "" });
            return reply;
          },
        }),
      { overlay: true, overlayOptions: { width: "94%" } },
    );
    return undefined;
  });
}
