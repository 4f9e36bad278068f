// What each recorded step demonstrably took from its context, and how a model would get it back.
import { readFileSync } from "node:fs";
import { stringsOf, textOf } from "./recording.mjs";

const NAME = /[A-Za-z_][\w-]*\.[a-z]{1,4}\b|\w[\w-]{5,}/g;
const CODE_LIKE = /[a-z][A-Z]|[A-Za-z0-9][_.][A-Za-z]|[A-Za-z]\d|\d[A-Za-z]|[a-z]-[a-z]+-[a-z]/;
const MIN_REPLACED_LINE = 12;
const MIN_COPIED_LINE = 40;
const NEARBY_LINES = 20;
/** Names of languages and libraries, which a model knows unseen. The core's replay has the same list. */
const COMMON = new Set(
  readFileSync(new URL("../../core/src/report/replay/common-names.txt", import.meta.url), "utf8").split("\n"),
);

function namesIn(text) {
  return (text.match(NAME) ?? []).filter((name) => name.length >= 6 && name.length <= 80 && CODE_LIKE.test(name));
}

const ownNames = (text) => namesIn(text).filter((name) => !COMMON.has(name));

const linesOf = (text, min) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line.length >= min);

function replacedLines({ args }) {
  return [args, ...(Array.isArray(args.edits) ? args.edits : [])].flatMap((edit) =>
    linesOf(stringsOf(edit?.oldText ?? edit?.old_string), MIN_REPLACED_LINE),
  );
}

/**
 * Sets `step.needs`: the lines its edits replace, and the long lines and project-specific names in
 * its calls and its prose, wherever an earlier tool result or written file holds them.
 */
export function markNeeds(steps) {
  const sources = [];
  for (const step of steps) {
    const said = [step.text, ...step.calls.map(({ args }) => stringsOf(args))].join("\n");
    const copied = linesOf(said, MIN_COPIED_LINE).filter((line) => ownNames(line).length);
    const facts = new Set([...step.calls.flatMap(replacedLines), ...copied, ...ownNames(said)]);
    step.needs = [...facts].flatMap((fact) => {
      const source = sources.findLast(({ text }) => text.includes(fact));
      return source ? [{ fact, source }] : [];
    });
    for (const call of step.calls) {
      const writes = ["write", "edit"].includes(call.name.toLowerCase());
      const text = writes ? stringsOf(call.args) : textOf(call.content);
      sources.push({
        name: writes ? "read" : call.name,
        args: writes ? { path: call.args.path ?? "" } : call.args,
        text,
      });
    }
  }
  return steps;
}

/** The calls that fetch missing facts again: first each whole source, then only the lines near each fact. */
export function refetchCalls(missing, attempt) {
  const calls = [];
  for (const { fact, source } of missing) {
    if (calls.some(({ text }) => text.includes(fact))) continue;
    if (attempt === 0) {
      calls.push(source);
      continue;
    }
    const lines = source.text.split("\n");
    const at = lines.findIndex((line) => line.includes(fact));
    const offset = Math.max(0, at - NEARBY_LINES);
    const text = lines.slice(offset, at + NEARBY_LINES).join("\n");
    calls.push({
      name: "read",
      args: { path: source.args.path ?? "output", offset: offset + 1, limit: 2 * NEARBY_LINES },
      text,
    });
  }
  return calls.map(({ name, args, text }) => ({ name, args, content: [{ type: "text", text }], isError: false }));
}
