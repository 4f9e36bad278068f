// What is assumed of each chat model in Pi's catalogue, so that a change shows in review.
// To accept one: node --test --test-update-snapshots __test__/catalogue.test.mjs
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import { VERSION } from "@earendil-works/pi-coding-agent";

const require = createRequire(import.meta.url);
const { describeRoute } = require("../index.js");
const reviewed = require("../package.json").devDependencies["@earendil-works/pi-coding-agent"];
const models = getBuiltinProviders().flatMap((provider) => getBuiltinModels(provider));

test("every chat model in Pi's catalogue is classified as reviewed", {
  skip: VERSION !== reviewed && `the snapshot is of Pi ${reviewed}`,
}, (t) => {
  const section = ([line, group]) => {
    const providers = [...Map.groupBy(group, ({ provider }) => provider)];
    return [line, ...providers.map(([name, some]) => `  ${name}: ${some.map(({ id }) => id).join(" ")}`)].join("\n");
  };
  const sections = [...Map.groupBy(models, (model) => describeRoute(model))].map(section).sort();
  t.assert.fileSnapshot(`${sections.join("\n\n")}\n`, join(import.meta.dirname, "samples", "catalogue.txt"), {
    serializers: [String],
  });
});

test("a model's family follows its maker, whatever its id leaves out and whichever API carries it", () => {
  const lines = (provider, ids) => {
    const some = models.filter((model) => model.provider === provider && ids.test(model.id));
    assert.ok(some.length > 0, `${provider} has no ${ids}`);
    return some.map((model) => describeRoute(model));
  };
  for (const line of lines("kimi-coding", /^k\d/)) assert.match(line, /^Kimi/);
  for (const line of lines("vercel-ai-gateway", /^openai\/gpt-\d/)) assert.match(line, /^Gpt.*caches any prefix/);
  for (const line of lines("openrouter", /^~(anthropic|openai)\//)) assert.match(line, /newest.*binds thinking/);
});
