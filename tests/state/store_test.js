import { listDir, readText } from "../../lib/system/files.ts";
import { logProblem, readLog } from "../../lib/state/log.ts";
import { newRecord, readRecord, recordKind } from "../../lib/state/record.ts";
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
  ) equal(stateDirFor((name) => env[name], os), dir);
});

test("a record says why it cannot be read", (box) => {
  const kind = recordKind(1, ({ number }) => ({ n: number }));
  const read = (text) => readRecord(box.write("r.json", text), kind);
  deepEqual(read('{"format":1,"n":2}'), { n: 2 });
  throws(() => read('{"format":2}'), { code: "newer_format" });
  throws(() => read('{"format":1,"n":"x"}'), {
    code: "corrupt_record",
    message: /r\.json: "n" must be/,
  });
  throws(() => read('{"format":1}'), { message: /r\.json: "n" is missing/ });
  throws(() => read('{"format":"1","n":2}'), { message: /its format is no number/ });
  throws(() => read(""), { code: "corrupt_record" });
});

const LIST = recordKind(2, ({ text, textsOrEmpty }) => ({ id: text, items: textsOrEmpty }));

test("a record of an earlier format gets the defaults, and keeps unknown fields", (box) => {
  const path = box.write("r.json", '{"format":1,"id":"a","later":{"x":1}}');
  deepEqual(readRecord(path, LIST), { id: "a", items: [], later: { x: 1 } });
});

test("an error names the first bad field without quoting it", (box) => {
  const path = box.write("r.json", '{"format":1,"id":"a","items":["b",{"secret":1},2]}');
  throws(() => readRecord(path, LIST), {
    message: /r\.json: "items\.1" must be of type string(?!.*secret)/,
  });
});

Deno.test("new records share no default list", () => {
  newRecord(LIST, { id: "a" }).items.push("x");
  deepEqual(newRecord(LIST, { id: "b" }), { id: "b", items: [] });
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
