// /ctx diff: each cause of a cache miss, made to happen in real Pi.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { firstDifference } from "../extension/ctx-diff.ts";
import { CLAUDE, GPT, idle, read } from "./support/model.mjs";
import { startPi } from "./support/pi.mjs";
import { lines, PIXEL, project } from "./support/samples.mjs";
import { startThinker, THINKERS } from "./support/thinker.mjs";

const LONG = lines(1200, (n) => `Requirement ${n}.`);

/** An extension whose handler acts once `/test-arm` has been run. */
const armed = (event, body) => `export default (pi) => {
  let armed = false;
  pi.registerCommand("test-arm", { handler: () => { armed = true; } });
  pi.on("${event}", (event) => { if (armed) { ${body} } });
}`;

test("/ctx diff reports no miss where there was none, then an expiry with its cost, also after a restart", async (t) => {
  const pi = await startPi(t, { models: [{ ...CLAUDE, promptCache: { short: 300 } }] });
  assert.match(await pi.command("/ctx diff"), /^No cache misses yet/);
  const { tokens } = await pi.prompt(LONG, idle(2));
  assert.equal(await pi.command("/ctx diff"), "No cache misses in 3 model calls.");
  await pi.command("/test-wait 600");
  // The provider's clock moves too.
  const now = Date.now;
  t.mock.method(Date, "now", () => now() + 600_000);
  const { cached } = await pi.prompt("Back.");
  await pi.restart();
  const said = await pi.command("/ctx diff");
  assert.match(said, /missed in 1 of 4 model calls.*\nStep s4, .*\n {2}The cache expired: it went unused for 10 min/);
  assert.ok(said.includes(`$${(((tokens - cached) * 4.8) / 1e6).toFixed(3)} extra`), said);
  assert.ok(!existsSync(join(pi.cwd, "ctx")));
});

describe("/ctx diff", { concurrency: 3 }, () => {
  test("tells a sweep, /ctx think, a model switch and a compaction apart", async (t) => {
    const settings = { compaction: { keepRecentTokens: 4000 } };
    const pi = await startPi(t, { models: [{ ...GPT, cost: CLAUDE.cost }, CLAUDE], files: project(1), settings });
    await pi.prompt("Read.", read("src/part0.ts"), { text: "Read.", thinking: "Hm." });
    await pi.prompt(LONG, idle(9));
    for (const command of ["/pcn sweep", "/ctx think 0"]) {
      await pi.command(command);
      await pi.prompt("Next.");
    }
    await pi.send({ type: "set_model", provider: "mock", modelId: CLAUDE.id });
    await pi.prompt(LONG);
    await pi.send({ type: "compact" });
    await pi.prompt("Last.");
    assert.deepEqual((await pi.command("/ctx diff")).match(/^ {2}.*/gm), [
      "  Your command changed the view: a sweep, a restore or /pcn disable.",
      "  /ctx think stripped thinking.",
      `  The model changed from mock/${GPT.id} to mock/${CLAUDE.id}.`,
      "  A compaction replaced the history with a summary.",
    ]);
  });

  const edit = `event.messages.find(({ role }) => role === "user").content[0].text = "Begin \\x1b[31mnow.";`;
  const cases = {
    "a changed section of the system prompt": [
      { before: armed("before_agent_start", `event.systemPromptOptions.sections.clock = "It is noon.";`) },
      /The system prompt changed \(clock\)\.\n {2}First difference: (system|messages)\[0\]/,
    ],
    "a changed tool list": [
      { before: armed("input", `pi.setActiveTools(pi.getActiveTools().filter((name) => name !== "edit"));`) },
      /The tool list changed \(edit\)\..*\n {2}First difference: tools\[2\]/,
    ],
    "a message changed by an extension before ours": [
      { before: armed("context", edit) },
      /Another extension changed .*\n.*messages\[\d\]\.content.*\n +was: "Start\."\n +now: "Begin \\u001b\[31mnow\."/,
    ],
    "a message changed by an extension after ours": [
      { after: armed("context_with_system", edit) },
      /Something else changed a message.*\n.*messages\[\d\]\.content.*\n +was: "Start\."\n +now: "Begin/,
    ],
    "a payload replaced out of our sight": [
      {
        after: armed(
          "before_provider_request",
          `return JSON.parse(JSON.stringify(event.payload).replace("Start.", "Go."));`,
        ),
      },
      /The request repeated the one .* replaced the payload\.$/,
    ],
  };
  for (const [name, [neighbours, expected]] of Object.entries(cases)) {
    for (const model of neighbours.before ? [CLAUDE, GPT] : [CLAUDE]) {
      test(`explains ${name} on ${model.id}, several calls later`, async (t) => {
        const pi = await startPi(t, { models: [model], ...neighbours });
        await pi.prompt("Start.");
        await pi.prompt(LONG, { status: 529 }, idle(1));
        await pi.command("/test-arm");
        await pi.prompt("Next.", idle(3));
        await pi.prompt("And on.");
        assert.match(await pi.command("/ctx diff"), expected);
      });
    }
  }

  for (const name of ["anthropic", "bedrock", "responses", "codex", "gemini"]) {
    test(`on ${name}, a request that only grows shows no difference, and an edit is found`, async (t) => {
      const pi = await startThinker(t, THINKERS[name], { files: { "dot.png": PIXEL } });
      await pi.prompt("One.", read("dot.png"), idle(1));
      await pi.prompt("Two.");
      const bodies = pi.model.requests.map(({ body }) => body);
      assert.deepEqual(
        bodies.slice(1).map((body, index) => firstDifference(bodies[index], body)),
        [null, null, null],
      );
      const { part, was, now } = firstDifference(
        bodies[2],
        JSON.parse(pi.model.last.raw.replace("Reply 1.", "Reply X.")),
      );
      assert.deepEqual([part, was, now], ["messages", '"Reply 1."', '"Reply X."']);
      assert.equal(firstDifference(bodies[2], { ...bodies[3], tool_choice: "none" }).part, "settings");
    });
  }
});
