// Getting text to the user in every mode.
import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { stripVTControlCharacters } from "node:util";
import { type ExtensionContext, parseArgs } from "@earendil-works/pi-coding-agent";
import type { Level } from "./wire.d.ts";

// A subagent's session always calls its mode "print". These two tell whether the Pi around it is drawing a screen or
// writing JSON, either of which our text would corrupt.
const hasScreen = (): boolean => isatty(0) && process.stdin.isRaw;
const hasJsonStream = (): boolean => ["rpc", "json"].includes(parseArgs(process.argv.slice(2)).mode ?? "");

/** A command's answer. With no UI it is the output of `pi -p`, or goes beside the JSON stream. */
export function answer(ctx: ExtensionContext, text: string, level: Level = "info"): void {
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else if (!hasScreen()) writeSync(ctx.mode === "print" && level !== "error" && !hasJsonStream() ? 1 : 2, `${text}\n`);
}

/** Something that the user did not ask for, and must know. */
export function notice(ctx: ExtensionContext, text: string): void {
  const named = `pi-context-native: ${text}`;
  if (ctx.hasUI) ctx.ui.notify(named, "warning");
  else if (!hasScreen()) process.stderr.write(`${named}\n`);
}

/** Text that a terminal cannot act on. A session file may come from anywhere. */
export const inert = (value: unknown): string => stripVTControlCharacters(String(value)).replace(/\p{Cc}/gu, "");

export const causeOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
