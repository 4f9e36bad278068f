// Generated from the Rust types of the same names. To update: PCN_UPDATE=1 cargo test wire

export type About = {
/**
 * The name that was given with Pi's `/name`.
 */
name?: string,
/**
 * Pi's file for the session. None if it is not saved.
 */
file?: string, isFork: boolean,
/**
 * It has no user interface, like a subagent or `pi -p`.
 */
isHeadless: boolean, };

export type ActiveTool = { name: string, description: string,
/**
 * Its schema, as JSON.
 */
parameters: string, guidelines: Array<string>,
/**
 * As Pi names it: `builtin`, `npm:pi-web-access`, `cli`.
 */
source: string,
/**
 * The file of the extension that registered it.
 */
path: string,
/**
 * Its group, such as an MCP server.
 */
namespace: string | null,
/**
 * Other tools are called through it.
 */
reachesTools: boolean, };

/**
 * Money is in US dollars.
 */
export type Bill = { cost: number,
/**
 * Bare Pi's, estimated.
 */
bare: number,
/**
 * Prompt tokens of all calls.
 */
sent: number, bareSent: number,
/**
 * What each rule saved, then what we cost.
 */
parts: Array<BillItem>, };

export type BillItem = { name: string, dollars: number, };

/**
 * What the extension does to one message. With no field set but `id`, it leaves the message alone.
 */
export type Change = {
/**
 * The id of the message's entry.
 */
id: string,
/**
 * Replaces the content of a result or of another extension's message, or the output of a `!` command.
 */
text?: string,
/**
 * This many of the result's images stay beside `text`.
 */
keepImages?: number,
/**
 * A stopgap summary stands for the message, so a request leaves it out. A summariser still gets it.
 */
hidden?: boolean,
/**
 * That summary, which a request gets as a user message in this one's place.
 */
stopgap?: string,
/**
 * Goes after a result's content.
 */
log?: string,
/**
 * A folded step's own lines of its log, which are empty for its results. A summariser gets these even where the
 * request holds the step whole.
 */
lines?: string,
/**
 * Replaces the message with a user message.
 */
note?: string, drop?: boolean,
/**
 * Goes after a summary.
 */
append?: string, omitThinking?: boolean,
/**
 * Thinking blocks with a signature stay despite `omitThinking`: Gemini wants every signature back.
 */
keepSigned?: boolean,
/**
 * The Responses API refuses the item ids of a step whose reasoning is gone.
 */
dropItemIds?: boolean,
/**
 * A summariser must not be given this message.
 */
withheld?: boolean, };

/**
 * Our answer to a compaction that Pi is about to make.
 */
export type CompactionAdvice = { cancel: boolean,
/**
 * A compaction with a summary of ours, to use in place of asking a model.
 */
plan: CompactionPlan | null,
/**
 * The model to ask for Pi's summary, as `provider/id`. If it fails, Pi asks the session's own.
 */
model: string | null,
/**
 * A sweep to store first, so that the summary request fits.
 */
record: DecisionRecord | null, };

/**
 * How an attempt at a planned compaction ended.
 */
export type CompactionOutcome = { "kind": "written", summary: string, } | { "kind": "cancelled" } | { "kind": "failed", cause: string, };

/**
 * A compaction for the extension to carry out.
 */
export type CompactionPlan = {
/**
 * The id of the first entry that stays.
 */
firstKept: string, tokensBefore: number,
/**
 * With this, no model is asked.
 */
summary: string | null,
/**
 * The model to ask before the session's own, as `provider/id`.
 */
model: string | null, readFiles: Array<string>, modifiedFiles: Array<string>,
/**
 * Goes at the end of the summary, whoever writes it.
 */
postscript: string,
/**
 * A message to the model that follows the compaction.
 */
followUp: string | null, };

export type CompactionReason = "manual" | "instructed" | "threshold" | "overflow";

export type Completion = {
/**
 * Replaces all that was typed after the command.
 */
value: string, label: string, description: string, };

export type Contents = { original: string, stub: string, };

/**
 * Sizes are in the provider's tokens, and lists start with the heaviest.
 */
export type ContextMap = { total: number,
/**
 * The provider has not counted this context: there is no reply yet, or it has changed since the last one.
 */
estimated: boolean, window: number, limit: number | null, keptOut: number, thinking: number, slices: Array<Share>,
/**
 * The system prompt and the tools. They are known before the first request.
 */
sources: Array<Source>, files: Array<MappedFile>, heaviest: Array<HeavyItem>, insights: Array<Insight>, };

/**
 * The data of a `[jev removed]` entry. This is a stored format.
 */
export type CuratorNotice = { ref: string, label: string, size: string, reason: string, probability: number, };

/**
 * The data of one of our session entries: decisions that were committed together.
 */
export type DecisionRecord = { v: number };

