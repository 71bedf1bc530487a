// To git a file's name is bytes. In one that is not UTF-8, each high byte becomes a lone surrogate
// here, so that the name can go back to git. Deno itself can open only a well-formed name.

const ESCAPE = 0xdc00;

function decode(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
}

/** The entries of an output that was asked for with `-z`. */
export function decodeNames(bytes: Uint8Array): string[] {
  const whole = decode(bytes);
  if (whole !== undefined) return whole.split("\0").filter(Boolean);
  const names: string[] = [];
  for (let start = 0, end; (end = bytes.indexOf(0, start)) >= 0; start = end + 1) {
    const name = bytes.subarray(start, end);
    names.push(
      decode(name) ??
        Array.from(name, (byte) => String.fromCharCode(byte < 128 ? byte : ESCAPE + byte)).join(""),
    );
  }
  return names.filter(Boolean);
}

/** The input for a command that was given `-z`. */
export function encodeNames(names: string[]): Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  if (names.every((name) => name.isWellFormed())) {
    return encoder.encode(names.map((name) => `${name}\0`).join(""));
  }
  return Uint8Array.from(names.flatMap((name) => [
    ...name.isWellFormed()
      ? encoder.encode(name)
      : Array.from(name, (char) => char.charCodeAt(0) & 0xff),
    0,
  ]));
}

/** `path` and each folder above it. */
export function withParents(path: string): string[] {
  return path.split("/").map((_, i, parts) => parts.slice(0, i + 1).join("/"));
}
