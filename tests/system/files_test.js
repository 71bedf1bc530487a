import * as fc from "fast-check";
import { isReservedOnWindows, safeFileName } from "../../lib/system/file_name.ts";
import { listDir, writeAtomic } from "../../lib/system/files.ts";
import { deepEqual, match, ok, throws } from "../support/assert.js";
import { posixTest } from "../support/box.js";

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
