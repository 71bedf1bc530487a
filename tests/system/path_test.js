import * as fc from "fast-check";
import * as pathe from "pathe";
import { basename, dirname, resolve } from "../../lib/system/path.ts";
import { deepEqual } from "../support/assert.js";
import { posixTest } from "../support/box.js";

// On Windows pathe is wrong about the root of a drive.
posixTest("the short cuts for plain paths give what pathe gives", () => {
  const path = fc.array(fc.constantFrom("/", "/", "a", "b.c", ".", "..", " "), { maxLength: 7 })
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(path, path, (a, b) => {
      deepEqual(
        [resolve(a), resolve(a, b), dirname(a), basename(a)],
        [pathe.resolve(a), pathe.resolve(a, b), pathe.dirname(a), pathe.basename(a)],
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});
