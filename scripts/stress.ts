import { parseArgs } from "node:util";
import { Fleet } from "./lib/fleet.ts";
import { scratchInstall } from "./lib/install.ts";
import { Sandbox } from "./lib/sandbox.ts";
import { runTask } from "./lib/task.ts";
import { raceForJobs } from "./stress/claims.ts";
import { checkFaults } from "./stress/faults.ts";
import { killStorm } from "./stress/kills.ts";
import { killMerges } from "./stress/merges.ts";
import { checkModel } from "./stress/model.ts";
import { killRemovals } from "./stress/removals.ts";
import { ensureAtOnce, killEnsures } from "./stress/workspaces.ts";

await runTask(async () => {
  const { values } = parseArgs({
    args: Deno.args,
    options: { seed: { type: "string", default: "1" }, short: { type: "boolean" } },
  });
  const seed = Number(values.seed);
  if (!Number.isInteger(seed)) throw new Error("Usage: deno task stress [--short] [--seed N]");
  const { kills, histories, ensureKills, removalKills, mergeKills, rounds } = values.short
    ? { kills: 100, histories: 100, ensureKills: 30, removalKills: 30, mergeKills: 20, rounds: 2 }
    : {
      kills: 1000,
      histories: 2000,
      ensureKills: 100,
      removalKills: 200,
      mergeKills: 100,
      rounds: 10,
    };
  using cleat = await scratchInstall();
  const parts: ((box: Sandbox) => Promise<string>)[] = [
    (box) => killStorm(box, kills, seed),
    (box) => checkModel(box, histories, seed),
    checkFaults,
    (box) => ensureAtOnce(box, 16, rounds),
    (box) => killEnsures(box, ensureKills, seed),
    (box) => killRemovals(box, removalKills, seed),
    (box) => killMerges(box, mergeKills, seed),
    async (box) => {
      await box.initRepo();
      return await raceForJobs(box, await Fleet.start(box), 16, rounds);
    },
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
