import { quoted, usage } from "./error.ts";

export const DAY_MS = 86_400_000;

/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
const UNIT_MS: Record<string, number> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: DAY_MS,
  w: 7 * DAY_MS,
};

/** Milliseconds, from a text such as `7d`. */
export function parseTimeSpan(value: string): number {
  const [, count, unit] = value.match(/^(\d+(?:\.\d+)?)([smhdw])$/) ?? [];
  if (count) return Number(count) * UNIT_MS[unit];
  throw usage(`${quoted(value)} must be a number and one of s, m, h, d, w, such as 7d`);
}

export function sleep(ms: number): Promise<void> {
  return new Promise((done) => setTimeout(done, ms));
}

/**
 * A deadline to race against. Unlike `sleep` it keeps no process alive, and it spares the first
 * `setTimeout`, which loads Node's timers: a fifth of a hook's time.
 */
export async function after(ms: number): Promise<"late"> {
  await Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms).value;
  return "late";
}
