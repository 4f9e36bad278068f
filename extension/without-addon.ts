// What is left when the addon does not load: one notice, and as much of /pcn as needs no engine.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CONFIG_DIR_NAME, type ExtensionAPI, type ExtensionContext, VERSION } from "@earendil-works/pi-coding-agent";
import type { Problem } from "./addon.ts";
import { answer, causeOf, notice } from "./output.ts";

const DISABLED = ".pcn_disabled";
const DASHBOARD_DISABLED = ".pcn_dashboard_disabled";

const inProject = (ctx: ExtensionContext, ...path: string[]): string =>
  join(ctx.cwd, CONFIG_DIR_NAME, ".pi-ninja", ...path);
const isOn = (ctx: ExtensionContext, marker: string): boolean => !existsSync(inProject(ctx, marker));

function writePrivate(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o600 });
}

export function registerWithoutAddon(pi: ExtensionAPI, { cause, cure, version, folder }: Problem): void {
  const explanation = `${cause}, so the context is sent as it is. ${cure}`;

  const switches = (ctx: ExtensionContext): string =>
    `pruning is set to ${isOn(ctx, DISABLED) ? "on" : "off"}, ` +
    `the dashboard to ${isOn(ctx, DASHBOARD_DISABLED) ? "on" : "off"}`;
  const doctor = (ctx: ExtensionContext): string =>
    [
      `WARN  Addon: ${explanation}`,
      `ok    Package: ${version} in ${folder}`,
      `ok    Pi: ${VERSION} for ${process.platform}-${process.arch}, ` +
        `on ${process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`}`,
      `ok    Project: ${switches(ctx)}`,
    ].join("\n");
  const turnOn = (marker: string, subject: string) => (ctx: ExtensionContext) => {
    rmSync(inProject(ctx, marker), { force: true });
    return `${subject} is on for this project once the addon loads. ${explanation}`;
  };
  const turnOff = (marker: string, subject: string) => (ctx: ExtensionContext) => {
    writePrivate(inProject(ctx, marker), "");
    return `${subject} is off for this project.`;
  };
  const forms = new Map<string, (ctx: ExtensionContext) => string>([
    ["status", (ctx) => `Not running. ${explanation}\nIn this project ${switches(ctx)}.`],
    ["doctor", doctor],
    [
      "export",
      (ctx) => {
        const path = inProject(ctx, "reports", `doctor-${Date.now()}.md`);
        writePrivate(path, `# pi-context-native doctor\n\n## Checks\n\n\`\`\`\n${doctor(ctx)}\n\`\`\`\n`);
        return `Saved ${path}`;
      },
    ],
    ["enable", turnOn(DISABLED, "Pruning")],
    ["disable", turnOff(DISABLED, "Pruning")],
    ["enable dashboard", turnOn(DASHBOARD_DISABLED, "The dashboard")],
    ["disable dashboard", turnOff(DASHBOARD_DISABLED, "The dashboard")],
  ]);
  const names = [...forms.keys()];
  const synonyms = new Map([
    ["", "status"],
    ["on", "enable"],
    ["off", "disable"],
  ]);

  pi.on("session_start", ({ reason }, ctx) => {
    if ((reason === "startup" || reason === "reload") && isOn(ctx, DISABLED)) notice(ctx, explanation);
  });
  pi.registerCommand("pcn", {
    description: "Context pruning is not running: status, doctor, export, enable, disable",
    getArgumentCompletions: (typed) => {
      const items = names.filter((name) => name.startsWith(typed)).map((value) => ({ value, label: value }));
      return items.length ? items : null;
    },
    handler: async (args, ctx) => {
      const words = args.trim().toLowerCase().split(/\s+/);
      const form = forms.get(words.map((word) => synonyms.get(word) ?? word).join(" "));
      if (!form) return answer(ctx, `${explanation}\nUntil then, use /pcn ${names.join(" | ")}`, "error");
      try {
        answer(ctx, form(ctx));
      } catch (error) {
        answer(ctx, `/pcn failed: ${causeOf(error)}`, "error");
      }
    },
  });
}
