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
const folders = (path) => path.split(/[\\/]/).filter(Boolean);

/**
 * A project's folder, with as many of its parents as it takes to tell it from the `others`: `shop/app`.
 * @type {(path: string, others?: string[]) => string}
 */
export function projectName(path, others = []) {
  const [own, rivals] = [folders(path), others.filter((other) => other !== path).map(folders)];
  /** @type {(parts: string[], count: number) => string} */
  const end = (parts, count) => parts.slice(-count).join("/");
  let count = 1;
  while (count < own.length && rivals.some((rival) => end(rival, count) === end(own, count))) count++;
  return end(own, count) || path;
}

/** Ids start with the time, so it is their end that differs. @param {string} id */
export const shortId = (id) => id.slice(-6);

/** @type {(...parts: (string | null | false)[]) => string} */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
