// The demo's project: a small pricing library whose modules each round money the wrong way.

export const MODULES = ["shipping", "discount", "tax", "refund", "subscription", "invoice", "loyalty", "currency"];
const REGIONS = [
  "Alpine",
  "Baltic",
  "Coastal",
  "Delta",
  "Eastern",
  "Frontier",
  "Gulf",
  "Highland",
  "Island",
  "Jungle",
  "Lakeside",
  "Metro",
  "Northern",
  "Outback",
  "Prairie",
  "River",
];

const title = (word) => word[0].toUpperCase() + word.slice(1);
export const faultyLine = (name) => `  return Math.floor(${name}Amount * 100) / 100;`;
export const fixedLine = (name) => `  return roundToCents(${name}Amount);`;

function moduleSource(name) {
  const rule = (region, index) => `/** The ${name} on an order from the ${region} region. */
export function ${name}For${region}(order, options = {}) {
  if (!Array.isArray(order.lines)) {
    throw new TypeError("An order needs lines before its ${name} can be worked out");
  }
  let base = 0;
  for (const line of order.lines) {
    if (line.quantity <= 0 || line.exempt?.includes("${name}")) continue;
    base += line.price * line.quantity;
  }
  const rate = options.rate ?? ${(0.02 + index / 200).toFixed(3)};
  const capped = Math.min(base * rate, options.cap ?? ${50 + 10 * index});
  return settle${title(name)}(order.member ? capped * 0.9 : capped);
}
`;
  return `import { roundToCents } from "./money.js";

/** Turns a raw ${name} into an amount that can be charged. */
export function settle${title(name)}(${name}Amount) {
${faultyLine(name)}
}

${REGIONS.map(rule).join("\n")}`;
}

function testSource(name) {
  return `import assert from "node:assert/strict";
import { test } from "node:test";
import * as ${name} from "../src/${name}.js";

test("${name} rounds to the nearest cent", () => assert.equal(${name}.settle${title(name)}(1.239), 1.24));

for (const region of ${JSON.stringify(REGIONS)}) {
  test(\`${name} of an empty order in \${region}\`, () => assert.equal(${name}[\`${name}For\${region}\`]({ lines: [] }), 0));
}
`;
}

export function reference(name) {
  const entry = (region) => `## ${name}For${region}(order, options)

Returns the ${name} on an order from the ${region} region, rounded to the nearest cent. Lines that are exempt or
have no quantity are skipped. \`options.rate\` and \`options.cap\` replace the region's own, and members pay 10% less.
`;
  return `# ${title(name)}\n\n${REGIONS.map(entry).join("\n")}`;
}

/** Said once, deep inside a file, so that only a recall can bring it back. */
export const BURIED = "Finance signs off rounding changes under ticket FIN-2291.";

export const FILES = {
  "package.json": '{ "name": "pricing", "type": "module" }\n',
  "NOTES.txt": REGIONS.flatMap((region, index) => [
    ...MODULES.map(
      (name) => `The ${name} rate of the ${region} region was last reviewed in week ${index + 3} and left as it was.`,
    ),
    ...(index === 8 ? [BURIED] : []),
  ]).join("\n"),
  "src/money.js": "export const roundToCents = (amount) => Math.round(amount * 100) / 100;\n",
  ...Object.fromEntries(
    MODULES.flatMap((name) => [
      [`src/${name}.js`, moduleSource(name)],
      [`test/${name}.test.js`, testSource(name)],
    ]),
  ),
};
