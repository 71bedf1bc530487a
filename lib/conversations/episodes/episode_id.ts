// An id is nine base-36 digits of epoch milliseconds, then seven random ones.
const TIME_DIGITS = 9;

export function isEpisodeId(text: string): boolean {
  return /^0[0-9a-z]{15}$/.test(text);
}

export function timeOfId(id: string): number {
  return parseInt(id.slice(0, TIME_DIGITS), 36);
}

/** A new id. It sorts after `previous` even if the clock has been set back. */
export function mintEpisodeId(now: number, previous?: string): string {
  const time = Math.max(now, previous ? timeOfId(previous) + 1 : 0);
  const random = Array.from(
    crypto.getRandomValues(new Uint8Array(7)),
    (n) => (n % 36).toString(36),
  );
  return time.toString(36).padStart(TIME_DIGITS, "0") + random.join("");
}

export function monthOf(time: number): string {
  const date = new Date(time);
  return `${date.getUTCFullYear()}-${String(date.getUTCMonth() + 1).padStart(2, "0")}`;
}

export function monthOfId(id: string): string {
  return monthOf(timeOfId(id));
}

const SHORT_DIGITS = 5;

/** The random end of an id, which is enough to tell it from the others. */
export function shortId(id: string): string {
  return id.slice(-SHORT_DIGITS);
}

export function isShortId(text: string): boolean {
  return text.length === SHORT_DIGITS && /^[0-9a-z]+$/.test(text);
}
