// What the curator exchanges with the engine. The Rust types of the same names document each field.
import type { ClassifierContext, ClassifierResult } from "@earendil-works/pi-ai";

export interface Judge {
  host: string;
  contextWindow: number;
  hasKey: boolean;
}

export interface Request {
  batch: ClassifierContext;
  timeoutMs: number;
}

export type Outcome = Pick<ClassifierResult, "stopReason" | "errorMessage" | "answers">;

export interface Notice {
  ref: string;
  label: string;
  size: string;
  reason: string;
  probability: number;
}
