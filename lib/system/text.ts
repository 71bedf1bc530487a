import { Failure } from "./error.ts";

/** Characters that move the cursor, start an escape sequence or reverse the reading order. */
// deno-lint-ignore no-control-regex
export const CONTROL_CHARACTERS = /[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** `text` on one line, safe to show on a terminal. */
export function printable(text: string): string {
  return text.replace(/[\t\r\n]+/g, " ").replace(CONTROL_CHARACTERS, "\ufffd");
}

/** `printable` for one line of a longer text, whose tabs are part of its layout. */
export function printableWithTabs(line: string): string {
  return line.split("\t").map(printable).join("\t");
}

/** At most `length` UTF-16 units of `text`, never ending inside a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** Windows PowerShell's `>` writes UTF-16, and its `>>` adds some to any file. UTF-8 text has no NUL. */
export function encodingFault(bytes: Uint8Array): string {
  return bytes.includes(0)
    ? "it has NUL bytes, like the UTF-16 that Windows PowerShell writes"
    : "it is not UTF-8 text";
}

/** Decodes a user's file. `keepBom` is for text that will be written back. */
export function decodeUtf8(path: string, bytes: Uint8Array, keepBom = false): string {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepBom }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Told below.
  }
  throw new Failure("bad_encoding", `Cannot read ${path}: ${encodingFault(bytes)}`, {
    fix: "Save it as UTF-8",
  });
}

/** Orders by code point, which is also the order of the UTF-8 bytes. */
export function compareText(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a[i] === b[i]) i++;
  return Math.sign((a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1));
}

/** The first few of a list, for a message. */
export function someOf(items: string[], most = 8): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function sizeText(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB` : `${bytes} B`;
}
