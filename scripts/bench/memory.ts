import { exists } from "../../lib/system/files.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { emptyDeno, hookCases } from "./hooks.ts";
import { execRun } from "./measure.ts";

const RUNS = 12;
/** These fill Deno's code cache. */
const WARM_UP_RUNS = 2;

/** Prints each hook's largest resident set, as GNU time reports it. */
export async function memory(box: Sandbox): Promise<void> {
  if (Deno.build.os !== "linux" || !exists("/usr/bin/time")) {
    return console.log("Memory needs GNU time.\n");
  }
  console.log("".padEnd(52) + "peak MB".padStart(11));
  for (const { name, next } of [emptyDeno(box), ...hookCases(box)]) {
    const peaks: number[] = [];
    for (let run = 0; run < RUNS; run++) {
      peaks.push(Number(await execRun(await next(run), ["/usr/bin/time", "-f", "%M"])));
    }
    console.log(
      name.padEnd(52) +
        (Math.max(...peaks.slice(WARM_UP_RUNS)) * 1024 / 1e6).toFixed(1).padStart(11),
    );
  }
  console.log();
}
