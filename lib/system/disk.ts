// Whole folders and large files. Deno cannot name a file whose name is not UTF-8, so what must reach
// every file goes through the system's own tools.
import { ifReadable, unlessBug } from "./error.ts";
import { fileInfo, listDir, remove, thenClose } from "./files.ts";
import { run } from "./run.ts";

export interface Walked {
  /** Relative to the top, which is "". */
  folder: string;
  /** `undefined` for a folder that cannot be read. */
  entries: Deno.DirEntry[] | undefined;
}

/** Every folder at or below `top` that `isSkipped` does not name. It follows no link. */
export function* walk(
  top: string,
  isSkipped: (folder: string) => boolean = () => false,
): Generator<Walked> {
  const pending = [""];
  for (let folder; (folder = pending.pop()) !== undefined;) {
    const path = `${top}/${folder}`;
    const entries = ifReadable(() => [...Deno.readDirSync(path)]);
    yield { folder, entries };
    for (const { name, isDirectory } of entries ?? []) {
      if (!isDirectory) continue;
      const inner = folder ? `${folder}/${name}` : name;
      if (!isSkipped(inner)) pending.push(inner);
    }
  }
}

/**
 * The disk that deleting these paths would free. A sparse file counts for its blocks, and a file
 * with several names counts once, if all of them are in there.
 */
export function diskUse(...tops: string[]): number {
  const names = new Map<number | null, number>();
  let bytes = 0;
  const count = (path: string) => {
    const info = ifReadable(() => fileInfo(path));
    if (info?.isFile && info.nlink! > 1) {
      names.set(info.ino, (names.get(info.ino) ?? 0) + 1);
      if (names.get(info.ino)! < info.nlink!) return;
    }
    if (info) bytes += info.blocks === null ? info.size : info.blocks * 512;
  };
  for (const top of tops) {
    count(top);
    for (const { folder, entries = [] } of walk(top)) {
      for (const { name } of entries) count(`${top}/${folder}/${name}`);
    }
  }
  return bytes;
}

/** Lets the owner into every folder below `top`. Go's module cache and Bazel's output are read-only. */
export async function unseal(top: string): Promise<void> {
  if (Deno.build.os === "windows") return;
  // Only folders: a file may be a hard link to one that is still in use.
  const words = [
    "find",
    top,
    "-type",
    "d",
    "!",
    "-perm",
    "-700",
    "-exec",
    "chmod",
    "u+rwx",
    "{}",
    ";",
  ];
  await run(words, { messages: "drop" }).catch(unlessBug);
}

/** Deletes `path` and all below it, read-only folders included. */
export async function removeAll(path: string): Promise<void> {
  try {
    remove(path, { recursive: true });
  } catch {
    await unseal(path);
    remove(path, { recursive: true });
  }
}

/** Whether both are plain files with the same bytes. Its memory does not grow with them. */
export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => ifReadable(() => fileInfo(path)));
  if (!first?.isFile || !second?.isFile || first.size !== second.size) return false;
  const buffers = [0, 1].map(() => new Uint8Array(Math.min(first.size + 1, 1024 * 1024)));
  let isSame = true;
  thenClose(Deno.openSync(a), (one) =>
    thenClose(Deno.openSync(b), (other) => {
      for (let count: number | null = 0; isSame && count !== null;) {
        count = one.readSync(buffers[0]);
        isSame = count === other.readSync(buffers[1]) &&
          buffers[0].toBase64() === buffers[1].toBase64();
      }
    }));
  return isSame;
}

/** The first file or folder below `top` that changed after `time`, or whose age cannot be told. */
export function changedSince(top: string, time: number): string | undefined {
  const isNewer = (path: string) =>
    (ifReadable(() => fileInfo(`${top}/${path}`))?.mtime?.getTime() ?? Infinity) > time;
  for (const { folder, entries } of walk(top)) {
    if (!entries || isNewer(folder)) return folder || ".";
    const found = entries.map(({ name }) => folder ? `${folder}/${name}` : name).find(isNewer);
    if (found) return found;
  }
}

/** The names in a folder, less the file that the Finder leaves wherever it looks. */
export function contentsOf(dir: string): string[] {
  return listDir(dir).filter((name) => !isFinderFile(name));
}

/** macOS puts one into each folder that it shows, and it is nobody's work. */
export function isFinderFile(name: string): boolean {
  return name === ".DS_Store";
}
