// Forces a race: hold the lock, start the call, see it wait, let a rival go first, let go.
import { openPrivate } from "../../lib/system/files.ts";
import { ok } from "./assert.js";
import { test, until } from "./box.js";

/** More tries than any call makes at a lock that it gets. */
const POLLS = 6;

/** Takes a lock without cleat's code, which is what is being tested. */
export function holdLock(path) {
  const file = openPrivate(path);
  file.lockSync(true);
  return file;
}

/**
 * Starts `call` in this process, and resolves once it has been refused a lock. The call's promise
 * comes as `result`. Nothing else in this process may be waiting for a lock.
 */
export async function blocked(call) {
  const { prototype } = Deno.FsFile;
  const { tryLockSync } = prototype;
  let [wasRefused, hasEnded] = [false, false];
  prototype.tryLockSync = function (...args) {
    const isHeld = tryLockSync.apply(this, args);
    wasRefused ||= !isHeld;
    return isHeld;
  };
  try {
    const result = call().finally(() => hasEnded = true);
    result.catch(() => {});
    await until("a wait for the lock", () => wasRefused || hasEnded);
    ok(!hasEnded, "The call did not wait for the lock");
    return { result };
  } finally {
    prototype.tryLockSync = tryLockSync;
  }
}

/** A test that uses `overtake`. Only Linux tells a watcher that another process has tried a file. */
export function raceTest(name, body) {
  test(name, body, { ignore: Deno.build.os !== "linux" });
}

async function untilPolling(child, watcher) {
  let [polls, hasEnded] = [0, false];
  child.status.then(() => hasEnded = true);
  (async () => {
    for await (const { kind } of watcher) if (kind === "access") polls++;
  })();
  await until("a wait for the lock", () => polls >= POLLS || hasEnded);
  ok(!hasEnded, "The command did not wait for the lock");
}

/**
 * Runs cleat up to its wait for `lock`, and freezes it there while `rival` runs. Resolves to its
 * stdout. It must succeed.
 */
export async function overtake(box, lock, { args, input }, rival) {
  let child;
  {
    using _held = holdLock(lock);
    using watcher = Deno.watchFs(lock);
    child = box.own(box.spawn(args));
    await new Blob(input ? [JSON.stringify(input)] : []).stream().pipeTo(child.stdin);
    await untilPolling(child, watcher);
    child.kill("SIGSTOP");
    const status = `/proc/${child.pid}/status`;
    await until("the freeze", () => /^State:\s+T/m.test(Deno.readTextFileSync(status)));
  }
  await rival();
  child.kill("SIGCONT");
  const { success, stdout, stderr } = await child.output();
  ok(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout).trimEnd();
}
