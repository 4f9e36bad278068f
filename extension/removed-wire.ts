// What /removed exchanges with the engine. The Rust types of the same names document each field.

export interface Selection {
  filter: string;
  bySize: boolean;
}

export interface Row {
  ref: string;
  size: string;
  when: string;
  what: string;
  reason: string;
}

export interface Listing {
  summary: string;
  rows: Row[];
}

export interface Contents {
  original: string;
  stub: string;
}
