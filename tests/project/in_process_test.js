// The other tests rely on these properties of the sandbox.
import { exists } from "../../lib/system/files.ts";
import { check } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, rejects, throws } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";
import { runInProcess, within } from "../support/in_process.js";
import { IS_GIVEN } from "../support/program.js";
import { TestSandbox } from "../support/sandbox.js";
import { sh } from "../support/workspace.js";

const REAL = [Deno.cwd(), Deno.env.toObject()];

posixTest("a call and its children see only the call's environment and directory", async (box) => {
  await within({ env: { ONLY: "this" }, cwd: box.project }, async () => {
    equal(await check(["/usr/bin/env"]), "ONLY=this\n");
    equal(await check(["/bin/pwd"]), `${box.project}\n`);
    deepEqual([Deno.cwd(), Deno.env.toObject()], [box.project, { ONLY: "this" }]);
    Deno.writeTextFileSync("relative", "");
  });
  equal(exists(`${box.project}/relative`), true);
});

test("a module that loads during a call is in the call's place", async (box) => {
  const source = "data:text/javascript,export default Deno.cwd()";
  equal((await within(box.surroundings(), () => import(source))).default, box.project);
});

Deno.test("the test after a call is in the real place", () => {
  deepEqual([Deno.cwd(), Deno.env.toObject()], REAL);
});

test("a command that waits for signals is refused in process", async (box) => {
  await rejects(
    runInProcess([box.program, "ls", "--watch"], box.surroundings()),
    /addSignalListener/,
  );
});

posixTest("a script that calls cleat without asking for processes is noticed", async () => {
  await using box = new TestSandbox();
  await sh(box, box.project, "cleat --version || :");
  throws(() => box.checkTripwire(), /useProcesses.*cleat --version/);
}, { ignore: IS_GIVEN });

posixTest("a test that has asked for processes has the program on PATH", async (box) => {
  box.useProcesses();
  match(await sh(box, box.project, "cleat --version"), /^\d+\.\d+\.\d+/);
});
