// Asks the recall tool about a saved session, as its model would: node bench/recall.mjs SESSION '{"ref":"r12"}'
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [file, query] = process.argv.slice(2);
if (!query) {
  console.error(`Usage: node bench/recall.mjs SESSION.jsonl '{"ref":"r12"}'`);
  process.exit(2);
}

// Pi works on a copy in a scratch home, so the session and the user's settings stay as they are.
const scratch = mkdtempSync(join(tmpdir(), "recall-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
Object.assign(process.env, { HOME: scratch, PI_CODING_AGENT_DIR: scratch, PI_OFFLINE: "1" });
const copy = join(scratch, "session.jsonl");
copyFileSync(file, copy);

const { createAgentSession, DefaultResourceLoader, SessionManager } = await import("@earendil-works/pi-coding-agent");
const folders = { cwd: scratch, agentDir: scratch };
const resourceLoader = new DefaultResourceLoader({
  ...folders,
  additionalExtensionPaths: [join(import.meta.dirname, "..")],
});
await resourceLoader.reload();
const { session } = await createAgentSession({ ...folders, resourceLoader, sessionManager: SessionManager.open(copy) });
await session.bindExtensions({ mode: "print" });
const recall = session.agent.state.tools.find(({ name }) => name === "context_recall");
try {
  const { content } = await recall.execute("recall", JSON.parse(query), new AbortController().signal);
  console.log(content.map((block) => block.text ?? `[${block.type}]`).join("\n"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
session.dispose();
