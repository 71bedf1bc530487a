import { Failure } from "../../system/error.ts";
import { safeFileName } from "../../system/file_name.ts";
import { exists, fileInfo, listDir, readText, remove, writeAtomic } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import { tryLock, withLock } from "../../system/lock.ts";
import { processEnv } from "../../system/platform.ts";
import { endProcesses } from "../../system/end_processes.ts";
import { sleep } from "../../system/time.ts";
import { refs, type WorkspaceKey } from "./layout.ts";
import { discardUnfinished } from "../../git/admin.ts";
import type { Git } from "../../git/git.ts";
import type { Repository } from "./repository.ts";

// These locks lie in the git dir, so that they hold across state dirs. Beside each is a journal,
// which only a holder that was killed leaves behind.

const WORKSPACE_TIMEOUT_MS = 60 * 60 * 1000;
const REPOSITORY_TIMEOUT_MS = 10 * 60 * 1000;
const SHARED_LOCKS = ["packed-refs.lock", "reftable/tables.list.lock"];
const LOAN_VARIABLE = "CLEAT_LOANS";

interface Hold {
  name: string;
  journal: string;
  timeoutMs: number;
  onWait?: () => void;
  repair(journal: string): void;
}

/** A live git lets go of these locks within moments. */
async function clearSharedLocks(commonDir: string, since: Date): Promise<void> {
  for (const path of SHARED_LOCKS.map((file) => `${commonDir}/${file}`)) {
    const made = fileInfo(path)?.mtime;
    if (!made || made < since) continue;
    await sleep(2000);
    if (fileInfo(path)?.mtime?.getTime() === made.getTime()) remove(path);
  }
}

function lockPath({ commonDir }: Repository, name: string): string {
  return `${commonDir}/cleat/locks/${name}`;
}

/** Stands for one holding of a lock, so that a process which outlives it has no claim on the next. */
function holdingOf(lock: string): string | undefined {
  const journal = fileInfo(`${lock}.journal`);
  return journal && `${digest(lock)}-${journal.ino}-${journal.mtime?.getTime()}`;
}

/** Whether a git hook of the lock's holder has started this process. Git hands its settings on. */
function isHeldAbove(lock: string): boolean {
  const settings = processEnv("GIT_CONFIG_PARAMETERS");
  return !!settings?.includes("cleat.holding") && settings.includes(holdingOf(lock) ?? "\0");
}

function ownLock(what: string): Failure {
  return new Failure("own_lock", `cleat was called from ${what}, and would wait for itself`, {
    fix: "Run this after that command has ended",
  });
}

/** Whether the lock's holder is waiting for the set-up that has started this process. */
function isLent(lock: string): boolean {
  const loans = processEnv(LOAN_VARIABLE);
  return !!loans && loans.includes(readText(`${lock}.loan`) ?? "\0");
}

function hold<T>(
  repository: Repository,
  { name, journal, repair, timeoutMs, onWait }: Hold,
  work: (locked: Repository) => T | Promise<T>,
): Promise<T> {
  const lock = lockPath(repository, name);
  const journalPath = `${lock}.journal`;
  // It shows in the command line of each git that runs under the lock.
  const mark = `cleat.lock=${digest(lock)}`;
  const onBusy = () => {
    if (timeoutMs && isHeldAbove(lock)) throw ownLock("a git hook of another cleat command");
    if (timeoutMs && isLent(lock)) throw ownLock("a command that cleat runs in this workspace");
    onWait?.();
  };
  return withLock(lock, async () => {
    const left = fileInfo(journalPath);
    if (left) {
      await endProcesses(({ command }) => command.includes(mark));
      await clearSharedLocks(repository.commonDir, left.mtime!);
      remove(`${lock}.loan`);
      repair(readText(journalPath)!);
    }
    writeAtomic(journalPath, journal);
    try {
      const git = repository.git.with(mark).with(`cleat.holding=${holdingOf(lock)}`);
      return await work({ ...repository, git });
    } finally {
      remove(journalPath);
    }
  }, { timeoutMs, onWait: onBusy });
}

function lockNameOf(key: WorkspaceKey): string {
  return safeFileName(...key.split("/"));
}

/** Under a workspace's lock, runs a user's command, which may call cleat. It needs `env` for that. */
export async function lendingLock<T>(
  repository: Repository,
  key: WorkspaceKey,
  work: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const lock = lockPath(repository, lockNameOf(key));
  const loan = crypto.randomUUID();
  writeAtomic(`${lock}.loan`, loan);
  try {
    return await work({ [LOAN_VARIABLE]: `${processEnv(LOAN_VARIABLE) ?? ""} ${loan}`.trim() });
  } finally {
    // A borrower in the background finishes first.
    await withLock(`${lock}.lent`, () => remove(`${lock}.loan`), {
      timeoutMs: WORKSPACE_TIMEOUT_MS,
    });
  }
}

