import { pooledLock, tryLock, withLock, withLocks } from "../../lib/system/lock.ts";
import { deepEqual, equal, rejects } from "../support/assert.js";
import { kill, test } from "../support/box.js";
import { blocked, holdLock } from "../support/race.js";

function isFree(path) {
  const file = tryLock(path);
  file?.close();
  return file !== undefined;
}

test("a lock has one holder at a time, and is free again after a failure", async (box) => {
  const path = `${box.root}/lock`;
  const steps = [];
  let second;
  await withLock(path, async () => {
    second = await blocked(() => withLock(path, () => steps.push("second")));
    steps.push("first");
  });
  await second.result;
  deepEqual(steps, ["first", "second"]);
  await rejects(withLock(path, () => Promise.reject(new Error("Failed"))), /Failed/);
  equal(isFree(path), true);
});

test("several locks are taken in one order, whichever way they are listed", async (box) => {
  const [a, b] = [`${box.root}/a`, `${box.root}/b`];
  for (const paths of [[a, b], [b, a, b]]) {
    const first = holdLock(a);
    const { result } = await blocked(() => withLocks(paths, () => [isFree(a), isFree(b)]));
    // A waiter that held `b` would deadlock with a holder of `a` that wants it next.
    equal(isFree(b), true);
    first.close();
    deepEqual(await result, [false, false]);
  }
});

test("a held lock times out as retryable, and dies with its process", async (box) => {
  const path = `${box.root}/lock`;
  const code = `globalThis.f = Deno.openSync(Deno.args[0], { write: true, create: true });
    f.lockSync(true); console.log("held"); setTimeout(() => {}, 60000)`;
  const options = { args: ["eval", "--no-config", code, path], stdout: "piped" };
  const holder = box.own(new Deno.Command(Deno.execPath(), options).spawn());
  await holder.stdout.getReader().read();
  equal(tryLock(path), undefined);
  await rejects(withLock(path, () => {}, { timeoutMs: 20 }), {
    code: "lock_timeout",
    retryable: true,
  });
  await kill(holder);
  equal(await withLock(path, () => "mine"), "mine");
});

Deno.test("the lock of a key never changes, because releases run side by side", () => {
  deepEqual(["", "hand", "job-7"].map((key) => pooledLock("p", key)), ["p/00", "p/3f", "p/bd"]);
});
