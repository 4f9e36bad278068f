// What is left when the addon does not load: one notice, and a /pcn that says why.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { answer, notice } from "./output.ts";

export function registerWithoutAddon(pi: ExtensionAPI, problem: string): void {
  pi.on("session_start", (_event, ctx) => notice(ctx, problem));
  pi.registerCommand("pcn", {
    description: "Say why pi-context-native is not running",
    handler: async (_args, ctx) => answer(ctx, problem, "warning"),
  });
}