/** Like `withWorkspaceLock`, for work that is safe beside the set-up that has called it. */
export async function borrowingLock<T>(
  repository: Repository,
  key: WorkspaceKey,
  work: (locked: Repository, isBorrowed: boolean) => Promise<T>,
): Promise<T> {
  const lock = lockPath(repository, lockNameOf(key));
  const borrow = async () => {
    // Its holder may have been killed.
    const free = tryLock(lock);
    free?.close();
    return !free && isLent(lock) && { result: await work(repository, true) };
  };
  const done = isLent(lock) &&
    await withLock(`${lock}.lent`, borrow, { timeoutMs: WORKSPACE_TIMEOUT_MS });
  return done
    ? done.result
    : await withWorkspaceLock(repository, key, (locked) => work(locked, false));
}

/** One command at a time for each workspace. A set-up runs under this lock. */
export function withWorkspaceLock<T>(
  repository: Repository,
  key: WorkspaceKey,
  work: (locked: Repository) => T | Promise<T>,
  timeoutMs: number = WORKSPACE_TIMEOUT_MS,
): Promise<T> {
  const { commonDir, note } = repository;
  const [namespace, own] = key.split("/");
  const repair = () => {
    const isOurs = (file: string) =>
      own.startsWith("x-")
        ? file.endsWith(`${own.slice(1)}.lock`)
        : file === `${own.slice(2)}.lock`;
    const [heads, fetched, saved] = [
      `${commonDir}/refs/heads/${namespace}`,
      `${commonDir}/refs/cleat/fetched`,
      `${commonDir}/${refs.saved(key, "")}`,
    ];
    const stale = [
      ...[refs.claim(key), refs.checkpoint(key), refs.published(key), refs.moving(key)].map((
        ref,
      ) => `${commonDir}/${ref}.lock`),
      ...namesIn(heads).filter(isOurs).map((file) => `${heads}/${file}`),
      ...namesIn(saved).filter((file) => file.endsWith(".lock")).map((file) => saved + file),
      ...namesIn(fetched).map((remote) => `${fetched}/${remote}/${key}.lock`),
    ];
    for (const path of stale.filter(exists)) remove(path);
  };
  const onWait = () =>
    note("Waiting for another cleat to finish with this workspace, set-up included");
  return hold(repository, {
    name: lockNameOf(key),
    journal: "",
    timeoutMs,
    onWait: timeoutMs ? onWait : undefined,
    repair,
  }, work);
}

/** Merges into one branch take turns, checks included. Take this after the lock of `key`. */
export function withTargetLock<T>(
  repository: Repository,
  key: WorkspaceKey,
  branch: string,
  work: () => Promise<T>,
): Promise<T> {
  const lock = lockPath(repository, safeFileName("merge into", branch));
  const onWait = () => {
    const holder = readText(`${lock}.holder`);
    const held = holder && lockPath(repository, holder);
    if (held && (isLent(held) || isHeldAbove(held))) throw ownLock(`a merge into ${branch}`);
    repository.note(`Waiting for another merge into ${branch}`);
  };
  return withLock(lock, () => {
    writeAtomic(`${lock}.holder`, lockNameOf(key));
    return work();
  }, { timeoutMs: WORKSPACE_TIMEOUT_MS, onWait });
}

/** A git that the next holder of the lock does not end, should this cleat be killed. */
export function unmarked(git: Git): Git {
  return git.without("cleat.lock");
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

/** Takes away what a killed holder of the repository's lock has left, if there is any. */
export async function repairRepository(repository: Repository): Promise<void> {
  const lock = lockPath(repository, "repository");
  if (exists(`${lock}.journal`) && !isHeldAbove(lock)) {
    await withRepositoryLock(repository, () => {});
  }
}

/** With reftable, the folders of refs are files or absent. */
function namesIn(folder: string): string[] {
  return fileInfo(folder)?.isDirectory ? listDir(folder) : [];
}

function removeRefLocks(folder: string): void {
  for (const path of namesIn(folder).map((name) => `${folder}/${name}`)) {
    if (path.endsWith(".lock")) remove(path);
    else if (fileInfo(path)?.isDirectory) removeRefLocks(path);
  }
}
