import { safeFileName } from "../../base/file_name.ts";
import { fileInfo, listDir, readText, remove, writeAtomic } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import { withLock } from "../../base/lock.ts";
import { endProcesses } from "../../base/processes.ts";
import { sleep } from "../../base/time.ts";
import { refs, type Slot } from "../layout.ts";
import { discardUnfinished } from "./admin.ts";
import type { Repository } from "./repository.ts";

// These locks lie in the git dir, so that they hold across state dirs. Beside each is a journal,
// which only a holder that was killed leaves behind.

const WORKSPACE_TIMEOUT_MS = 60 * 60 * 1000;
const REPOSITORY_TIMEOUT_MS = 10 * 60 * 1000;

interface Hold {
  name: string;
  journal: string;
  timeoutMs: number;
  onWait?: () => void;
  repair(journal: string): void;
}

/** A live git lets go of this lock within moments. */
async function clearPackedRefsLock(commonDir: string, since: Date): Promise<void> {
  const path = `${commonDir}/packed-refs.lock`;
  const made = fileInfo(path)?.mtime;
  if (!made || made < since) return;
  await sleep(2000);
  if (fileInfo(path)?.mtime?.getTime() === made.getTime()) remove(path);
}

function hold<T>(
  repository: Repository,
  { name, journal, repair, ...options }: Hold,
  work: (locked: Repository) => T | Promise<T>,
): Promise<T> {
  const lock = `${repository.commonDir}/cleat/locks/${name}`;
  const journalPath = `${lock}.journal`;
  // It shows in the command line of each git that runs under the lock.
  const mark = `cleat.lock=${digest(lock)}`;
  return withLock(lock, async () => {
    const left = fileInfo(journalPath);
    if (left) {
      await endProcesses(({ command }) => command.includes(mark));
      await clearPackedRefsLock(repository.commonDir, left.mtime!);
      repair(readText(journalPath)!);
    }
    writeAtomic(journalPath, journal);
    try {
      return await work({ ...repository, git: repository.git.with(mark) });
    } finally {
      remove(journalPath);
    }
  }, options);
}

/** One command at a time for each workspace. A set-up runs under this lock. */
export function withWorkspaceLock<T>(
  repository: Repository,
  slot: Slot,
  work: (locked: Repository) => T | Promise<T>,
  timeoutMs: number = WORKSPACE_TIMEOUT_MS,
): Promise<T> {
  const { commonDir, note } = repository;
  const [namespace, key] = slot.split("/");
  const repair = () => {
    const isOurs = (file: string) =>
      key.startsWith("x-")
        ? file.endsWith(`${key.slice(1)}.lock`)
        : file === `${key.slice(2)}.lock`;
    const [heads, saved] = [
      `${commonDir}/refs/heads/${namespace}`,
      `${commonDir}/${refs.saved(slot, "")}`,
    ];
    const stale = [
      ...[refs.claim(slot), refs.checkpoint(slot), refs.published(slot), refs.moving(slot)].map((
        ref,
      ) => `${commonDir}/${ref}.lock`),
      ...fileInfo(heads)?.isDirectory
        ? listDir(heads).filter(isOurs).map((file) => `${heads}/${file}`)
        : [],
      ...listDir(saved, ".lock").map((file) => saved + file),
    ];
    for (const path of stale) remove(path);
  };
  const onWait = () =>
    note("Waiting for another cleat to finish with this workspace, set-up included");
  return hold(repository, {
    name: safeFileName(namespace, key),
    journal: "",
    timeoutMs,
    onWait: timeoutMs ? onWait : undefined,
    repair,
  }, work);
}

/**
 * Git fails when it meets a worktree that another git is still making, so those calls take turns.
 * `adding` is the path of the one that `work` makes. Take this after a workspace's lock.
 */
export function withRepositoryLock<T>(
  repository: Repository,
  work: (locked: Repository) => T | Promise<T>,
  adding = "",
): Promise<T> {
  const repair = (path: string) => {
    if (path) discardUnfinished(repository.commonDir, path);
    removeRefLocks(`${repository.commonDir}/refs/cleat/fetched`);
  };
  return hold(repository, {
    name: "repository",
    journal: adding,
    timeoutMs: REPOSITORY_TIMEOUT_MS,
    repair,
  }, work);
}

function removeRefLocks(folder: string): void {
  for (const path of listDir(folder).map((name) => `${folder}/${name}`)) {
    if (path.endsWith(".lock")) remove(path);
    else if (fileInfo(path)?.isDirectory) removeRefLocks(path);
  }
}
