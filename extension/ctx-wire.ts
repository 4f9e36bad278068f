// The plain objects of /ctx. The Rust types of the same names document each field.

export interface Toggles {
  save: boolean;
  think: boolean;
  keep: number;
}

export interface Difference {
  part: "tools" | "system" | "messages" | "settings";
  path: string;
  was: string;
  now: string;
}
