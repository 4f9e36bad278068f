// Keeps shelved tools out of requests. They stay active in Pi, so whether a tool is on is never ours to change.
import type { SystemMessage, Tool } from "@earendil-works/pi-ai";
import type { BuildSystemPromptOptions, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Slot } from "./align.ts";
import { noteInventory } from "./inventory.ts";
import type { Link } from "./link.ts";
import type { Message } from "./messages.ts";
import type { ShelfFrame } from "./wire.d.ts";

const LOADER = "context_load_tools";
const PARAMETERS = {
  type: "object",
  properties: { names: { type: "array", items: { type: "string" } } },
  required: ["names"],
} as const;

/** Takes a tool out of the system messages before `end`, and returns its definition at that point. */
function undeclare(messages: Message[], end: number, name: string): Tool | undefined {
  const isIt = (tool: { name: string }): boolean => tool.name === name;
  let definition: Tool | undefined;
  for (const [at, message] of messages.slice(0, end).entries()) {
    if (message.role !== "system") continue;
    const { toolsAdded = [], toolsRemoved = [] } = message;
    if (!toolsAdded.some(isIt) && !toolsRemoved.some(isIt)) continue;
    definition = toolsAdded.find(isIt);
    messages[at] = {
      ...message,
      toolsAdded: toolsAdded.filter((tool) => !isIt(tool)),
      toolsRemoved: toolsRemoved.filter((tool) => !isIt(tool)),
    };
  }
  return definition;
}

export class Shelf {
  readonly #link: Link;
  /** The last good state. It outlives a fault, so that requests stay as they were. */
  #frame: ShelfFrame | null = null;
  /** Pi shares this object among all extensions, so it shows what later ones do to the prompt too. */
  #options: BuildSystemPromptOptions | undefined;

  constructor(link: Link) {
    this.#link = link;
    const { pi } = link;
    link.listeners.push(({ shelf }) => {
      if (JSON.stringify(shelf) === JSON.stringify(this.#frame)) return;
      this.#frame = shelf;
      // Setting the active tools makes Pi ask `prepareLoadout` again.
      pi.setActiveTools(pi.getActiveTools().filter((name) => shelf || name !== LOADER));
    });
    this.#registerLoader();

    // An extension that rewrites the system prompt may run before ours, so the shelf is first chosen on input.
    pi.on("input", ({ text }, ctx) => {
      if (ctx.isIdle()) this.#review(ctx, text, []);
    });
    pi.on("before_agent_start", (event, ctx) => {
      this.#options = event.systemPromptOptions;
      const said = event.messageType === "custom" ? event.message.content : event.prompt;
      const prompt = typeof said === "string" ? said : said.map((part) => ("text" in part ? part.text : "")).join("\n");
      this.#review(ctx, prompt, event.systemPromptOptions.hiddenTools);
    });
    // A direct call works, but the model had to guess its arguments. From now on it has the definition.
    pi.on("tool_execution_start", ({ toolName, parentToolCallId }, ctx) => {
      if (!parentToolCallId && this.#hidden().includes(toolName)) this.#load(ctx, [toolName]);
    });
  }

  #hidden(): string[] {
    return this.#frame?.tools.flatMap(({ name, hidden }) => (hidden ? [name] : [])) ?? [];
  }

  #registerLoader(): void {
    this.#link.pi.registerTool({
      name: LOADER,
      label: "load tools",
      description: "Load shelved tools.",
      parameters: PARAMETERS,
      defaultActive: false,
      exposure: "model-only",
      prepareLoadout: ({ declared }) => {
        if (!this.#frame) return undefined;
        const listed = this.#frame.tools.filter(({ name }) => declared.some((tool) => tool.name === name));
        const description = this.#frame.head + listed.map(({ line }) => line).join("");
        return { descriptions: { [LOADER]: description }, hiddenDeclarations: this.#hidden() };
      },
      execute: async (_id, { names }: { names: string[] }, _signal, _onUpdate, ctx) => {
        const text = this.#load(ctx, names);
        if (text) return { content: [{ type: "text", text }], details: undefined };
        // Without the engine, the one way to keep every tool within reach is to hide none.
        const { pi, fault } = this.#link;
        pi.setActiveTools(pi.getActiveTools().filter((name) => name !== LOADER));
        throw new Error(`Loading failed: ${fault}. All tools are declared from here on.`);
      },
    });
  }

  #load(ctx: ExtensionContext, names: string[]): string | undefined {
    const link = this.#link;
    return link.safely(ctx, (engine) => {
      const reply = engine.loadTools(names, link.pi.getActiveTools());
      link.reply(ctx, { ...reply, text: "" });
      return reply.text;
    });
  }

  #review(ctx: ExtensionContext, prompt: string, hidden: string[]): void {
    const [link, { pi }] = [this.#link, this.#link];
    link.safely(ctx, (engine) => {
      noteInventory(pi, engine, ctx);
      const record = engine.reviewShelf({
        prompt,
        hidden,
        arguments: process.argv,
        defaultTools: pi.getSettings().defaultTools ?? [],
        canLoad: pi.getAllTools().some(({ name }) => name === LOADER),
      });
      if (!record) return;
      const wasEmpty = !this.#frame;
      link.store(ctx, record);
      link.refresh(ctx);
      if (wasEmpty && this.#frame) pi.setActiveTools([...pi.getActiveTools(), LOADER]);
    });
  }

  /** Has the engine omit the thinking that a newly loaded tool makes invalid in this request. */
  omitVoided(ctx: ExtensionContext, messages: Message[]): void {
    if (!this.#frame?.tools.some(({ isLate, before }) => isLate && !before)) return;
    const count = messages.filter(({ role }) => role === "system").length;
    const isForced = this.#options?.forceSystemPrompt !== undefined;
    this.#link.safely(ctx, (engine) => this.#link.store(ctx, engine.omitVoided({ count, isForced })));
  }

  /**
   * Moves the definition of each loaded tool to the point where it was loaded, as if Pi had activated it there.
   * Pi then gives each provider the form that it accepts. `slots` has the entry of each message, and is kept in step.
   */
  declareLate(sent: Message[], slots: (Slot | undefined)[]): [Message[], (Slot | undefined)[]] {
    const late = this.#frame?.tools.filter(({ isLate }) => isLate) ?? [];
    const [messages, found] = late.length ? [[...sent], [...slots]] : [sent, slots];
    for (const before of new Set(late.map((tool) => tool.before))) {
      const at = before ? found.findIndex((slot) => slot?.id === before) : messages.length;
      if (at < 0) continue;
      const toolsAdded = late.flatMap((tool) => (tool.before === before && undeclare(messages, at, tool.name)) || []);
      if (toolsAdded.length === 0) continue;
      const message: SystemMessage = { role: "system", content: "", toolsAdded, timestamp: 0 };
      messages.splice(at, 0, message);
      found.splice(at, 0, undefined);
    }
    return [messages, found];
  }
}
