// What the server sends. The Rust types of the same names document each field.

export type Slice = "System" | "Tools" | "History" | "Files" | "Summaries";
export type Mark = "sweep" | "compaction" | "miss";

export interface File {
  path: string;
  tokens: number;
  keptOut: number;
  operation: "Read" | "Write" | "Edit";
  status: "Active" | "Stale" | "Legacy";
}

export interface ContextMap {
  total: number;
  estimated: boolean;
  window: number;
  limit: number | null;
  keptOut: number;
  slices: { slice: Slice; tokens: number; percent: number }[];
  files: File[];
  heaviest: { label: string; slice: Slice; tokens: number }[];
  insights: { text: string; command: string }[];
}

export interface Bill {
  cost: number;
  bare: number;
  sent: number;
  bareSent: number;
  parts: { name: string; dollars: number }[];
}

export interface Point {
  sent: number;
  bare: number;
  marks?: Mark[];
}

export interface Removed {
  ref: string;
  label: string;
  tokens: number;
  rule: string | null;
  reason: string;
  preview: string | null;
  stub: string | null;
}

export interface Snapshot {
  id: string;
  at: number;
  project: string;
  model: string;
  sessions: { id: string; project: string }[];
  map: ContextMap;
  bill: Bill;
  steps: Point[];
  events: { at: number; kind: Mark | "prompt" | "step" | "recall"; text: string }[];
  removed: Removed[];
  removedCount: number;
}

export interface Total {
  project: string;
  sessions: number;
  steps: number;
  at: number;
  cost: number;
  bare: number;
}

export interface History {
  all: Total;
  projects: Total[];
  sessions: Total[];
  problem: string | null;
}

export interface Start {
  live: boolean;
  snapshot: Snapshot | null;
  history: History | null;
}

export type State = "connecting" | "live" | "disconnected" | "stopped" | "locked" | "report";
