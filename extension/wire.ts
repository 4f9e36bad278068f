// The plain objects that cross to the engine and back. The Rust types of the same names document each field.

export interface Place {
  cwd: string;
  home: string;
  agentDir: string;
  configDirName: string;
  configPath?: string;
  sessionId: string;
}

export interface Model {
  api: string;
  provider: string;
  id: string;
  contextWindow?: number;
  cost?: object;
  cacheTtlMs?: number;
  fillsReasoning?: boolean;
}

export interface Host {
  model?: Model;
  compacts: boolean;
  reserveTokens: number;
  keepRecentTokens: number;
}

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost: number;
}

export interface SystemPart {
  name: string;
  isTool: boolean;
  text: string;
}

export interface Entry {
  kind:
    | "system"
    | "user"
    | "assistant"
    | "result"
    | "aside"
    | "branchSummary"
    | "compaction"
    | "edit"
    | "usage"
    | "record";
  id: string;
  at: number;
  text?: string;
  images?: number;
  label?: string;
  target?: string;
  failed?: boolean;
  thinking?: string;
  calls?: { id: string; name: string; arguments: unknown }[];
  model?: Model;
  usage?: Usage;
  parts?: SystemPart[];
  data?: unknown;
}

/** Stored as it is. Only the engine looks inside. */
export interface DecisionRecord {
  v: number;
}

export interface Change {
  id: string;
  text?: string;
  keepImages?: true;
  note?: string;
  drop?: true;
  append?: string;
  omitThinking?: true;
  dropItemIds?: true;
  withheld?: true;
}

export interface Frame {
  changes: Change[];
  staleUsage: boolean;
  mayCompact: boolean;
  notices: string[];
}

export type Fetch = (id: string) => Entry | undefined;

export interface Query {
  ref?: string;
  pattern?: string;
  offset?: number;
  limit?: number;
}

export interface Recalled {
  text: string;
  imagesOf: string | null;
}

export type Level = "info" | "warning" | "error";

export interface Reply {
  text: string;
  level: Level;
  record?: DecisionRecord | null;
}

export interface Completion {
  value: string;
  description: string;
}

export interface Surroundings {
  piVersion: string;
  runtime: string;
  sessionFile?: string;
  neighbours: string[];
  fault?: string;
}

export interface CompactionPlan {
  firstKept: string;
  tokensBefore: number;
  summary: string | null;
  readFiles: string[];
  modifiedFiles: string[];
  continuePrompt: string;
  promptStandsAlone: boolean;
}

export type CompactionReason = "manual" | "instructed" | "threshold" | "overflow";

export interface CompactionAdvice {
  cancel: boolean;
  plan: CompactionPlan | null;
  record: DecisionRecord | null;
}

export type Outcome = { kind: "done" | "cancelled" } | { kind: "failed"; cause: string };
