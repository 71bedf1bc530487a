import * as v from "valibot";
import { listDir, readText } from "../../lib/base/files.ts";
import { logProblem, readLog } from "../../lib/state/log.ts";
import { readRecord } from "../../lib/state/record.ts";
import { stateDirFor } from "../../lib/state/state_dir.ts";
import { deepEqual, equal, match, ok, throws } from "../support/assert.js";
import { test } from "../support/box.js";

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

test("a record says why it cannot be read", (box) => {
  const kind = { format: 1, schema: () => v.object({ n: v.number() }) };
  const read = (text) => readRecord(box.write("r.json", text), kind);
  deepEqual(read('{"format":1,"n":2}'), { n: 2 });
  throws(() => read('{"format":2}'), { code: "newer_format" });
  throws(() => read('{"format":1,"n":"x"}'), {
    code: "corrupt_record",
    message: /r\.json: "n" must be/,
  });
  deepEqual(
    readRecord(box.write("r.json", '{"format":1}'), { ...kind, format: 2, defaults: { n: 0 } }),
    { n: 0 },
  );
  throws(() => read('{"format":"1","n":2}'), { message: /its format is no number/ });
  throws(() => read(""), { code: "corrupt_record" });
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
