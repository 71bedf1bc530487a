// When two rules say the same.

/** The text without what editors and generators change freely: the ends of lines, and empty ones. */
export function normalisedText(text: string): string {
  return text.split("\n").map((line) => line.trimEnd()).filter(Boolean).join("\n").trim();
}

/** Stands for a rule's text in a ledger. It takes four bytes a step, since every event needs it. */
export function fingerprintOf(body: string): string {
  const bytes = new TextEncoder().encode(`${normalisedText(body)}\0\0\0`);
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  let [a, b] = [0, bytes.length];
  for (let i = 0; i < words.length; i++) {
    a = Math.imul(a ^ (a >>> 15) ^ words[i], 0x2c1b3c6d);
    b = (b + a) | 0;
  }
  return `${(a >>> 0).toString(16)}-${(b >>> 0).toString(16)}`;
}
