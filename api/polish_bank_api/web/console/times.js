// Between moments and what a wall clock shows in a zone. A time that is not exactly one moment is refused.

const DAY_MS = 86_400_000;

/**
 * As a datetime-local input has it.
 * @param {string | number} at
 * @param {string} zone
 */
export function wallTime(at, zone) {
  return new Date(at).toLocaleString("sv-SE", { timeZone: zone }).replace(" ", "T");
}

/**
 * @param {string} wall
 * @param {string} zone
 */
function momentsOf(wall, zone) {
  const asUtc = Date.parse(`${wall}Z`);
  const offsets = [asUtc - DAY_MS, asUtc + DAY_MS].map((near) => Date.parse(`${wallTime(near, zone)}Z`) - near);
  const candidates = [...new Set(offsets)].map((offset) => asUtc - offset);
  return { candidates, real: candidates.filter((at) => Date.parse(`${wallTime(at, zone)}Z`) === asUtc) };
}

/**
 * @param {string} wall
 * @param {string} zone
 */
export function momentOf(wall, zone) {
  const shown = wall.replace("T", " ");
  if (!/^[12]\d{3}-/.test(wall)) throw new Error(`Check the year in ${shown}.`);
  const { real } = momentsOf(wall, zone);
  if (!real.length) throw new Error(`${shown} does not exist in ${zone}, because the clocks skipped that hour.`);
  if (real.length > 1)
    throw new Error(
      `${shown} happened twice in ${zone}, because the clocks went back. Choose UTC at the top, and give it in that.`,
    );
  return new Date(real[0]).toISOString();
}

/**
 * Today, yesterday, this month and last month, each from its first moment up to the next one's.
 * @param {string} zone
 */
export function usualPeriods(zone) {
  const [year, month, day] = wallTime(Date.now(), zone).split(/[-T]/).map(Number);
  /** @type {(month: number, day: number) => string} */
  const start = (inMonth, onDay) => {
    const { candidates, real } = momentsOf(
      new Date(Date.UTC(year, inMonth - 1, onDay)).toISOString().slice(0, 19),
      zone,
    );
    return new Date(real.length ? Math.min(...real) : Math.max(...candidates)).toISOString(); // some zones skip midnight
  };
  return {
    Today: { from: start(month, day), to: start(month, day + 1) },
    Yesterday: { from: start(month, day - 1), to: start(month, day) },
    "This month": { from: start(month, 1), to: start(month + 1, 1) },
    "Last month": { from: start(month - 1, 1), to: start(month, 1) },
  };
}
