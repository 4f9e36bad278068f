// A decision model on loopback. It speaks Jev's System One protocol and enforces its limits.
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";

export const KEY = "jev-test-key";

/** The worst that a tokenizer can do: a token for each byte. */
const tokens = (value) => Buffer.byteLength(JSON.stringify(value));

function invalid({ model, state, questions }, window) {
  const all = Object.values(questions ?? {});
  if (!model || !state || all.length === 0) return "model, state and a question are required";
  for (const { type, instructions, criteria } of all) {
    const options = Object.keys(criteria ?? {});
    const isSound =
      type === "noul"
        ? options.join() === "true,false"
        : type === "choice" && options.length > 1 && options.length < 256;
    if (!instructions || !isSound) return "a question is malformed";
  }
  if (tokens(state) + Math.max(...all.map(tokens)) > window) return "max_tokens_exceeded";
  return tokens(state) + tokens(questions) > 64_000 ? "max_tokens_exceeded" : undefined;
}

export class Jev {
  /** `{ body, raw, status, closed }` for each request. */
  requests = [];
  /** How likely a unit is to be needed, given what the state says of it. */
  judge = () => 0.9;
  /** An HTTP status, "hang", "omit" (one answer is left out) or "garbage". */
  fault;
  /** An answer waits for this promise. */
  gate;
  window = 32_000;

  static async start(test) {
    const jev = new Jev();
    const server = createServer((request, response) => jev.#serve(request, response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    test.after(() => server.close().closeAllConnections());
    jev.host = `127.0.0.1:${server.address().port}`;
    jev.baseUrl = `http://${jev.host}/v1`;
    return jev;
  }

  /** Every unit that it was asked about. */
  get units() {
    return this.requests.flatMap(({ body }) => Object.values(body.state.units));
  }

  async #serve(incoming, response) {
    const raw = await readText(incoming);
    const request = { raw, body: JSON.parse(raw) };
    const { body } = request;
    this.requests.push(request);
    response.on("close", () => Object.assign(request, { closed: true }));
    const send = (status, value) => {
      request.status = status;
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    };
    if (incoming.url !== "/v1/systemone") return send(404, { detail: "Not found" });
    if (incoming.headers.authorization !== `Bearer ${KEY}`) return send(401, { detail: "Invalid key" });
    const problem = invalid(body, this.window);
    if (problem) return send(422, { detail: problem });
    if (typeof this.fault === "number") return send(this.fault, { detail: "Refused", input: body.state });
    if (this.fault === "hang") return;
    if (this.fault === "garbage") return response.end("<html>");
    await this.gate;
    const answers = Object.entries(body.questions).map(([id, question]) => [id, this.#answer(question, body.state)]);
    send(200, {
      model: "jev-1.13.0",
      answers: Object.fromEntries(answers.slice(this.fault === "omit" ? 1 : 0)),
      usage: { input_tokens: 1000, output_tokens: 20 },
    });
  }

  /** Like Jev, it sees a question and the state, and never the question's id. */
  #answer({ type, instructions, criteria }, { units }) {
    if (type === "noul") return { type, noul: this.judge(units[instructions.match(/units\.(\w+)/)[1]]) };
    const choice = Object.keys(criteria)[1];
    return { type, choice, confidence: 0.8, probabilities: { [choice]: 1 } };
  }
}
