// Plays one episode through real Pi, with the extensions under test, against the stand-in provider.
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { evaluateCacheWarming } from "@earendil-works/pi-ai";
import {
  createAgentSession,
  DefaultResourceLoader,
  ModelRuntime,
  SessionManager,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { hiddenPhrases } from "./checks.mjs";
import { ReplayModel, sizeOf } from "./model.mjs";
import { textOf } from "./recording.mjs";

/** Stands in for the instruction files and tool descriptions that a recording does not hold: about 3,000 tokens. */
const PROJECT_NOTES = "Follow the conventions of the project that you work in. ".repeat(270);
const WARM_EVERY = 270_000;
const WARM_FOR = { idle: 1_800_000, streaming: 3_600_000 };

export async function replay({ steps, profile, extensions, contextWindow, compacts, cwd, agentDir }) {
  mkdirSync(cwd, { recursive: true });
  const model = new ReplayModel(profile, steps, compacts);
  const server = await serve(model);
  const clock = recordedClock(steps[0].at);
  const settingsManager = SettingsManager.inMemory({
    compaction: { enabled: compacts },
    retry: { enabled: false },
    cacheWarming: "off",
  });
  const resourceLoader = new DefaultResourceLoader({
    cwd,
    agentDir,
    settingsManager,
    additionalExtensionPaths: extensions,
    appendSystemPrompt: [PROJECT_NOTES],
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
    noContextFiles: true,
  });
  await resourceLoader.reload();
  const loaded = resourceLoader.getExtensions();
  if (loaded.errors.length) throw new Error(loaded.errors.map(({ path, error }) => `${path}: ${error}`).join("\n"));
  const hookMs = timeHandlers(loaded.extensions, model);

  const modelRuntime = await ModelRuntime.create({ authPath: join(agentDir, "auth.json"), modelsPath: null });
  modelRuntime.registerProvider("replay", provider(profile, server.address().port, contextWindow));

  /** Lets the recorded time pass until the next step, refreshing the cache meanwhile as Pi would. */
  function wait(phase) {
    const tokens = sizeOf(model.last);
    const warms = profile.model.promptCache && evaluateCacheWarming(session.model, tokens, phase).action === "warm";
    const until = Math.min(model.step.at, Date.now() + WARM_FOR[phase]);
    while (warms && Date.now() + WARM_EVERY < until) {
      clock.set(Date.now() + WARM_EVERY);
      model.warm();
      const cacheRead = (tokens * profile.model.cost.cacheRead) / 1e6;
      const cost = { input: 0, output: 0, cacheRead, cacheWrite: 0, total: cacheRead };
      const usage = { input: 0, output: 0, cacheRead: tokens, cacheWrite: 0, totalTokens: tokens, cost };
      session.sessionManager.appendUsage("cache_warm", "replay", profile.model.id, usage);
    }
    clock.set(model.step.at);
  }

  const tools = [...new Set(["read", ...steps.flatMap(({ calls }) => calls.map(({ name }) => name))])].map((name) => ({
    name,
    label: name,
    description: name,
    parameters: { type: "object", properties: {} },
    async execute(id) {
      const interrupted = model.betweenSteps && Boolean(model.step.prompt);
      if (model.betweenSteps && !interrupted) wait("streaming");
      const { content, isError } = model.calls.get(id);
      return { content: structuredClone(content), isError, details: undefined, terminate: interrupted };
    },
  }));
  const { session } = await createAgentSession({
    cwd,
    agentDir,
    modelRuntime,
    resourceLoader,
    settingsManager,
    customTools: tools,
    noTools: "builtin",
    model: modelRuntime.getModel("replay", profile.model.id),
    thinkingLevel: "medium",
    sessionManager: SessionManager.create(cwd, join(cwd, "sessions")),
  });
  model.hasCompacted = () => session.sessionManager.getEntries().some(({ type }) => type === "compaction");
  model.preamble = session.systemPrompt.split("\n")[0];
  await session.bindExtensions({
    mode: "print",
    onError: ({ event, error }) => model.fault(`${event} threw: ${error}`),
  });

  while (model.step) {
    const before = model.next;
    wait("idle");
    await session.prompt(model.step.prompt || "Continue.", { expandPromptTemplates: false });
    if (model.next === before)
      throw new Error(`stuck at step ${before}: ${Object.keys(model.faults)} ${session.messages.at(-1).errorMessage}`);
  }
  await checkRecall(session, model);
  const view = model.last.map(({ kind, text }) => `──── ${kind}\n${text}`).join("\n");
  const result = { ...model.tally, faults: model.faults, hookMs: hookMs.filter(Number.isFinite) };
  await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
  session.dispose();
  clock.restore();
  server.close().closeAllConnections();
  return { result, view, sessionFile: session.sessionManager.getSessionFile() };
}

/** Where the extension offers `context_recall`, it must find what the extension hid. */
async function checkRecall(session, model) {
  const recall = session.agent.state.tools.find(({ name }) => name === "context_recall");
  for (const pattern of recall ? hiddenPhrases(model.last, model.calls) : []) {
    const { content } = await recall.execute("recall", { pattern }, new AbortController().signal);
    if (!textOf(content).includes(pattern)) model.fault("context_recall did not find hidden text");
  }
}

async function serve(model) {
  const server = createServer(async (request, response) => {
    const events = model.respond(await json(request));
    response.writeHead(events ? 200 : 400, { "content-type": "text/event-stream" }).end(events);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return server;
}

function provider({ wire, model }, port, contextWindow) {
  return {
    api: wire.api,
    baseUrl: `http://127.0.0.1:${port}`,
    apiKey: "unused",
    models: [{ ...model, name: model.id, reasoning: true, input: ["text", "image"], contextWindow, maxTokens: 32_000 }],
  };
}

/** `Date` follows the recording, so pauses expire the cache as they really did. */
function recordedClock(start) {
  const RealDate = Date;
  let now = start;
  globalThis.Date = class extends RealDate {
    static now = () => now++;
    constructor(...args) {
      super(...(args.length ? args : [now++]));
    }
  };
  return { set: (at) => (now = Math.max(now, at)), restore: () => (globalThis.Date = RealDate) };
}

/** Milliseconds spent in the extensions' handlers, all events added up, for each model call. */
function timeHandlers(extensions, model) {
  const spent = [];
  for (const { handlers } of extensions) {
    for (const [event, list] of handlers) {
      if (event === "session_start" || event === "session_shutdown") continue;
      handlers.set(
        event,
        list.map((handler) => async (...args) => {
          const start = performance.now();
          try {
            const result = handler(...args);
            return result instanceof Promise ? await result : result;
          } finally {
            spent[model.requests] = (spent[model.requests] ?? 0) + performance.now() - start;
          }
        }),
      );
    }
  }
  return spent;
}
