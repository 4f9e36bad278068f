// An extension that makes the engine fail.
import { join } from "node:path";
import { ROOT } from "./pi.mjs";

/** `/break NAME` makes that method of the engine throw, as it does when it panics, and `/break` mends it. */
export const BREAKER = `import { createRequire } from "node:module";
export default (pi) => {
  const { prototype } = createRequire(import.meta.url)(${JSON.stringify(join(ROOT, "index.js"))}).ContextEngine;
  let broken = "";
  for (const name of Object.getOwnPropertyNames(prototype)) {
    const method = prototype[name];
    if (name !== "constructor") prototype[name] = function (...args) {
      if (name === broken) throw new Error(name + " failed in \`marmalade\`");
      return method.apply(this, args);
    };
  }
  pi.registerCommand("break", { handler: async (name) => { broken = name; } });
  pi.registerCommand("methods", { handler: async (_, ctx) => ctx.ui.notify(Object.getOwnPropertyNames(prototype).join(" "), "info") });
};`;
