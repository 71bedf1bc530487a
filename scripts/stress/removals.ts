import assert from "node:assert/strict";
import * as fc from "fast-check";
import { exists, listDir, TEMP_SUFFIX } from "../../lib/system/files.ts";
import { sleep } from "../../lib/system/time.ts";
import type { TrashEntry } from "../../mod.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { groupOf, kill } from "../lib/task.ts";
import { filesOf, fingerprint } from "./fingerprint.ts";
import { timeOf } from "./workspaces.ts";

interface Job {
  name: string;
  path: string;
  before: Awaited<ReturnType<typeof fingerprint>>;
  /** A commit that only the reflog holds. */
  stray: string;
  isTrashed: boolean;
}

/** The branch of `finished` goes with each removal, and the other two keep theirs. */
async function makeJob(box: Sandbox, name: "dirty" | "detached" | "finished"): Promise<Job> {
  const path = await box.ok(["workspace", "ensure", name]);
  const stray = await box.commit(path, "abandoned", name);
  await box.git(["reset", "-q", "--hard", "HEAD~"], path);
  for (const file of [".env", "data/notes"]) box.write(`${path}/${file}`, name, 0o600);
  Deno.mkdirSync(`${path}/empty`);
  if (name === "detached") await box.git(["checkout", "-q", "--detach"], path);
  if (name !== "finished") {
    await box.commit(path, "committed", name);
    box.write(`${path}/a.txt`, `staged in ${name}`);
    await box.git(["add", "a.txt"], path);
    box.write(`${path}/a.txt`, "modified");
    box.write(`${path}/new/untracked`, name, 0o755);
    Deno.symlinkSync("nowhere", `${path}/link`);
  }
  return { name, path, before: await fingerprint(box, path), stray, isTrashed: false };
}

function nextCommand({ name, isTrashed }: Job): string[] {
  return ["workspace", ...isTrashed ? ["ensure", name, "--restore"] : ["remove", name]];
}

/** Runs one more command. The job must then be its old workspace or one whole entry, never both. */
async function checkJob(box: Sandbox, job: Job): Promise<void> {
  const { name, path, before, stray } = job;
  await box.ok(["gc"]);
  const trash = await box.json<TrashEntry[]>(["workspace", "trash"]);
  const entries = trash.filter((entry) => entry.name === name);
  job.isTrashed = !exists(path);
  assert.equal(entries.length, job.isTrashed ? 1 : 0);
  // A temp file is left for `gc`.
  const halves = listDir(`${box.project}/.git/cleat-trash`).filter((file) =>
    !file.endsWith(TEMP_SUFFIX)
  );
  assert.equal(halves.length, 2 * trash.length);
  assert.equal(listDir(`${box.project}.cleat/.trash`).length, trash.length);
  if (!job.isTrashed) return assert.deepEqual(await fingerprint(box, path), before);
  assert.deepEqual(await filesOf(entries[0].path), before.files);
  assert.ok(await box.git(["for-each-ref", "--contains", stray, "refs/cleat/saved"]));
  if (name === "finished") return;
  const checkpoint = `refs/cleat/checkpoints/cleat/n-${name}`;
  assert.equal(
    await box.git(["show", `${checkpoint}^2:a.txt`, `${checkpoint}:new/untracked`]),
    `staged in ${name}${name}`,
  );
}

/** Kills removals and restores at random moments, and checks that nothing is lost. */
export async function killRemovals(box: Sandbox, kills: number, seed: number): Promise<string> {
  await box.initRepo({ "a.txt": "a\n", ".gitignore": ".env\ndata/\n" });
  const jobs = await Array.fromAsync(
    ["dirty", "detached", "finished"] as const,
    (name) => makeJob(box, name),
  );
  const runToEnd = async (job: Job) => {
    const elapsed = await timeOf(() => box.ok(nextCommand(job)));
    await checkJob(box, job);
    return elapsed;
  };
  // Nothing happens before the program has loaded, so the kills aim at the rest of a run.
  const loaded = 0.8 * await timeOf(() => box.ok(["--version"]));
  const whole = { removals: await runToEnd(jobs[0]), restores: await runToEnd(jobs[0]) };
  const killed = { removals: 0, restores: 0 };
  const dice = await fc.sample(
    fc.noBias(fc.tuple(fc.constantFrom(...jobs), fc.nat(1000), fc.boolean())),
    { seed, numRuns: 10 * kills },
  );
  for (const [job, permille, withGit] of dice) {
    if (killed.removals + killed.restores === kills) break;
    const kind = job.isTrashed ? "restores" : "removals";
    if (killed[kind] >= kills / 2) {
      await runToEnd(job);
      continue;
    }
    const streams = { stdin: "null", stdout: "null", stderr: "null" } as const;
    const cleat = box.spawn(nextCommand(job), {}, { ...streams, detached: true });
    const group = groupOf(cleat);
    await sleep(loaded + (whole[kind] - loaded) * permille / 1000);
    const { signal, code } = await kill(withGit ? group : cleat);
    if (signal === "SIGKILL") killed[kind]++;
    else assert.equal(code, 0, `${nextCommand(job).join(" ")} failed`);
    await checkJob(box, job);
  }
  assert.equal(killed.removals + killed.restores, kills, "Too many runs ended before their kill");
  for (const job of jobs) {
    if (job.isTrashed) await runToEnd(job);
    assert.equal(job.isTrashed, false);
  }
  assert.doesNotMatch(await box.git(["worktree", "list"]), /locked|prunable/);
  await box.git(["fsck", "--no-dangling"]);
  return `Nothing was lost in ${killed.removals} killed removals and ${killed.restores} killed restores`;
}
