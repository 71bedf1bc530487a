import { Failure, messageOf } from "./error.ts";
import { dirname } from "./path.ts";
import { fileTraits } from "./platform.ts";

const traits = fileTraits(Deno.build.os);

function fileError(verb: "read" | "write", path: string, cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const code = verb === "read" ? "unreadable" : "unwritable";
  return new Failure(code, `Cannot ${verb} ${path}: ${messageOf(cause)}`, { cause });
}

/** Only absence gives `undefined`. Any other failure is an error that names the path. */
export function unlessAbsent<T>(
  verb: "read" | "write",
  path: string,
  work: () => T,
): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw fileError(verb, path, error);
  }
}

export function readText(path: string): string | undefined {
  const bytes = readBytes(path);
  return bytes && new TextDecoder().decode(bytes);
}

export function readBytes(path: string): Uint8Array | undefined {
  return unlessAbsent("read", path, () => Deno.readFileSync(path));
}

/** Describes the entry itself, not what a link points to. */
export function fileInfo(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch (error) {
    const { NotFound, NotADirectory } = Deno.errors;
    if (error instanceof NotFound || error instanceof NotADirectory) return undefined;
    throw fileError("read", path, error);
  }
}

export function exists(path: string): boolean {
  return fileInfo(path) !== undefined;
}

/** The names in `dir` that end in `suffix`, in no order. An absent folder is empty. */
export function listDir(dir: string, suffix = ""): string[] {
  const names = unlessAbsent("read", dir, () => Array.from(Deno.readDirSync(dir), (e) => e.name));
  return (names ?? []).filter((name) => name.endsWith(suffix));
}

/** The names in `dir` that start with `prefix`, in reverse order. Only a caller that reads on pays for a sort. */
export function* lastNamesFirst(dir: string, prefix: string): Generator<string> {
  const FIRST = 64;
  const last: string[] = [];
  unlessAbsent("read", dir, () => {
    for (const { name } of Deno.readDirSync(dir)) {
      if (name < (last[FIRST - 1] ?? "") || !name.startsWith(prefix)) continue;
      last.splice(last.findLastIndex((other) => other > name) + 1, 0, name);
      last.length = Math.min(last.length, FIRST);
    }
  });
  yield* last;
  if (last.length < FIRST) return;
  yield* listDir(dir).filter((name) => name < last[FIRST - 1] && name.startsWith(prefix)).sort()
    .reverse();
}

export function remove(path: string, options?: Deno.RemoveOptions): void {
  unlessAbsent("write", path, () => Deno.removeSync(path, options));
}

function makeDir(dir: string): void {
  Deno.mkdirSync(dir, { recursive: true, mode: 0o700 });
}

/** Opens a private file for writing, making its folder if that is missing. */
export function openPrivate(path: string, options?: Deno.OpenOptions): Deno.FsFile {
  const open = () => Deno.openSync(path, { write: true, create: true, mode: 0o600, ...options });
  try {
    const file = unlessAbsent("write", path, open);
    if (file) return file;
    makeDir(dirname(path));
    return open();
  } catch (error) {
    throw fileError("write", path, error);
  }
}

export function writeAll(
  sink: { writeSync(bytes: Uint8Array): number },
  data: string | Uint8Array,
): void {
  const bytes = typeof data === "string" ? new TextEncoder().encode(data) : data;
  for (let sent = 0; sent < bytes.length;) sent += sink.writeSync(bytes.subarray(sent));
}

/** Never `using` in lib: the bundler's minifier inlines such a variable and drops its disposal. */
export function thenClose(file: Deno.FsFile, work: (file: Deno.FsFile) => void): void {
  try {
    work(file);
  } finally {
    file.close();
  }
}

export function appendText(path: string, text: string): void {
  const append = (file: Deno.FsFile) => writeAll(file, text);
  unlessAbsent("write", path, () => thenClose(openPrivate(path, { append: true }), append));
}

/** On macOS Deno asks for F_FULLFSYNC, which an SMB share refuses. It has no plainer flush to offer. */
export function syncFile(file: Pick<Deno.FsFile, "syncSync">): void {
  try {
    file.syncSync();
  } catch (error) {
    if (!(error instanceof Error && /^Operation not supported/.test(error.message))) throw error;
  }
}

export function syncDir(dir: string): void {
  if (traits.syncsFolders) thenClose(Deno.openSync(dir), syncFile);
}

export function rename(from: string, to: string): void {
  for (let attempt = 1;; attempt++) {
    try {
      return Deno.renameSync(from, to);
    } catch (error) {
      if (attempt >= traits.renameAttempts) throw fileError("write", to, error);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

/** Whether `rename` failed as it does on Windows for a folder that a program is in, or has a file of open. */
export function isInUse(error: unknown): boolean {
  const cause = error instanceof Failure && error.cause;
  // "Access is denied" and "Sharing violation". Deno has no class for the second.
  return Deno.build.os === "windows" && /\(os error (5|32)\)/.test(String(cause));
}

export const TEMP_SUFFIX = ".cleat-tmp";

export function tempPathIn(dir: string): string {
  return `${dir}/.${Deno.pid}-${Math.random().toString(36).slice(2)}${TEMP_SUFFIX}`;
}

export interface WriteOptions {
  /** Flush the file and its folder, so that the write outlasts a power cut. */
  durable?: boolean;
  /** With `durable`: takes the folders, for a caller that flushes them once after many files. */
  folders?: Set<string>;
  /** Permission bits in place of 0600. */
  mode?: number;
  /** Who gets a file that root writes. */
  owner?: { uid: number | null; gid: number | null };
}

/** Replaces `path` in one step: a reader sees the old text or the new, never a part. */
export function writeAtomic(
  path: string,
  text: string | Iterable<string>,
  options: WriteOptions = {},
): void {
  const dir = dirname(path);
  const temp = tempPathIn(dir);
  const isNewDir = options.durable && !exists(dir);
  try {
    thenClose(openPrivate(temp, { createNew: true }), (file) => {
      for (const piece of typeof text === "string" ? [text] : text) writeAll(file, piece);
      if (options.durable) syncFile(file);
    });
    // Only root may give a file away.
    if (options.owner && fileInfo(temp)?.uid === 0) {
      Deno.chownSync(temp, options.owner.uid, options.owner.gid);
    }
    if (options.mode !== undefined && traits.hasModes) Deno.chmodSync(temp, options.mode);
    rename(temp, path);
    const flush = (folder: string) => options.folders?.add(folder) ?? syncDir(folder);
    if (options.durable) flush(dir);
    if (isNewDir) flush(dirname(dir));
  } catch (error) {
    try {
      Deno.removeSync(temp);
    } catch {
      // It was never made, or `cleat gc` will sweep it.
    }
    throw fileError("write", path, error instanceof Failure ? error.cause : error);
  }
}

/** Whether `path` was last written over `ms` ago. An absent file is not. */
export function isOlder(path: string, ms: number): boolean {
  return Date.now() - (fileInfo(path)?.mtime?.getTime() ?? Infinity) > ms;
}
