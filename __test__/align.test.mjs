// Finding the session entry behind each message of a request.
import assert from "node:assert/strict";
import { test } from "node:test";
import { align, Slot } from "../extension/align.ts";

const text = (text) => [{ type: "text", text }];
const MESSAGES = {
  prompt: { role: "user", timestamp: 1, content: text("Go.") },
  reply: { role: "assistant", timestamp: 2, content: text("Reading."), stopReason: "toolUse" },
  first: { role: "toolResult", timestamp: 3, toolCallId: "0", content: text("one") },
  second: { role: "toolResult", timestamp: 3, toolCallId: "0", content: text("two") },
  aborted: { role: "assistant", timestamp: 4, content: [], stopReason: "aborted" },
};
const slots = () => Object.entries(MESSAGES).map(([id, message]) => new Slot(id, message));

/** Aligns a request that `edit` makes from copies of the messages. */
function aligned(edit, known = slots()) {
  const { found, altered } = align(known, edit(structuredClone(MESSAGES)));
  return [Array.from(found, (slot) => slot?.id ?? "-").join(" "), altered];
}

test("messages that share a time and a call id are told apart by their order", () => {
  assert.deepEqual(aligned(Object.values), ["prompt reply first second aborted", []]);
});

test("system messages and those that another extension adds are passed over", () => {
  const [system, added] = ["system", "user"].map((role) => ({ role, timestamp: 9, content: "Mind." }));
  const edit = ({ prompt, reply, first, second }) => [system, prompt, added, reply, first, system, second];
  assert.deepEqual(aligned(edit), ["- prompt - reply first - second", []]);
});

test("a dropped message is reported, unless Pi never sends it", () => {
  assert.deepEqual(
    aligned(({ prompt, first, second }) => [prompt, first, second]),
    ["prompt first second", ["reply"]],
  );
});

test("a changed message is found and reported, even at the same length", () => {
  const edit = (all) => Object.values({ ...all, first: { ...all.first, content: text("***") } });
  assert.deepEqual(aligned(edit), ["prompt reply first second aborted", ["first"]]);
});

test("a prompt that was only added to is not reported, and one that lost words is", () => {
  const withPrompt = (words) => (all) => Object.values({ ...all, prompt: { ...all.prompt, content: words } });
  assert.deepEqual(aligned(withPrompt("Go.\nBe brief."))[1], []);
  assert.deepEqual(aligned(withPrompt("Stop."))[1], ["prompt"]);
});

test("a message that was whole before is reported once its length changes", () => {
  const known = slots();
  aligned(Object.values, known);
  const edit = (all) => Object.values({ ...all, second: { ...all.second, content: text("[redacted]") } });
  assert.deepEqual(aligned(edit, known)[1], ["second"]);
});
