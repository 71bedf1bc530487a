/** Tells texts apart, where nobody gains by a clash. SHA-256 would take a tenth of a cold hook's time. */
export function checksumOf(text: string): string {
  let [a, b] = [0x811c9dc5, text.length];
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
    b = Math.imul(b ^ (b >>> 15) ^ a, 0x2c1b3c6d);
  }
  return `${(a >>> 0).toString(16)}-${(b >>> 0).toString(16)}`;
}
