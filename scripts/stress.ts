import { parseArgs } from "node:util";
import { scratchInstall } from "./lib/install.ts";
import { Sandbox } from "./lib/sandbox.ts";
import { runTask } from "./lib/task.ts";
import { killStorm } from "./stress/kills.ts";
import { checkModel } from "./stress/model.ts";
import { checkFaults } from "./stress/faults.ts";

await runTask(async () => {
  const { values } = parseArgs({
    args: Deno.args,
    options: { seed: { type: "string", default: "1" }, short: { type: "boolean" } },
  });
  const seed = Number(values.seed);
  if (!Number.isInteger(seed)) throw new Error("Usage: deno task stress [--short] [--seed N]");
  const [kills, histories] = values.short ? [100, 100] : [1000, 2000];
  using cleat = await scratchInstall();
  const parts: ((box: Sandbox) => Promise<string>)[] = [
    (box) => killStorm(box, kills, seed),
    (box) => checkModel(box, histories, seed),
    checkFaults,
  ];
  let failed = 0;
  for (const part of parts) {
    await using box = new Sandbox(cleat.program);
    await part(box).then(console.log, (error) => (failed++, console.error(error)));
  }
  console.log(
    `${failed ? "FAILED" : "ok"} | ${
      parts.length - failed
    } passed | ${failed} failed (seed ${seed})`,
  );
  if (failed) Deno.exitCode = 1;
});
