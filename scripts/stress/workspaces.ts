import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readText } from "../../lib/system/files.ts";
import { sleep } from "../../lib/system/time.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { groupOf, kill } from "../lib/task.ts";
import { times } from "../lib/wait.ts";

/** Makes many workspaces at once in one clone, where git alone would trip over itself. */
export async function ensureAtOnce(box: Sandbox, names: number, rounds: number): Promise<string> {
  const cwd = `${box.home}/clone`;
  await box.initRepo();
  await box.git(["clone", "-q", box.project, cwd]);
  for (let round = 0; round < rounds; round++) {
    await times(names, async (i) => {
      const args = ["workspace", "ensure", `r${round}-${i}`, "--base", "origin/main"];
      assert.equal(readText(`${await box.ok(args, { cwd })}/a.txt`), "a\n");
    });
  }
  return `${names} different workspaces at once all succeeded, over ${rounds} rounds`;
}

export async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Kills `ensure` at random moments. The next one must give a whole tree, and git must still work. */
export async function killEnsures(box: Sandbox, kills: number, seed: number): Promise<string> {
  const files = Array.from({ length: 40 }, (_, i) => [`d${i % 8}/${i}`, `${i}`]);
  await box.initRepo({
    ...Object.fromEntries(files),
    ".gitignore": ".env\n",
    ".worktreeinclude": ".env\n",
  });
  box.write(".env", "KEY=main");
  await box.git(["remote", "add", "origin", box.project]);

  // Nothing happens before the program has loaded, so the kills aim at the rest of a run.
  const loaded = 0.8 * await timeOf(() => box.ok(["--version"]));
  const whole = await timeOf(() => box.ok(["workspace", "ensure", "timing"]));
  const dice = await fc.sample(fc.noBias(fc.nat(1000)), { seed, numRuns: kills });
  for (const [i, permille] of dice.entries()) {
    const args = ["workspace", "ensure", `k${i}`];
    const cleat = box.spawn(args, {}, { detached: true });
    const withGit = groupOf(cleat);
    await sleep(loaded + (whole - loaded) * permille / 1000);
    // Half of the time git dies too, and otherwise it runs on.
    await kill(i % 2 ? cleat : withGit);
    assert.equal(
      await box.git(["status", "--porcelain", "--branch", "--ignored"], await box.ok(args)),
      `## cleat/k${i}\n!! .env`,
    );
    await box.git(["fetch", "-q"]);
  }
  assert.doesNotMatch(await box.git(["worktree", "list"]), /locked|prunable/);
  return `After each of ${kills} kills, the next ensure gave a whole tree`;
}
