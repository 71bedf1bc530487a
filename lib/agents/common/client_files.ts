// Bounded reads of a client's own files, which may be huge, half written, or not there.
import { fileInfo } from "../../system/files.ts";
import { type Env, homeDir } from "../../system/platform.ts";
import { isObject, tryJson } from "../../system/schema.ts";
import type { Payload } from "../protocol.ts";

const WINDOW_BYTES = 256 * 1024;

/** Opening a pipe would wait for its writer. */
function plainFile(path: string): Deno.FileInfo | undefined {
  if (Deno.permissions.querySync({ name: "read", path }).state !== "granted") return undefined;
  const info = fileInfo(path);
  return info?.isFile ? info : undefined;
}

/** The start or the end of a file. `""` for one that is missing, no plain file, or not this program's to read. */
export function readPart(path: string, part: "head" | "tail"): string {
  const info = plainFile(path);
  if (!info) return "";
  const bytes = new Uint8Array(Math.min(info.size, WINDOW_BYTES));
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

/** For a client that takes a leading `~` in the name of a folder as a shell would. */
export function withHome(path: string, env: Env): string {
  return path.replace(/^~(?=[\\/]|$)/, (text) => homeDir(env) ?? text);
}

const MAX_REMEMBERED = 1000;
/** A watcher asks the same again and again, mostly of files that have not changed. */
const remembered = new Map<string, { version: string; lines: string[] }>();

function linesWith(path: string, part: "head" | "tail", mark: RegExp): string[] {
  const info = plainFile(path);
  if (!info) return [];
  const [key, version] = [
    `${part} ${mark} ${path}`,
    `${info.ino} ${info.size} ${info.mtime?.getTime()}`,
  ];
  const known = remembered.get(key);
  if (known?.version === version) return known.lines;
  const text = readPart(path, part);
  const lines = mark.test(text) ? text.split("\n").filter((line) => mark.test(line)) : [];
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, { version, lines: part === "tail" ? lines.reverse() : lines });
  return lines;
}

/** The JSON lines that hold `mark`: from the head the first comes first, from the tail the last. */
export function* recordsIn(path: string, part: "head" | "tail", mark: RegExp): Generator<Payload> {
  for (const line of linesWith(path, part, mark)) {
    // A line that the window has cut is no JSON.
    const record = tryJson(line);
    if (isObject(record)) yield record;
  }
}

export function timeOf(value: unknown): number {
  return typeof value === "number" ? value : Date.parse(String(value));
}
