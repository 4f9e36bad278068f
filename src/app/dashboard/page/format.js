// Numbers, times and paths as people read them.

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** @param {number} count */
export const abbreviate = (count) => COMPACT.format(count).replace("K", "k");

/** @param {number} count */
export const exact = (count) => count.toLocaleString("en");

/** With the digits that `smallest` needs, so that a column lines up. @type {(amount: number, smallest?: number) => string} */
export function dollars(amount, smallest = amount) {
  const digits = smallest && Math.abs(smallest) < 0.1 ? 3 : 2;
  return `${amount <= -0.0005 ? "−" : ""}$${Math.abs(amount).toFixed(digits)}`;
}

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${Math.round((100 * part) / (whole || 1))}%`;

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} at */
export const clock = (at) => CLOCK.format(at);

/** @param {number} at */
export const moment = (at) => `${DAY.format(at)}, ${clock(at)}`;

/** @param {string} path */
export const folderName = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;
