// Loads the addon, and connects each feature to Pi.
import { type ExtensionAPI, VERSION } from "@earendil-works/pi-coding-agent";
import { loadAddon } from "./addon.ts";
import { registerCtx } from "./ctx.ts";
import { registerCurator } from "./curator.ts";
import { registerDashboard } from "./dashboard.ts";
import { Link } from "./link.ts";
import { registerMaxContext } from "./max-context.ts";
import { registerPcn } from "./pcn.ts";
import { registerRecall } from "./recall.ts";
import { registerRemoved } from "./removed.ts";
import { Shelf } from "./shelf.ts";
import { registerSummariser } from "./summariser.ts";
import { registerSweepLine } from "./sweep-line.ts";
import { registerView } from "./view.ts";
import { registerWithoutAddon } from "./without-addon.ts";

/** Parts of Pi's API that we call. A fork of Pi may have a higher version number and still lack them. */
const NEEDED = ["appendEntry", "appendUsage", "getSettings", "registerEntryRenderer"] as const;

/** Returns why the package must stand aside in this Pi, if it must. */
export function register(pi: ExtensionAPI): string | undefined {
  const addon = loadAddon();
  if ("cure" in addon) {
    registerWithoutAddon(pi, addon);
    return undefined;
  }
  const refusal = addon.refusesPi(VERSION);
  if (refusal) return refusal;
  const missing = NEEDED.find((name) => typeof pi[name] !== "function");
  if (missing) return `it cannot run in this Pi, whose extension API has no ${missing}`;
  const link = new Link(pi, addon);
  registerView(link, new Shelf(link));
  registerRecall(link);
  registerPcn(link);
  registerSummariser(link);
  registerMaxContext(link);
  registerCtx(link);
  registerRemoved(link);
  registerCurator(link);
  registerSweepLine(link);
  registerDashboard(link);
  // Last, so that every feature still has the engine while it shuts down.
  pi.on("session_shutdown", () => link.close());
  return undefined;
}
