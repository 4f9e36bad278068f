// Opens the dashboard in the user's browser.
import { spawn } from "node:child_process";
import type { ContextEngine } from "../index.js";

/** The program that opens a file, if the user sits at this machine's display. */
function opener(): string | undefined {
  const { SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (SSH_CONNECTION) return undefined;
  if (process.platform === "darwin") return "open";
  if (process.platform === "win32") return "explorer.exe";
  return DISPLAY || WAYLAND_DISPLAY ? "xdg-open" : undefined;
}

export function openOnce(engine: ContextEngine): void {
  const program = opener();
  const file = program && engine.doorway();
  if (!program || !file) return;
  // The link is printed too, so a machine with no browser needs no message.
  spawn(program, [file], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
