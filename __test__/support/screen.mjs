// Pi's terminal interface, in a tmux server of its own.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { Pi } from "./pi.mjs";
import { until } from "./session.mjs";

/** A Pi on a screen, which is closed after the test. */
export async function openScreen(test, options) {
  const pi = await Pi.create(options);
  const socket = ["-S", join(pi.scratch, "tmux"), "-f", "/dev/null", "-u"];
  const tmux = (...args) => execFileSync("tmux", [...socket, ...args], { env: pi.env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "120", "-y", "50", "-c", pi.cwd, process.execPath, ...pi.args);
  test.after(async () => {
    screen.press("C-c", "C-d");
    await until(() => spawnSync("tmux", [...socket, "has-session"]).status !== 0).finally(() => {
      spawnSync("tmux", [...socket, "kill-server"]);
      return pi.dispose();
    });
  });
  const screen = {
    text: () => tmux("capture-pane", "-p"),
    press: (...keys) => tmux("send-keys", ...keys),
    shows: (pattern) =>
      until(
        () => pattern.test(screen.text()),
        () => `${pattern} in\n${screen.text()}`,
      ),
    async enter(line) {
      screen.press("-l", line);
      await until(() => screen.text().includes(line));
      screen.press("Enter");
    },
  };
  await screen.shows(/^pcn/m);
  return { pi, screen };
}
