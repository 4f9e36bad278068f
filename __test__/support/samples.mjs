// Made-up project files and tool output.

/** A TypeScript module of `count` functions, each about 10 lines. */
export function source(name, count = 30) {
  const one = (index) => `/** Applies ${name} rule ${index} to an order. */
export function ${name}Rule${index}(order: Order, options: Options): number {
  const lines = order.lines.filter((line) => line.quantity > ${index});
  let total = 0;
  for (const line of lines) {
    total += line.price * line.quantity * (options.rate ?? ${index + 1});
  }
  return Math.round(total) + ${index}; // the body of ${name} ${index}
}
`;
  return `import type { Options, Order } from "./order";\n\n${Array.from({ length: count }, (_, index) => one(index)).join("\n")}`;
}

/** `count` such modules, by path: `src/part0.ts` and on. */
export function project(count, functions) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`src/part${index}.ts`, source(`part${index}`, functions)]),
  );
}

export const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join("\n");

export const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
