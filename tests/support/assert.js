import assert from "node:assert/strict";

// In Deno 2.9 the module's named exports compare loosely. Those of its default export are strict.
export const { deepEqual, doesNotMatch, equal, fail, match, notEqual, ok, rejects, throws } =
  assert;
