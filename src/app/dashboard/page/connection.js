// Follows the server's event stream. It uses fetch, because EventSource cannot tell a refusal from an outage.
/** @import { History, Off, Snapshot } from "../../../../extension/wire.d.ts" */
/** @import { State } from "./state.js" */
import { memory, tabMemory } from "./dom.js";

/**
 * @typedef {object} Handlers
 * @property {(state: State, off?: Off | null) => void} state
 * @property {(snapshot: Snapshot) => void} snapshot
 * @property {(history: History) => void} history
 */

const RETRY_MS = 1000;
const CONNECT_MS = 4000;
/** The server writes every two seconds, so a stream that is silent for this long is dead. */
const SILENCE_MS = 15_000;

export class Connection {
  #handlers;
  /** Empty for the session that the user works in, whichever that is. */
  #session = "";
  /** Each Pi has its own token, so keeping to one token keeps this tab from turning to another Pi on the same port. */
  #token;
  #hasConnected = false;
  #attempt = new AbortController();
  /** What the server said as it stopped. @type {{ off: Off | null } | undefined} */
  #farewell;

  /** @param {Handlers} handlers */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#token = new URLSearchParams(location.search).get("token") ?? tabMemory.get("token");
    // The token stays out of the address bar, and so out of screenshots.
    history.replaceState(null, "", location.pathname);
  }

  /** @param {string} session */
  turnTo(session) {
    this.#session = session;
    this.#attempt.abort("turned");
  }

  /** Asks for data about the session that is shown. @type {(path: string, query: Record<string, string>) => Promise<any>} */
  async get(path, query) {
    const response = await this.#fetch(path, this.#token ?? "", query).catch(() => undefined);
    if (!response) throw new Error("This needs Pi, which is not answering.");
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** @type {(path: string, token: string, query: Record<string, string>, signal?: AbortSignal) => Promise<Response>} */
  #fetch(path, token, query, signal) {
    return fetch(`${path}?${new URLSearchParams({ token, session: this.#session, ...query })}`, { signal });
  }

  async run() {
    for (;;) {
      this.#attempt = new AbortController();
      const state = await this.#follow().catch(() => /** @type {State} */ ("disconnected"));
      if (this.#attempt.signal.reason === "turned") continue;
      if (this.#farewell && state === "disconnected") this.#handlers.state("stopped", this.#farewell.off);
      else this.#handlers.state(state);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** Ends when the stream does, with the state that this leaves. @returns {Promise<State>} */
  async #follow() {
    // A tab that was opened by the bare address borrows the token of the last link that this browser followed.
    const token = this.#token ?? memory.get("token");
    if (!token) return "locked";
    const attempt = this.#attempt;
    let watchdog = setTimeout(() => attempt.abort(), CONNECT_MS);
    const response = await this.#fetch("/events", token, {}, attempt.signal);
    if (response.status === 401) {
      this.#farewell = undefined;
      return this.#hasConnected ? "replaced" : "locked";
    }
    if (!response.ok || !response.body) return "disconnected";
    for (const store of [memory, tabMemory]) store.set("token", token);
    [this.#token, this.#hasConnected, this.#farewell] = [token, true, undefined];
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = ""; ; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => attempt.abort(), SILENCE_MS);
      const { value, done } = await reader.read();
      if (done) return "disconnected";
      const events = (rest + value).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) this.#receive(event);
    }
  }

  /** @param {string} event */
  #receive(event) {
    const [, name, json = "null"] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
    const data = JSON.parse(json);
    if (name === "stopped") this.#farewell = { off: data };
    if (name === "ended") this.#handlers.state("ended", data);
    if (name === "snapshot" || name === "history") this.#handlers[name](data);
    if (name === "snapshot") this.#handlers.state("live");
  }
}
