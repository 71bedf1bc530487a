import { Budget, stampOf } from "../../lib/rules/checkout_files.ts";
import { equal, ok, throws } from "../support/assert.js";
import { test } from "../support/box.js";

Deno.test("a search is refused once its time is spent", () => {
  let now = 0;
  const budget = new Budget(() => now);
  now = 2000;
  budget.check();
  now++;
  throws(() => budget.check(), { code: "too_large" });
});

test("a file that may change again within its clock's tick has no stamp", (box) => {
  const path = box.write("a.md", "a");
  const changed = Deno.statSync(path).ctime.getTime();
  equal(stampOf({ path, real: path }, changed + 1999), undefined);
  ok(stampOf({ path, real: path }, changed + 2000));
});
