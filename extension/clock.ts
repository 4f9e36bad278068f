// A clock for pacing. It never goes back, as the time of day can, and unlike `performance.now()` it runs during sleep.
let [elapsed, monotonic, wall] = [0, performance.now(), Date.now()];

/** Milliseconds since some moment. */
export function tick(): number {
  const [nowMonotonic, nowWall] = [performance.now(), Date.now()];
  elapsed += Math.max(nowMonotonic - monotonic, nowWall - wall, 0);
  [monotonic, wall] = [nowMonotonic, nowWall];
  return elapsed;
}
