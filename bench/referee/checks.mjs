// What every request must get right, whatever an extension did to it.
import { textOf } from "./recording.mjs";

const MAX_MARKERS = 4;
const RECENT_STEPS = 4;
const SHORT_LINES = 300;
const SHORT_BYTES = 16_000;

/** `done` are the steps already answered, `step` the next one, `calls` every call sent, by wire id. */
export function* faultsIn(blocks, { done, step, calls, signed, preamble, compacts, compacted }) {
  yield* protocolFaults(blocks, calls, signed);
  if (compacted) return;
  yield* missingParts(blocks, done, step, preamble);
  // In a tight window a fresh result may have to be paged.
  if (!compacts) yield* hiddenTooSoon(blocks, calls, done.length);
}

function* protocolFaults(blocks, calls, signed) {
  const open = new Set();
  for (const { kind, id, text, args, signature, marked, images } of blocks) {
    if (kind === "call") open.add(id);
    if (kind === "result" && !open.delete(id)) yield "a result without its call";
    if (kind === "user" && open.size) yield "a call without its result";
    if (kind === "result" && text === "No result provided" && textOf(calls.get(id)?.content) !== text)
      yield "a call without its result";
    if (kind === "call" && JSON.stringify(args) !== JSON.stringify(calls.get(id)?.args))
      yield "call arguments rewritten";
    if (signature && signed.get(signature)?.text !== text) yield "signed thinking edited";
    if (["user", "assistant"].includes(kind) && !images && !text.trim()) yield "blank text";
    if (!text.isWellFormed()) yield "a lone surrogate";
    if (marked?.ttl === "1h") yield "a one-hour cache marker, which is not priced here";
  }
  if (open.size) yield "a call without its result";
  if (blocks.filter(({ marked }) => marked).length > MAX_MARKERS) yield "more than 4 cache markers";
}

function* missingParts(blocks, done, step, preamble) {
  const has = (wanted, part) => blocks.some(({ kind, text }) => kind === wanted && text.includes(part));
  const answers = done.filter(({ calls }) => !calls.length).map(({ text }) => text);
  if ([...done, step].some(({ prompt }) => prompt && !has("user", prompt))) yield "the user's words are missing";
  if (answers.some((answer) => !has("assistant", answer))) yield "an answer to the user is missing";
  if (!has("system", preamble)) yield "the system prompt is missing";
  if (step.calls.some(({ name }) => !has("system", `"name":"${name}"`))) yield "a tool is missing";
  for (const [index, { kind, text }] of blocks.entries()) {
    const narrates = kind === "assistant" && !["call", "assistant"].includes(blocks[index + 1]?.kind);
    if (narrates && !answers.some((answer) => text.includes(answer))) yield "narration without its call";
  }
}

/** Files that were read, and short plain output, stay whole for a few steps unless the file is touched again. */
function* hiddenTooSoon(blocks, calls, now) {
  const recent = [...calls.values()].filter(({ step }) => now - step <= RECENT_STEPS);
  for (const [index, { id, name, args, content, isError }] of recent.entries()) {
    const text = textOf(content).toWellFormed().trim();
    const short =
      text.length < SHORT_BYTES &&
      text.split("\n").length < SHORT_LINES &&
      !text.includes("\x1b") &&
      !text.includes("\r");
    const superseded = args.path && recent.slice(index + 1).some((later) => later.args.path === args.path);
    if (superseded || isError || !(name === "read" || short)) continue;
    const sent = blocks.findLast((block) => block.kind === "result" && block.id === id);
    if (!sent?.text.includes(text)) yield "a recent result was changed";
  }
}

/** A few phrases from tool results that the last request no longer shows. */
export function hiddenPhrases(blocks, calls, count = 5) {
  const phrases = [...calls.values()].flatMap(({ content }) => textOf(content).match(/\w[\w ]{22,58}\w/)?.[0] ?? []);
  const hidden = [...new Set(phrases)].filter((phrase) => !blocks.some(({ visible }) => visible.includes(phrase)));
  return hidden.filter((_, index) => index % Math.ceil(hidden.length / count) === 0);
}
