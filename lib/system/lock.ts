import { Failure, ifReadable } from "./error.ts";
import { openPrivate } from "./files.ts";
import { sleep } from "./time.ts";

/** Shorter deadlines lose updates when dozens of cold hooks race on a small machine. */
const DEFAULT_TIMEOUT_MS = 5000;

export interface LockOptions {
  timeoutMs?: number;
  /** Called once, if the lock is not free at the first try. */
  onWait?: () => void;
}

/**
 * Takes the kernel lock on `path` if it is free. It lasts until the file is closed or the process
 * dies. Never delete a lock file: that allows two holders.
 */
export function tryLock(path: string): Deno.FsFile | undefined {
  const file = openPrivate(path);
  let held = false;
  try {
    held = file.tryLockSync(true);
    return held ? file : undefined;
  } finally {
    if (!held) file.close();
  }
}

/** Runs `work` under the lock on `path`. It polls, because a pending `lock()` cannot be dropped. */
export async function withLock<T>(
  path: string,
  work: () => T | Promise<T>,
  { timeoutMs = DEFAULT_TIMEOUT_MS, onWait }: LockOptions = {},
): Promise<T> {
  let deadline: number | undefined;
  for (let attempt = 0;; attempt++) {
    const file = tryLock(path);
    if (file) {
      try {
        // Synchronous work lets go before anything else in this process runs.
        const result = work();
        return result instanceof Promise ? await result : result;
      } finally {
        // Closing is not enough: a child that another thread is just starting has the file open too.
        // Where unlocking fails, as under Wine, closing still lets go.
        ifReadable(() => file.unlockSync());
        file.close();
      }
    }
    if (attempt === 0) onWait?.();
    deadline ??= performance.now() + timeoutMs;
    if (performance.now() > deadline) {
      const message = `Another process has held ${path} for ${timeoutMs / 1000} s`;
      throw new Failure("lock_timeout", message, { fix: "Try again", retryable: true });
    }
    await sleep(1 + Math.random() * Math.min(2 + attempt * 2, 40));
  }
}

/** The one of 256 lock files in `pool` that guards `key`. Every release must agree on this. */
export function pooledLock(pool: string, key: string): string {
  let slot = 0;
  for (let i = 0; i < key.length; i++) slot = (slot * 31 + key.charCodeAt(i)) % 65521;
  return `${pool}/${(slot % 256).toString(16).padStart(2, "0")}`;
}

/** Runs `work` under several locks, taken in sorted order so that two callers cannot deadlock. */
export function withLocks<T>(paths: string[], work: () => T | Promise<T>): Promise<T> {
  const [first, ...rest] = [...new Set(paths)].sort();
  return withLock(first, rest.length ? () => withLocks(rest, work) : work);
}
