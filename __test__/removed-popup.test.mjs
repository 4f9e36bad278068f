// The /removed popup and the [jev removed] entry, on a real terminal.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Jev, KEY } from "./support/jev.mjs";
import { LOCAL, read, say } from "./support/model.mjs";
import { project } from "./support/samples.mjs";
import { openScreen } from "./support/screen.mjs";
import { prose, reads, STUB, until } from "./support/session.mjs";
import { advance, SHORT_HOLDS } from "./support/stubs.mjs";

async function prompt(pi, screen, answer, ...steps) {
  pi.model.replies.push(...steps.flat(), say(answer));
  await screen.enter("Go on.");
  await screen.shows(new RegExp(answer));
}

async function close(screen) {
  screen.press("Escape");
  await until(() => !screen.text().includes("ctrl+r restore"));
}

test("the popup filters, sorts, opens, restores and pins, and escape codes do nothing", async (t) => {
  const noisy = `\x1b[2J\x1b[H\x1b]0;owned\x07\x1b[31mfirst\x1b[0m\tline 漢字\r\n${prose(3000)}\nthe very end`;
  const { pi, screen } = await openScreen(t, {
    files: { ...project(3, 8), "noisy.txt": noisy },
    models: [LOCAL],
    config: SHORT_HOLDS,
  });
  await prompt(pi, screen, "All read", reads(3), read("noisy.txt"), advance(8));
  await screen.enter("/pcn sweep");
  await screen.shows(/Swept|Nothing to sweep/);
  await screen.enter("/removed");
  await screen.shows(/context 4 items.*→ r1 +\d+ +\w+ \w+ +read src\/part0.ts/s);

  screen.press("Tab");
  await screen.shows(/→ r4 .*noisy.txt.*\n.* r\d /);
  screen.press("Enter");
  await screen.shows(/\[Original\].*│ first +line 漢字 +│/s);
  screen.press("End");
  await screen.shows(/│ the very end/);
  screen.press("Tab");
  await screen.shows(/\[Sent instead\].*\[pcn r4: read result/s);
  screen.press("C-r");
  await screen.shows(/context 3 items.*Restored r4/s);

  screen.press("C-u");
  await screen.shows(/context 4 items.*Undid the latest restore/s);
  screen.press("Home", "C-r");
  await screen.shows(/context 3 items.*Restored r4/s);

  screen.press("-l", "part1");
  await screen.shows(/1 of 3 items.*→ r2 /s);
  screen.press("C-p");
  await screen.shows(/Nothing matches.*Pinned r2/s);
  await close(screen);
  await prompt(pi, screen, "Carried on");
  const { results } = pi.model.last;
  assert.deepEqual([results.slice(0, 3).map((text) => STUB.test(text)), results[3]], [[true, false, true], noisy]);
});

test("the popup scrolls through thousands of rows, and says what cannot be restored", async (t) => {
  const timestamp = new Date().toISOString();
  const prompts = Array.from({ length: 5001 }, (_, n) => ({
    type: "message",
    message: { role: "user", content: `Prompt number ${n + 1}.`, timestamp: Date.now() + n },
  }));
  const entries = [...prompts, { type: "compaction", summary: "Earlier.", firstKeptEntryId: "e5000", tokensBefore: 1 }];
  const chained = entries.map((entry, n) => ({ ...entry, id: `e${n}`, parentId: n ? `e${n - 1}` : null, timestamp }));
  const session = [{ type: "session", version: 3, id: "long", timestamp, cwd: "." }, ...chained];
  const files = { "long.jsonl": session.map((entry) => `${JSON.stringify(entry)}\n`).join("") };
  const { screen } = await openScreen(t, { files, args: ["--session", "long.jsonl"] });
  await screen.enter("/removed");
  await screen.shows(/5000 compacted items.*→ u1 /s);
  screen.press("End", "Up");
  await screen.shows(/→ u4999 .*4999\/5000/s);
  screen.press("Enter");
  await screen.shows(/│ Prompt number 4999\./);
  screen.press("C-r");
  await screen.shows(/u4999 cannot be put back/);
  screen.press("Escape");
  await screen.shows(/→ u4999 /);
  screen.press("Home", "NPage", "NPage", "PPage", "Down");
  await screen.shows(/→ u[34]\d .*prompt: Prompt number/);
  await close(screen);
});

test("a [jev removed] entry is collapsed, and expands to its reason", async (t) => {
  const jev = await Jev.start(t);
  jev.judge = () => 0.1;
  const { pi, screen } = await openScreen(t, {
    files: project(1, 8),
    providers: { typesafe: { baseUrl: jev.baseUrl, apiKey: KEY } },
    config: "curator: {minTokens: 0}\n",
  });
  await screen.enter("/pcn enable curator");
  await screen.shows(new RegExp(jev.host));
  await prompt(pi, screen, "All read", reads(1), advance(5));
  await until(() => jev.requests[0]?.closed);
  while (!screen.text().includes("1 unit judged")) {
    await screen.enter("/pcn doctor");
    await screen.shows(/units? judged/);
  }
  await screen.enter("/pcn sweep");
  await screen.shows(/\[jev removed\] r1 read src\/part0.ts \(ctrl\+o for the reason\)/);
  assert.doesNotMatch(screen.text(), /out of date/);
  screen.press("C-o");
  await screen.shows(/judged to be out of date \(10% likely to be needed\).*\/removed restore r1/s);
});