/**
 * The first place where a request does not repeat the one before.
 */
export type Difference = { part: RequestPart,
/**
 * Into the provider's payload: `messages[4].content[0].text`.
 */
path: string, was: string, now: string, };

export type EstimateRow = { name: string, figures: [string, string, string, string, string],
/**
 * The share that is saved, for a bar.
 */
saved: number, };

export type EstimateTable = {
/**
 * The first row, with the names of the columns.
 */
head: EstimateRow, rows: Array<EstimateRow>, };

export type Event = { at: number, kind: EventKind, text: string, };

export type EventKind = "prompt" | "step" | "recall" | "sweep" | "compaction" | "miss";

export type Findings = { sessions: number, verdict: string, tables: Array<EstimateTable>, };

/**
 * What the extension needs in order to send the view.
 */
export type Frame = {
/**
 * Only those that differ from the last frame's.
 */
changes: Array<Change>,
/**
 * The last reply's usage describes a larger request than the next one.
 */
staleUsage: boolean,
/**
 * A compaction of ours may become due at the end of a step.
 */
mayCompact: boolean,
/**
 * The time to a reply's first token would tell whether the server has a cache.
 */
wantsTiming: boolean, shelf: ShelfFrame | null, notices: Array<string>, };

export type HeavyItem = { label: string, slice: Slice, tokens: number, };

/**
 * Lists start with the latest.
 */
export type History = { all: Total, projects: Array<Total>, sessions: Array<PastSession>,
/**
 * Why there is no history, if it cannot be read.
 */
problem: string | null, };

/**
 * How the page names a session.
 */
export type Identity = { id: string, project: string,
/**
 * Its name in Pi, or else the start of its first prompt.
 */
name: string | null, role: string | null, };

export type Insight = { text: string, command: string, };

export type Inventory = { systemPrompt: string,
/**
 * The active ones.
 */
tools: Array<ActiveTool>, };

/**
 * The decision model as Pi knows it.
 */
export type Judge = { host: string, contextWindow: number, hasKey: boolean, };

/**
 * The result of Pi's `classify`.
 */
export type JudgeOutcome = { stopReason: string, errorMessage: string, answers: import("@earendil-works/pi-ai").ClassifierResult["answers"], };

export type JudgeRequest = { batch: import("@earendil-works/pi-ai").ClassifierContext, timeoutMs: number, };

export type Level = "info" | "warning" | "error";

export type ListedItem = { ref: string, size: string, when: string, what: string, reason: string,
/**
 * One of our rules removed it, so `/removed restore` can bring it back.
 */
byRule: boolean, };

export type Listing = { summary: string, rows: Array<ListedItem>, };

export type MappedFile = { path: string, sight: Sight,
/**
 * Where the answer comes from, such as `lines 1-200, in r3`. It quotes nothing of the conversation.
 */
note: string,
/**
 * What all its copies and stubs take up in the view.
 */
tokens: number,
/**
 * A message that holds several files does not say where one ends, so they share its size equally.
 */
isShareGuessed: boolean, operation: "Read" | "Write" | "Edit", status: Status, };

/**
 * What the chart shows above a step.
 */
export type Mark = "sweep" | "compaction" | "miss";

/**
 * A moment at which a compaction could be made.
 */
export type Occasion = { "kind": "prompt", text: string, } | { "kind": "stepEnd",
/**
 * The step neither failed nor was aborted.
 */
completed: boolean,
/**
 * Another extension has drafted a compaction for this moment.
 */
isTaken: boolean,
/**
 * The model will be called again with the step's results.
 */
continues: boolean,
/**
 * The user has queued a message.
 */
hasQueue: boolean, };

/**
 * Why a session is not served.
 */
export type Off = { state: string,
/**
 * The command that changes the state, or the setting that causes it.
 */
remedy: string, };

/**
 * What is known as a prompt is about to be sent.
 */
export type Opening = { prompt: string,
/**
 * Pi's command line, and its setting of this name.
 */
arguments: Array<string>, defaultTools: Array<string>,
/**
 * The tools whose definitions Pi leaves out now, for us or for another extension.
 */
hidden: Array<string>,
/**
 * Pi has our loader. A list after `--tools` may leave it out.
 */
canLoad: boolean, };

export type PastSession = { id: string, name: string | null, role: string | null,
/**
 * Separated by commas.
 */
models: string | null, total: Total, };

/**
 * Pi's settings for its own compaction, with the selected model's overrides applied.
 */
export type PiCompaction = { enabled: boolean,
/**
 * Pi compacts when less than this is left of the window.
 */
reserveTokens: number, keepRecentTokens: number, };

export type Place = { cwd: string, home: string,
/**
 * Pi's own folder for settings.
 */
agentDir: string,
/**
 * The name of Pi's folder in a project: `.pi`.
 */
configDirName: string,
/**
 * `PCN_CONFIG_PATH`.
 */
configPath?: string,
/**
 * Whether `PI_CACHE_RETENTION` is `long`.
 */
longCacheRetention: boolean, sessionId: string, };

