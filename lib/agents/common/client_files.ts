// Bounded reads of a client's own files, which may be huge, half written, or not there.
import { fileInfo } from "../../base/files.ts";
import { isObject, tryJson } from "../../base/schema.ts";
import type { Payload } from "../dialect.ts";
import { textOf } from "./payload.ts";

const WINDOW_BYTES = 256 * 1024;

/** The start or the end of a file. `""` for one that is missing, no plain file, or not this program's to read. */
export function readPart(path: string, part: "head" | "tail", limit = WINDOW_BYTES): string {
  if (Deno.permissions.querySync({ name: "read", path }).state !== "granted") return "";
  const info = fileInfo(path);
  // Opening a pipe would wait for its writer.
  if (!info?.isFile) return "";
  const bytes = new Uint8Array(Math.min(info.size, limit));
  const file = Deno.openSync(path);
  try {
    if (part === "tail") file.seekSync(info.size - bytes.length, Deno.SeekMode.Start);
    return new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0));
  } finally {
    file.close();
  }
}

export function objectOf(value: unknown): Payload {
  return isObject(value) ? value : {};
}

export function readObject(path: string): Payload {
  return objectOf(tryJson(readPart(path, "head")));
}

/** The JSON lines that hold `mark`: from the head the first comes first, from the tail the last. */
export function* recordsIn(path: string, part: "head" | "tail", mark: RegExp): Generator<Payload> {
  const text = readPart(path, part);
  const lines = mark.test(text) ? text.split("\n") : [];
  for (const line of part === "tail" ? lines.reverse() : lines) {
    // A line that the window has cut is no JSON.
    const record = mark.test(line) && tryJson(line);
    if (isObject(record)) yield record;
  }
}

/** The first value that `pick` makes of a record. */
export function firstOf<T>(
  records: Iterable<Payload>,
  pick: (record: Payload) => T | undefined | false,
): T | undefined {
  for (const record of records) {
    const value = pick(record);
    if (value) return value;
  }
}

/** A message's text, whether it is a string or a list of parts. */
export function textOfContent(content: unknown): string | undefined {
  const parts = Array.isArray(content) ? content.map((part) => objectOf(part).text) : [content];
  return parts.flatMap((part) => textOf(part) ?? []).join(" ") || undefined;
}

export function timeOf(value: unknown): number {
  return typeof value === "number" ? value : Date.parse(String(value));
}
