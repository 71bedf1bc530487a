import assert from "node:assert/strict";
import * as fc from "fast-check";
import { exists } from "../../lib/system/files.ts";
import { sleep } from "../../lib/system/time.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { groupOf, kill } from "../lib/task.ts";
import { timeOf } from "./workspaces.ts";

const FILES = 20;

/** Gives the job two commits, and main one. Resolves to the job's path and its tip. */
async function makeJob(box: Sandbox, round: number): Promise<[string, string]> {
  const path = await box.ok(["workspace", "ensure", "job"]);
  for (const [dir, side] of [[path, "job"], [box.project, "main"]]) {
    for (let i = 0; i < FILES; i++) box.write(`${dir}/${side}/${i}`, `${round}`);
    await box.git(["add", "-A"], dir);
    await box.commit(dir, `${side}-${round}`);
  }
  return [path, await box.commit(path, "last", `${round}`)];
}

/** Kills merges at random moments, and checks the target, the job and both checkouts. */
export async function killMerges(box: Sandbox, kills: number, seed: number): Promise<string> {
  await box.initRepo();
  const command = (isSquash: boolean, round: number) => [
    ...["workspace", "merge", "job", ...isSquash ? ["--squash"] : []],
    ...["--", "cat", `job-${round}`, `main-${round}`],
  ];
  await makeJob(box, 0);
  const whole = await timeOf(() => box.ok(command(true, 0)));
  const loaded = 0.8 * await timeOf(() => box.ok(["--version"]));
  const dice = await fc.sample(fc.noBias(fc.tuple(fc.nat(1000), fc.boolean(), fc.boolean())), {
    seed,
    numRuns: 10 * kills,
  });
  const killed = { before: 0, after: 0 };
  for (const [i, [permille, isSquash, withGit]] of dice.entries()) {
    if (killed.before + killed.after === kills) break;
    const round = i + 1;
    const [path, tip] = await makeJob(box, round);
    const old = await box.git(["rev-parse", "main"]);
    const wanted = await box.git(["merge-tree", "--write-tree", old, tip]);
    const isNew = async (commit: string) => {
      if (commit === old) return false;
      const found = await box.git(["rev-parse", `${commit}^`, `${commit}^{tree}`]);
      assert.equal(found, `${old}\n${wanted}`);
      return true;
    };
    const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
    const cleat = box.spawn(command(isSquash, round), {}, { ...streams, detached: true });
    const group = groupOf(cleat);
    await sleep(loaded + (whole - loaded) * permille / 1000);
    const { signal, code } = await kill(withGit ? group : cleat);
    const hasLanded = await isNew(await box.git(["rev-parse", "main"]));
    if (signal === "SIGKILL") killed[hasLanded ? "after" : "before"]++;
    else assert.equal(code, 0);
    assert.ok(await box.git(["for-each-ref", "--contains", tip]), "No ref holds the job's work");

    await box.ok(command(isSquash, round));
    assert.ok(!exists(path));
    assert.ok(await isNew(await box.git(["rev-parse", "main"])));
    assert.equal(await box.git(["status", "--porcelain"]), "");
    assert.equal(await box.git(["branch"]), "* main");
    assert.ok(await box.git(["for-each-ref", "--contains", tip]));
  }
  assert.equal(killed.before + killed.after, kills, "Too many runs ended before their kill");
  await box.git(["fsck", "--no-dangling"]);
  return `Nothing was lost in ${kills} killed merges: ${killed.before} before the target moved, and ${killed.after} after`;
}