/**
 * One step in the chart.
 */
export type Point = { sent: number, bare: number, marks?: Array<Mark>, };

/**
 * The arguments of the model's call.
 */
export type Query = { ref?: string, pattern?: string, offset?: number, limit?: number, };

export type Recalled = { text: string,
/**
 * The entries whose images go with the text.
 */
imagesOf: Array<string>, };

/**
 * The end of a list of removed items, the latest first.
 */
export type RemovedRows = { summary: string, rows: Array<ListedItem>,
/**
 * How many earlier ones are left out.
 */
more: number, };

export type Reply = { text: string, level: Level,
/**
 * What the command decided. The extension stores it in Pi's session before it shows the text.
 */
record: DecisionRecord | null, };

export type RequestPart = "tools" | "system" | "messages" | "settings";

export type Selection = {
/**
 * Words that a row must all hold. If no row does, the originals are searched for this text.
 */
filter: string, bySize: boolean, };

export type Share = { slice: Slice, tokens: number, percent: number, };

/**
 * What the extension needs in order to keep the shelf out of requests.
 */
export type ShelfFrame = {
/**
 * The loader's description is this, then the line of each tool that is active.
 */
head: string, tools: Array<ShelfLine>, };

export type ShelfLine = { name: string, line: string, hidden: boolean,
/**
 * It was loaded after the first request, and is declared at that point so that what came before stays cached.
 */
isLate: boolean,
/**
 * The first reply since then. Until there is one, that point is the end of the request.
 */
before: string | null, };

/**
 * How much of a file the next request holds.
 */
export type Sight = "Whole" | "In part" | "Outline" | "Not at all";

export type Slice = "System" | "Tools" | "History" | "Files" | "Summaries";

export type Snapshot = { at: number, branch: string | null, model: string,
/**
 * All the sessions that the server shows, for the page's menu.
 */
sessions: Array<Identity>, map: ContextMap, bill: Bill, steps: Array<Point>, sweeps: number, compactions: number, events: Array<Event>,
/**
 * How many items are out of the view, in words.
 */
tally: string, removed: RemovedRows,
/**
 * A report has none, since it names other sessions.
 */
estimate: Findings | null, id: string, project: string,
/**
 * Its name in Pi, or else the start of its first prompt.
 */
name: string | null, role: string | null, };

export type Source = {
/**
 * The heaviest first.
 */
parts: Array<SourcePart>, name: string, slice: Slice, tokens: number,
/**
 * For 100 calls. None if the model has no prices.
 */
dollars: number | null,
/**
 * When it was last used, in words. Empty for text, whose use cannot be seen.
 */
used: string, };

/**
 * One row. Tokens are the provider's, estimated.
 */
export type SourcePart = { name: string, slice: Slice, tokens: number,
/**
 * For 100 calls. None if the model has no prices.
 */
dollars: number | null,
/**
 * When it was last used, in words. Empty for text, whose use cannot be seen.
 */
used: string, };

/**
 * The data that is embedded in the page. A page can be saved and passed on, so this is always `Detail::Shareable`:
 * the live page gets the rest from its event stream.
 */
export type Start = { live: boolean, snapshot: Snapshot | null, };

/**
 * When a file was last touched: in the newest 30% of the messages, the middle, or the oldest 30%.
 */
export type Status = "Active" | "Stale" | "Legacy";

/**
 * What only the extension can see of Pi.
 */
export type Surroundings = { piVersion: string,
/**
 * `Node 22.19.0`, `Bun 1.5.0`.
 */
runtime: string,
/**
 * None for a session that is not saved.
 */
sessionFile?: string,
/**
 * The other extensions and packages, by name.
 */
neighbours: Array<string>,
/**
 * The last error that the engine threw.
 */
fault?: string, };

/**
 * The data of a `pcn-sweep` entry, which the terminal draws and the model is never sent. This is a stored format.
 */
export type SweepLine = { summary: string, items: Array<string>, };

/**
 * How other extensions have left the system messages of a request.
 */
export type SystemMessages = { count: number,
/**
 * One has replaced the whole system prompt, so Pi will merge them all.
 */
isForced: boolean, };

export type Toggles = { save: boolean, think: boolean,
/**
 * How many finished replies keep their thinking.
 */
keep: number, };

/**
 * The sum over one session, one project, or all of them. Money is in US dollars.
 */
export type Total = { project: string, sessions: number, steps: number,
/**
 * The last call, in milliseconds since the epoch.
 */
at: number,
/**
 * Prompt tokens of all steps.
 */
sent: number, cost: number,
/**
 * What Pi would have cost without this package, estimated. It is 0 if no model had prices.
 */
bare: number, };
