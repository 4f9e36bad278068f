// Follows the server's event stream. It uses fetch, because EventSource cannot tell a refusal from an outage.
/** @import { History, Snapshot } from "../../../../extension/wire.d.ts" */
import { memory } from "./dom.js";

/** @typedef {"connecting" | "live" | "disconnected" | "stopped" | "locked" | "report"} State */
/** @typedef {{ state(state: State): void, snapshot(snapshot: Snapshot): void, history(history: History): void }} Handlers */

const RETRY_MS = 1000;
const CONNECT_MS = 4000;
/** The server writes at least every five seconds. */
const SILENCE_MS = 15_000;

export class Connection {
  #handlers;
  #session = "";
  /** The token of the link that opened this tab, until the server has accepted it. */
  #offered;
  /** @type {string | null} */
  #accepted = null;
  #attempt = new AbortController();
  #stopped = false;

  /** @param {Handlers} handlers */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#offered = new URLSearchParams(location.search).get("token");
    // The token stays out of the address bar, and so out of screenshots.
    history.replaceState(null, "", location.pathname);
  }

  /** @param {string} session */
  turnTo(session) {
    this.#session = session;
    this.#attempt.abort("turned");
  }

  async run() {
    for (;;) {
      this.#attempt = new AbortController();
      const state = await this.#follow().catch(() => /** @type {State} */ ("disconnected"));
      if (this.#attempt.signal.reason === "turned") continue;
      this.#handlers.state(this.#stopped && state === "disconnected" ? "stopped" : state);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  /** Ends when the stream does, with the state that this leaves. @returns {Promise<State>} */
  async #follow() {
    // Another tab may have been given a newer token.
    const token = this.#offered ?? memory.get("token") ?? this.#accepted;
    if (!token) return "locked";
    const attempt = this.#attempt;
    let watchdog = setTimeout(() => attempt.abort(), CONNECT_MS);
    const query = new URLSearchParams({ token, session: this.#session });
    const response = await fetch(`/events?${query}`, { signal: attempt.signal });
    if (response.status === 401) {
      this.#offered = null;
      return "locked";
    }
    if (!response.ok || !response.body) return "disconnected";
    memory.set("token", token);
    [this.#offered, this.#accepted, this.#stopped] = [null, token, false];
    this.#handlers.state("live");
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
    const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
    if (name === "stopped") this.#stopped = true;
    if (name === "snapshot" || name === "history") this.#handlers[name](JSON.parse(data));
  }
}
