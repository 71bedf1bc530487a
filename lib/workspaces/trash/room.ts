// Freeing an entry begins with writes, which a full disk refuses.
import { removeAll } from "../../base/disk.ts";
import { messageOf } from "../../base/error.ts";
import { listDir } from "../../base/files.ts";
import { someOf } from "../../base/text.ts";
import { withParents } from "../git/file_names.ts";
import type { Repository } from "../git/repository.ts";
import { type Entry, trashedTree } from "./entry.ts";
import { heldWork, sortIgnored } from "./losses.ts";

/** Deletes the ignored files that expiry would not keep, and resolves to their names. */
async function shed(repository: Repository, entry: Entry): Promise<string[]> {
  if (!entry.head || await heldWork(repository, entry)) return [];
  const top = trashedTree(repository, entry).path;
  const { kept, lost } = await sortIgnored(repository, entry);
  const [files, needed] = [new Set(kept), new Set(kept.flatMap(withParents))];
  const clear = async (path: string): Promise<void> => {
    if (!needed.has(path)) return await removeAll(`${top}/${path}`);
    if (files.has(path)) return;
    for (const name of listDir(`${top}/${path}`)) await clear(`${path}/${name}`);
  };
  const namable = lost.filter((path) => path.isWellFormed());
  for (const path of namable) await clear(path.replace(/\/$/, ""));
  return namable;
}

/** Runs `free`. On a full disk it deletes what needs no saving, and runs it again. */
export async function withRoom<T>(
  repository: Repository,
  entry: Entry,
  free: (entry: Entry) => Promise<T>,
): Promise<T> {
  try {
    return await free(entry);
  } catch (error) {
    if (!/No space left|not enough space|quota exceeded/i.test(messageOf(error))) throw error;
    const missing = someOf(await shed(repository, entry));
    if (!missing) throw error;
    const name = entry.identity.workspaceName;
    repository.note(`The disk is full, so the ignored ${missing} of ${name} went first`);
    return await free({ ...entry, missing });
  }
}
