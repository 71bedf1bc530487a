import { deepEqual, equal, match, ok, rejects, throws } from "../support/assert.js";
import * as fc from "fast-check";
import * as z from "zod/mini";
import { isReservedOnWindows, safeFileName } from "../../lib/base/file_name.ts";
import { listDir, readText, writeAtomic } from "../../lib/base/files.ts";
import { pooledLock, tryLock, withLock } from "../../lib/base/lock.ts";
import { logProblem, readLog } from "../../lib/state/log.ts";
import { readRecord } from "../../lib/state/record.ts";
import { commandLine, programOf } from "../../lib/base/shell.ts";
import { stateDirFor } from "../../lib/state/state_dir.ts";
import { check } from "../../scripts/lib/task.ts";
import { kill, posixTest, test } from "../support/box.js";

Deno.test("the state dir follows each system's convention", () => {
  for (
    const [os, env, dir] of [
      ["linux", { CLEAT_STATE_DIR: "/s", XDG_STATE_HOME: "/x", HOME: "/h" }, "/s"],
      ["linux", { XDG_STATE_HOME: "/x", HOME: "/h" }, "/x/cleat"],
      ["linux", { XDG_STATE_HOME: "relative", HOME: "/h" }, "/h/.local/state/cleat"],
      ["darwin", { HOME: "/h" }, "/h/.local/state/cleat"],
      ["windows", { LOCALAPPDATA: "C:\\L", HOME: "/h" }, "C:\\L/cleat"],
      ["linux", {}, undefined],
    ]
  ) equal(stateDirFor(os, (name) => env[name]), dir);
});

Deno.test("different tuples get different, short, portable file names", () => {
  const unit = fc.constantFrom(
    "a",
    "A",
    "_",
    "+",
    "2b",
    "/",
    "é",
    "e\u0301",
    "\ud800",
    "con",
    "x".repeat(60),
  );
  const tuple = fc.array(fc.string({ unit, maxLength: 3 }), { minLength: 1, maxLength: 2 });
  const seen = new Map();
  fc.assert(
    fc.property(tuple, (parts) => {
      const name = safeFileName(...parts);
      match(name, /^[a-z0-9_+~-]{1,100}$/);
      ok(!isReservedOnWindows(name));
      deepEqual(seen.get(name) ?? parts, parts);
      seen.set(name, parts);
    }),
    { seed: 2, numRuns: 3000 },
  );
});

posixTest("a write makes private folders and files, and leaves no temp file", (box) => {
  writeAtomic(`${box.state}/a/b`, "text", { durable: true });
  const modes = ["", "/a", "/a/b"].map((path) => Deno.statSync(box.state + path).mode & 0o777);
  deepEqual(modes, [0o700, 0o700, 0o600]);
  throws(() => writeAtomic(`${box.state}/a`, "over a folder"), { code: "unwritable" });
  deepEqual([listDir(box.state), listDir(`${box.state}/a`)], [["a"], ["b"]]);
});

test("a record says why it cannot be read", (box) => {
  const read = (text) => readRecord(box.write("r.json", text), () => z.object({ n: z.number() }));
  deepEqual(read('{"format":1,"n":2}'), { n: 2 });
  throws(() => read('{"format":2}'), { code: "newer_format" });
  throws(() => read('{"format":1,"n":"x"}'), {
    code: "corrupt_record",
    message: /r\.json: "n" must be/,
  });
  throws(() => read(""), { code: "corrupt_record" });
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

test("the log stays bounded, with one line for each problem", (box) => {
  for (let i = 0; i < 1200; i++) logProblem(box.state, new Error(`${i} ${"x".repeat(900)}\nmore`));
  const size = listDir(box.state).reduce(
    (sum, name) => sum + readText(`${box.state}/${name}`).length,
    0,
  );
  ok(size < 520 * 1024);
  match(readLog(box.state).at(-1).message, /^1199 x+$/);
});

posixTest("quoted words reach a program unchanged", async () => {
  const words = ["a b", "it's", '"', "$HOME", "`id`", "\\", "", "*", "x\ny", "~", "a=b", "$&"];
  const line = commandLine("posix", ["printf", "%s|", ...words]);
  equal(await check(["sh", "-c", line]), `${words.join("|")}|`);
  for (const word of words) equal(programOf(commandLine("posix", [word, "hook"])), word);
});
