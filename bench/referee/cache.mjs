// Prompt caches. Each takes a request's blocks and answers how many of the leading ones it had.
const MINUTE = 60_000;
const PREFIX_LIFETIME = 30 * MINUTE;
const BREAKPOINT_LIFETIME = 5 * MINUTE;
const LOOKBACK = 20;

/** Gives every distinct prefix a number: `ids[i]` stands for `blocks[0..=i]`. */
export class Prefixes {
  #ids = new Map();

  of(blocks) {
    let id = 0;
    return blocks.map(({ serial }) => {
      const key = `${id} ${serial}`;
      if (!this.#ids.has(key)) this.#ids.set(key, this.#ids.size + 1);
      id = this.#ids.get(key);
      return id;
    });
  }
}

/** A provider that bills every token of every request. */
export class NoCache {
  hit() {
    return 0;
  }
}

/** Any prefix of a recent request is a hit. */
export class PrefixCache {
  #prefixes = new Prefixes();
  #used = new Map();

  hit(blocks, now) {
    const ids = this.#prefixes.of(blocks);
    const length = ids.findLastIndex((id) => now - this.#used.get(id) < PREFIX_LIFETIME) + 1;
    for (const id of ids) this.#used.set(id, now);
    return length;
  }
}

/** Entries exist only where a request put a marker, and are found at most 20 blocks behind one. */
export class BreakpointCache {
  #prefixes = new Prefixes();
  #used = new Map();

  hit(blocks, now) {
    const ids = this.#prefixes.of(blocks);
    const markers = blocks.flatMap(({ marked }, index) => (marked ? [index] : []));
    const alive = (id) => now - this.#used.get(id) < BREAKPOINT_LIFETIME;
    const position = positions(blocks);
    const reachable = (index) =>
      markers.some((marker) => index <= marker && position[marker] - position[index] < LOOKBACK);
    const last = ids.findLastIndex((id, index) => alive(id) && reachable(index));
    // A marker inside the part that was read from cache renews an entry but cannot create one.
    const written = markers.map((index) => ids[index]).filter((id, n) => markers[n] > last || alive(id));
    for (const id of [...written, ids[last]]) this.#used.set(id, now);
    return last + 1;
  }
}

/** A run of parallel calls, or of their results, counts as one position. */
function positions(blocks) {
  let position = 0;
  return blocks.map(({ kind }, index) => {
    const continues = ["call", "result"].includes(kind) && blocks[index - 1]?.kind === kind;
    return continues ? position : ++position;
  });
}
