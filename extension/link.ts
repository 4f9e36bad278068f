// The link between one Pi session and its engine. Every feature reaches the engine through it.
import { homedir } from "node:os";
import {
  CONFIG_DIR_NAME,
  DEFAULT_COMPACTION_SETTINGS,
  type ExtensionAPI,
  type ExtensionCommandContext,
  type ExtensionContext,
  getAgentDir,
  type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import type { ContextEngine } from "../index.js";
import type { Addon } from "./addon.ts";
import type { Slot } from "./align.ts";
import { noteInventory } from "./inventory.ts";
import { type Message, RECORD_TYPE } from "./messages.ts";
import { Mirror } from "./mirror.ts";
import { answer, causeOf, notice } from "./output.ts";
import type * as wire from "./wire.d.ts";

type Listener = (frame: wire.Frame, engine: ContextEngine, ctx: ExtensionContext) => void;

export class Link {
  readonly pi: ExtensionAPI;
  readonly mirror = new Mirror();
  /** The last good changes, by entry id. They outlive a fault, since the raw history may not fit. */
  readonly changes = new Map<string, wire.Change>();
  /** By entry id, what the model last saw of each message that another extension rewrites. */
  readonly asShown = new Map<string, Message>();
  /** The entries that another extension changed or dropped in the last request. */
  altered: string[] = [];
  /** Called whenever the view may have changed. */
  readonly listeners: Listener[] = [];
  /** What features add to the one footer item. */
  readonly footerParts: ((engine: ContextEngine, ctx: ExtensionContext) => string | undefined)[] = [
    (engine) => engine.footer(),
  ];
  /** The last reply's usage describes a larger request than the next one. */
  staleUsage = false;
  /** We have asked Pi to compact, and bring our own summary. */
  isCompacting = false;
  /** The last error that the engine threw. */
  fault: string | undefined;
  readonly addon: Addon;
  #engine: ContextEngine | undefined;
  #sessionId = "";
  #model: ExtensionContext["model"] | null = null;
  /** The engine has started over, so its next frame replaces all of `changes`. */
  #changesAreOld = false;
  /** Counts updates of `changes`. */
  #version = 0;
  #footer = "";

  constructor(pi: ExtensionAPI, addon: Addon) {
    this.pi = pi;
    this.addon = addon;
  }

  /** The engine, up to date with the branch and the model. */
  sync(ctx: ExtensionContext): ContextEngine {
    const sessionId = ctx.sessionManager.getSessionId();
    if (!this.#engine || sessionId !== this.#sessionId) {
      this.#engine = new this.addon.ContextEngine({
        cwd: ctx.cwd,
        home: homedir(),
        agentDir: getAgentDir(),
        configDirName: CONFIG_DIR_NAME,
        configPath: process.env.PCN_CONFIG_PATH,
        longCacheRetention: process.env.PI_CACHE_RETENTION === "long",
        sessionId,
      });
      this.#sessionId = sessionId;
      this.mirror.forget();
    }
    const startedOver = this.mirror.sync(this.#engine, ctx);
    this.#changesAreOld ||= startedOver;
    if (startedOver || ctx.model !== this.#model) {
      this.#engine.setHost(ctx.model, this.piCompaction(ctx), this.pi.getActiveTools());
      this.#model = ctx.model;
    }
    return this.#engine;
  }

  /** Pi's settings may have changed, so the next sync hands them over again. */
  forgetHost(): void {
    this.#model = null;
  }

  piCompaction({ model }: ExtensionContext): wire.PiCompaction {
    const settings = this.pi.getSettings().compaction;
    const overrides = model && settings?.modelOverrides?.[`${model.provider}/${model.id}`];
    const { enabled, reserveTokens, keepRecentTokens } = { ...DEFAULT_COMPACTION_SETTINGS, ...settings, ...overrides };
    return { enabled, reserveTokens, keepRecentTokens };
  }

  /** Stores decisions in the session. They take effect by being read back, as they are after a resume. */
  store(ctx: ExtensionContext, record: wire.DecisionRecord | null | undefined): void {
    if (!record) return;
    this.pi.appendEntry(RECORD_TYPE, record);
    this.sync(ctx);
  }

  /** Has the engine make and store its decisions for the request that is about to be sent. */
  prepare(engine: ContextEngine, ctx: ExtensionContext): void {
    engine.prepare(Date.now(), this.altered, (record) => {
      this.pi.appendEntry(RECORD_TYPE, record);
      return this.mirror.advance(ctx).added;
    });
  }

  /** Brings the changes, the footer and the notices up to date. */
  refresh(ctx: ExtensionContext): void {
    const engine = this.sync(ctx);
    const frame = engine.render();
    if (this.#changesAreOld || frame.changes.length > 0) this.#version++;
    if (this.#changesAreOld) this.changes.clear();
    this.#changesAreOld = false;
    for (const change of frame.changes) this.changes.set(change.id, change);
    this.staleUsage = frame.staleUsage;
    for (const text of frame.notices) notice(ctx, text);
    for (const listener of this.listeners) listener(frame, engine, ctx);
    if (!ctx.hasUI) return;
    const footer = this.footerParts.flatMap((part) => part(engine, ctx) ?? []).join(" · ");
    if (footer !== this.#footer) ctx.ui.setStatus("pcn", footer);
    this.#footer = footer;
  }

  changeOf(slot: Slot | undefined): wire.Change | undefined {
    if (slot && slot.version !== this.#version) {
      slot.change = this.changes.get(slot.id);
      slot.version = this.#version;
    }
    return slot?.change;
  }

  /** Runs a hook's work. A fault is reported once and never fails the turn; the engine then starts over. */
  safely<T>(ctx: ExtensionContext, work: (engine: ContextEngine) => T): T | undefined {
    try {
      return work(this.sync(ctx));
    } catch (error) {
      const isFirst = this.fault === undefined;
      const cause = this.#noteFault(error);
      if (isFirst) notice(ctx, `${cause}. The conversation goes on, and nothing is lost. See /pcn doctor.`);
      return undefined;
    }
  }

  /** `safely`, outside any hook. The session may have ended since, and then every use of its ctx throws. */
  later(ctx: ExtensionContext, work: (engine: ContextEngine) => void): void {
    try {
      ctx.sessionManager.getLeafId();
    } catch {
      return;
    }
    this.safely(ctx, work);
  }

  /** An error may quote the text that it failed on. That part is left out, since the doctor's report gets shared. */
  #noteFault(error: unknown): string {
    this.mirror.forget();
    this.fault = causeOf(error).replace(/["`\p{Cc}].*/su, "…");
    return this.fault;
  }

  /** Gives the engine a compacted entry, whose text it does not keep. */
  fetcher({ sessionManager }: Pick<ExtensionContext, "sessionManager">): (id: string) => SessionEntry | undefined {
    return (id) => sessionManager.getEntry(id);
  }

  /** Stores what a command decided, then shows its answer. */
  reply(ctx: ExtensionContext, { text, level, record }: wire.Reply): void {
    this.store(ctx, record);
    this.refresh(ctx);
    if (text) answer(ctx, text, level);
  }

  /** Registers a slash command whose completions and answer come from the engine. */
  command(
    name: string,
    description: string,
    run: (
      engine: ContextEngine,
      args: string,
      ctx: ExtensionCommandContext,
    ) => wire.Reply | Promise<wire.Reply | undefined>,
  ): void {
    this.pi.registerCommand(name, {
      description,
      getArgumentCompletions: (typed) => {
        try {
          const items = this.#engine?.completions(name, typed) ?? [];
          return items.length ? items : null;
        } catch (error) {
          this.#noteFault(error);
          return null;
        }
      },
      handler: async (args, ctx) => {
        try {
          const engine = this.sync(ctx);
          noteInventory(this.pi, engine, ctx);
          const reply = await run(engine, args, ctx);
          if (reply) this.reply(ctx, reply);
        } catch (error) {
          this.mirror.forget();
          answer(ctx, `/${name} failed: ${causeOf(error)}`, "error");
        }
      },
    });
  }

  /** Frees the engine's memory now: the garbage collector cannot see how much it holds. */
  close(): void {
    this.mirror.forget();
    try {
      this.#engine?.reset();
    } catch (error) {
      this.#noteFault(error);
    }
  }
}
