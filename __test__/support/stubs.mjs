// Getting results stubbed in few steps, however the rules are tuned.
import { read } from "./model.mjs";

/** Under this config nothing is held for more than 8 steps. */
export const SHORT_HOLDS = "backgroundIndexing: {minRangeTurns: 1}\n";

let made = 0;
/** Small steps that each do something new, since reading a file again does not make other steps old. */
export const advance = (count) => Array.from({ length: count }, () => read(`missing-${made++}`));

/** Sweeps, and returns the next request. */
export async function sweep(pi) {
  await pi.command("/pcn sweep");
  return pi.prompt("And now?");
}

/** The same, once these steps have grown old under `SHORT_HOLDS`. */
export async function sweepOld(pi, ...steps) {
  await pi.prompt("Do the work.", ...steps, advance(8));
  return sweep(pi);
}

/** The places of the stubs among a request's results. */
export const stubbed = ({ results }) => results.flatMap((text, index) => (/^\[pcn r\d/.test(text) ? [index] : []));
