// An extension with bulky tools, and a history in which they went unused.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { CLAUDE, call } from "./model.mjs";
import { ROOT } from "./pi.mjs";

export const LOADER = "context_load_tools";
export const TOOLS = ["weather", "tickets", "deploy"];
/** A model that takes a tool in mid-conversation, and keeps its cache. */
export const IN_PLACE = {
  ...CLAUDE,
  compat: { supportsMidConvoSystemMessages: true, supportsMidConvoToolChanges: true },
};
export const load = (...names) => call(LOADER, { names });

/** The source of an extension with these tools, of about 1,000 tokens each. `more` is further code for it. */
export const toolbox = (names = TOOLS, more = "") => `export default (pi) => {
  for (const name of ${JSON.stringify(names)})
    pi.registerTool({
      name,
      label: name,
      description: (name === "deploy" ? "Usage: {what}. " : "Works with the " + name + " service. ") + ("The manual of " + name + " goes on. ").repeat(140),
      promptSnippet: "All about " + name,
      promptGuidelines: ["Mind the rule of " + name + "."],
      parameters: { type: "object", properties: { what: { type: "string" } }, required: ["what"] },
      execute: async (_id, { what }) => ({ content: [{ type: "text", text: name + " did " + what }] }),
    });
  ${more}
};`;

/** Those of `names` whose definition the request holds. */
export const defined = ({ raw }, names = TOOLS) => names.filter((name) => raw.includes(`The manual of ${name} `));

export const databaseOf = (pi) => join(pi.home, ".pi-ninja", "pcn.sqlite");

/** Writes past sessions that all offered `tools`, and called only those in `used`. */
export function seedHistory(pi, { tools = TOOLS, used = [], sessions = 10, steps = 30, tokens = 10_000 } = {}) {
  mkdirSync(join(pi.home, ".pi-ninja"), { recursive: true });
  const database = new DatabaseSync(databaseOf(pi));
  database.exec("BEGIN; PRAGMA application_id = 0x70636e31; PRAGMA user_version = 2");
  for (const file of ["schema.sql", "tools.sql"])
    database.exec(readFileSync(join(ROOT, "src/app/store", file), "utf8"));
  const add = (table, ...row) => database.prepare(`INSERT INTO ${table} VALUES (${row.map(() => "?")})`).run(...row);
  for (let n = 0; n < sessions; n++) {
    const [id, at] = [`past-${n}`, Date.now() - 3_600_000 * (n + 2)];
    add("sessions", id, pi.cwd, null, null, null);
    for (let step = 0; step < steps; step++) add("calls", `${id}-${step}`, at + step, "step", id, "m", 0, 0, tokens);
    for (const name of tools) add("tools", name, id, at, steps, ...(used.includes(name) ? [1, at] : [0, null]));
  }
  database.exec("COMMIT");
  database.close();
  return pi;
}
