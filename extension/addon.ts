// Loads the native addon.
import { createRequire } from "node:module";
import type * as native from "../index.js";

export type Addon = typeof native;

/** The addon, or why it cannot be used and what to do about that. */
export function loadAddon(): Addon | string {
  try {
    return createRequire(import.meta.url)("../index.js");
  } catch {
    return "The native addon did not load, so the context is sent as it is. Run `npm run build` in the package's folder.";
  }
}
