// What the shelf saves with four popular packages, through real Pi and a scripted model. See docs/shelf.md.
// Usage: node bench/shelf.mjs FOLDER, where FOLDER has the packages in its node_modules.
import { join, resolve } from "node:path";
import { call, GPT, idle, UNCACHED } from "../__test__/support/model.mjs";
import { Pi } from "../__test__/support/pi.mjs";
import { project } from "../__test__/support/samples.mjs";
import { reads } from "../__test__/support/session.mjs";
import { IN_PLACE, LOADER, load, seedHistory } from "../__test__/support/shelf.mjs";

const PACKAGES = ["pi-subagents", "pi-web-access", "pi-mcp-adapter", "@aliou/pi-processes"];
const folderOf = (name) => join(resolve(process.argv[2]), "node_modules", name);
const toolsOf = ({ body }) => body.tools.map((tool) => tool.name ?? tool.function.name);

async function run({ packages = PACKAGES, model = GPT, history, steps = [], ...options }) {
  const settings = { packages: packages.map(folderOf) };
  const pi = await Pi.create({ models: [model], files: project(40), settings, alone: true, ...options });
  try {
    if (history) seedHistory(pi, { sessions: 30, tokens: 20_000, ...history });
    pi.model.caches = model !== UNCACHED;
    await pi.start();
    await pi.prompt("Review the code.", steps);
    return pi.model;
  } finally {
    await pi.dispose();
  }
}

const first = async (options) => (await run(options)).requests[0];
const [core, bare, unshelved] = [
  await first({ packages: [], bare: true }),
  await first({ bare: true }),
  await first({}),
];
const tools = toolsOf(bare);
console.log(`First request: Pi ${core.tokens}, with the packages ${bare.tokens}, and with ours ${unshelved.tokens}`);
const owned = {};
for (const name of PACKAGES) {
  owned[name] = toolsOf(await first({ packages: [name], bare: true })).filter((tool) => !toolsOf(core).includes(tool));
}
const loaderIn = ({ blocks }) => blocks.find(({ text }) => text.includes(`"name":"${LOADER}"`)).tokens;
const empty = await first({ history: { tools } });
const base = empty.tokens - loaderIn(empty);
const recall = unshelved.tokens - bare.tokens;
console.log(`Always sent: Pi ${core.tokens}, skills ${base - recall - core.tokens}, hint and recall ${recall}`);
const mainTools = { subagent: ["subagent"], web_search: ["web_search"], mcp: ["mcp"] };
for (const [name, used] of Object.entries({ ...owned, ...mainTools, nothing: [] })) {
  const request = await first({ history: { tools, used } });
  const [{ tokens }, loader] = [request, loaderIn(request)];
  const less = (than) => `${(100 * (1 - tokens / than.tokens)).toFixed(0)}%`;
  const parts = `${tokens - base - loader} for it, ${loader} for the loader`;
  console.log(
    `  ${name} in use: ${tokens} (${parts}), ${less(unshelved)} less than no shelf, ${less(bare)} less than bare Pi`,
  );
}

const use = call("process", { action: "list" });
const TASKS = {
  "5 steps": () => reads(4),
  "81 steps": () => [...reads(40), ...idle(40)],
  "82 steps, one needing a shelved tool": (loads) => [...reads(40), ...loads, use, ...idle(40)],
};
for (const [route, model] of Object.entries({ "Claude, in place": IN_PLACE, GPT, "No cache": UNCACHED })) {
  // Some packages load their own tools lazily where the model takes them in place.
  const whole = await first({ model });
  const history = { tools: toolsOf(whole), used: owned["pi-mcp-adapter"] };
  console.log(
    `${route}, first request: ${whole.tokens} without the shelf, ${(await first({ model, history })).tokens} with it`,
  );
  for (const [task, steps] of Object.entries(TASKS)) {
    const off = await run({ model, steps: steps([]) });
    const on = await run({ model, history, steps: steps([load("process")]) });
    console.log(`${route}, ${task}: $${off.dollars.toFixed(4)} without the shelf, $${on.dollars.toFixed(4)} with it`);
  }
}
