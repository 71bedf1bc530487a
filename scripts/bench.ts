import { parseArgs } from "node:util";
import { find } from "./bench/find.ts";
import { gc } from "./bench/gc.ts";
import { emptyDeno, hookCases } from "./bench/hooks.ts";
import { hosts } from "./bench/hosts.ts";
import { interleave, report } from "./bench/measure.ts";
import { listing } from "./bench/listing.ts";
import { memory } from "./bench/memory.ts";
import { removal } from "./bench/removal.ts";
import { rivalCases } from "./bench/rivals.ts";
import { rules } from "./bench/rules.ts";
import { scale } from "./bench/scale.ts";
import { watch } from "./bench/watch.ts";
import { statuses } from "./bench/statuses.ts";
import { workspace } from "./bench/workspace.ts";
import { scratchInstall } from "./lib/install.ts";
import { Sandbox } from "./lib/sandbox.ts";
import { check, ROOT, runTask } from "./lib/task.ts";

const SUITES: Record<string, (box: Sandbox, rounds: number) => Promise<void>> = {
  async hooks(box, rounds) {
    report(await interleave([emptyDeno(box), ...hookCases(box), ...await rivalCases(box)], rounds));
  },
  find,
  gc,
  hosts,
  listing,
  memory,
  removal,
  rules,
  scale,
  async turn(box, rounds) {
    const env = {
      CLEAT_BIN: box.program,
      CLEAT_BENCH_ROUNDS: `${Math.ceil(rounds / 10)}`,
      NO_COLOR: "1",
    };
    const output = await check([Deno.execPath(), "task", "test:agents"], { cwd: ROOT, env });
    console.log(`${output.match(/^ +median ms.*(\n.*){3}/m)![0]}\n`);
  },
  watch,
  statuses,
  workspace,
};

await runTask(async () => {
  const options = { rounds: { type: "string", default: "100" } } as const;
  const { values, positionals } = parseArgs({ args: Deno.args, options, allowPositionals: true });
  const names = positionals.length ? positionals : Object.keys(SUITES);
  if (names.some((name) => !SUITES[name]) || !(Number(values.rounds) >= 1)) {
    throw new Error(`Usage: deno task bench [--rounds N] [${Object.keys(SUITES).join("] [")}]`);
  }
  using cleat = await scratchInstall();
  console.log(
    `Deno ${Deno.version.deno}, ${Deno.build.target}, ${navigator.hardwareConcurrency} cores\n`,
  );
  for (const name of names) {
    await using box = new Sandbox(cleat.program);
    box.env.DENO_DIR = `${cleat.root}/cache`;
    await SUITES[name](box, Number(values.rounds));
    // A hook exits 0 whatever happens, so only its log shows that the time was for real work.
    if (box.log) throw new Error(`A hook failed: ${box.log}`);
  }
});
