// /ctx think, and sweeps on models that bind thinking: Pi's real serializers against each provider's rules.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { bash, CLAUDE, idle, read } from "./support/model.mjs";
import { startPi, writeFiles } from "./support/pi.mjs";
import { lines, project } from "./support/samples.mjs";
import { startThinker, THINKERS } from "./support/thinker.mjs";

const parallel = { calls: [...read("tick").calls, ...read("tick", { limit: 1 }).calls] };
const sent = (pi) => pi.model.requests.map(({ thoughts }) => thoughts.join(" "));

describe("on each API", { concurrency: 3 }, () => {
  for (const name of Object.keys(THINKERS).filter((name) => name !== "kimi2")) {
    test(`on ${name}, /ctx think strips the oldest first and spares the open tool loop`, async (t) => {
      const pi = await startThinker(t, THINKERS[name]);
      await pi.prompt("One.", parallel, read("tick"));
      assert.match(await pi.command("/ctx think"), /^ctx think ON — keeping last 1\n.*tool loop stays/);
      await pi.prompt("Two.", read("tick"), async () => {
        await pi.command("/ctx think 0");
        return parallel;
      });
      await pi.prompt("Three.");
      assert.deepEqual(sent(pi), ["", "0", "0 1", "2", "2 3", "3 4", ""]);
      assert.deepEqual(pi.model.faults, []);
      assert.doesNotMatch(pi.model.last.raw, /weigh it up/);
      assert.match(pi.model.last.raw, /Reply 0\..*Reply 5\./);
    });
  }

  for (const name of ["anthropic", "bedrock", "responses", "codex"]) {
    test(`on ${name}, no signed thinking follows a removed result`, async (t) => {
      const pi = await startThinker(t, THINKERS[name], { files: project(4) });
      pi.model.allowsSweeps = true;
      const both = { calls: [...read("src/part1.ts").calls, ...read("src/part2.ts").calls] };
      await pi.prompt("Read.", idle(1), both, idle(9));
      assert.match(await pi.command("/pcn sweep"), /^Swept .* loses its thinking/);
      const { raw, thoughts } = await pi.prompt("Go on.", read("tick"));
      assert.doesNotMatch(raw, /the body of part1 7/);
      assert.deepEqual(
        thoughts.filter((n) => n > 1),
        [12],
      );
      // Once more, in the middle of a tool loop.
      await pi.prompt("Again.", read("src/part0.ts"), idle(9), () => {
        pi.next("tool_execution_start")
          .then(() => pi.command("/pcn sweep"))
          .then(() => writeFiles(pi.cwd, { swept: "" }));
        return bash("until [ -f swept ]; do sleep 0.05; done");
      });
      assert.doesNotMatch(pi.model.last.raw, /the body of part0 7/);
      // And while a reply is on its way.
      await pi.prompt("Last.", read("src/part3.ts"), idle(9), async () => {
        await pi.command("/pcn sweep");
        return parallel;
      });
      assert.doesNotMatch(pi.model.last.raw, /the body of part3 7/);
      assert.deepEqual(pi.model.faults, []);
    });
  }

  for (const model of [THINKERS.kimi2, { ...THINKERS.kimi2, compat: THINKERS.kimi3.compat }]) {
    test(`Kimi K2 keeps all its thinking${model.compat ? ", also where Pi could send it empty" : ""}`, async (t) => {
      const pi = await startThinker(t, model);
      assert.match(await pi.command("/ctx think 0"), /kimi-k2.6 requires its thinking back.*saves nothing/);
      await pi.prompt("One.", parallel);
      assert.deepEqual((await pi.prompt("Two.")).thoughts, [0, 1]);
      assert.deepEqual(pi.model.faults, []);
    });
  }

  test("DeepSeek keeps its thinking on a route where Pi sends no empty field", async (t) => {
    const pi = await startThinker(t, { ...THINKERS.deepseek, compat: undefined });
    await pi.command("/ctx think 0");
    await pi.prompt("One.", parallel);
    assert.deepEqual((await pi.prompt("Two.")).thoughts, [0, 1]);
    assert.deepEqual(pi.model.faults, []);
  });

  test("DeepSeek's thinking is stripped where Pi knows it by its address", async (t) => {
    const pi = await startThinker(t, { ...THINKERS.deepseek, compat: undefined }, { path: "/deepseek.com" });
    await pi.command("/ctx think 0");
    await pi.prompt("One.", parallel);
    assert.deepEqual((await pi.prompt("Two.")).thoughts, []);
    assert.deepEqual(pi.model.faults, []);
  });

  test("a Gemini thought that carries the signature stays", async (t) => {
    const pi = await startThinker(t, THINKERS.gemini);
    assert.match(await pi.command("/ctx think 0"), /every signature/);
    await pi.prompt("One.", read("tick"), { signsThought: true });
    assert.deepEqual((await pi.prompt("Two.")).thoughts, [1]);
    assert.deepEqual(pi.model.faults, []);
  });

  test("redacted thinking counts as thinking, and goes as a whole block", async (t) => {
    const pi = await startThinker(t, THINKERS.anthropic);
    await pi.command("/ctx think");
    await pi.prompt("One.", { redacted: true });
    assert.match((await pi.prompt("Two.")).raw, /redacted_thinking/);
    const { body } = await pi.prompt("Three.");
    assert.deepEqual(body.messages[1].content, [{ type: "text", text: "Reply 0." }]);
  });

  test("a message that steers a tool loop does not close it", async (t) => {
    const pi = await startThinker(t, THINKERS.anthropic);
    await pi.command("/ctx think 0");
    const { raw, thoughts } = await pi.prompt("One.", read("tick"), async () => {
      await pi.send({ type: "steer", message: "Look closer." });
      return read("tick");
    });
    assert.match(raw, /Look closer/);
    assert.deepEqual(thoughts, [0, 1]);
  });

  test("what was stripped stays out after a higher count, turning it off and a restart, and can be recalled", async (t) => {
    const pi = await startThinker(t, THINKERS.anthropic);
    await pi.prompt("One.", idle(4));
    await pi.command("/ctx think 2");
    assert.deepEqual((await pi.prompt("Two.")).thoughts, [3, 4]);
    await pi.command("/ctx think 3");
    assert.deepEqual((await pi.prompt("Three.")).thoughts, [3, 4, 5]);
    assert.match(await pi.command("/ctx think"), /^ctx think OFF/);
    assert.deepEqual((await pi.prompt("Four.")).thoughts, [3, 4, 5, 6]);
    await pi.restart();
    const last = await pi.prompt("Five.", { calls: [{ name: "context_recall", args: { ref: "t1" } }] });
    assert.deepEqual(last.thoughts, [3, 4, 5, 6, 7, 8]);
    assert.match(last.blocks.at(-1).text, /Thought 0/);
    assert.deepEqual(pi.model.faults, []);
  });

  test("the command names the cost, and the cache is rewritten once for each prompt", async (t) => {
    const pi = await startPi(t, { models: [CLAUDE] });
    const thinking = lines(100, (n) => `Consider point ${n}.`);
    const turn = () => [...idle(8).map((step) => ({ ...step, thinking })), { text: "Done.", thinking }];
    await pi.prompt(
      lines(1500, (n) => `Requirement ${n}.`),
      turn(),
    );
    const said = await pi.command("/ctx think 3");
    const [, rewritten] = /from 6 messages \(\$[\d.]+ a call\), and rewrites about ([\d.]+)k cached tokens \(\$/.exec(
      said,
    );
    assert.match(said, /Each later prompt rewrites .*\$0\.48 for each 100k tokens/);
    await pi.prompt("Two.", turn());
    await pi.prompt("Three.", turn());
    assert.deepEqual(pi.model.rewrites(), [9, 18]);
    const { tokens, cached } = pi.model.requests[9];
    assert.ok(Math.abs((rewritten * 1000) / (tokens - cached) - 1) < 0.25, `${rewritten}k for ${tokens - cached}`);
  });

  for (const model of [
    { id: "claude-sonnet-4-5", api: "anthropic-messages" },
    { id: "gpt-5.4", api: "openai-responses" },
  ]) {
    test(`the command says that stripping saves nothing on ${model.id}`, async (t) => {
      const pi = await startThinker(t, model);
      assert.match(await pi.command("/ctx think"), /already ignores .* saves no tokens/);
    });
  }
});
