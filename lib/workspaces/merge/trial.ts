// A check runs in the workspace, which has the dependencies, with the result of the merge on a
// detached HEAD. The job's branch does not move. A record in the admin folder tells the next command
// how to go back, should this one be killed.
import * as v from "valibot";
import { Failure, quoted, tolerate } from "../../base/error.ts";
import { exists, remove } from "../../base/files.ts";
import { lazy } from "../../base/schema.ts";
import { someOf } from "../../base/text.ts";
import { readRecord, type RecordKind, writeRecord } from "../../state/record.ts";
import { adminFolders, pathOf, type Tree } from "../git/admin.ts";
import { type Git, gitFailure, type GitOutput } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { endCommand, runInTree } from "../job/user_command.ts";
import type { Slot } from "../layout.ts";
import { setAside } from "../save/saved_refs.ts";
import { contentsAt, readContents, replaceContents } from "../save/snapshot.ts";

export interface Trial {
  slot: Slot;
  /** The branch that was checked out, if any, and its commit. */
  branch: string | null;
  tip: string;
  result: string;
}

/** While it is switching, the files are partly one commit's and partly the other's. */
const TRIAL: RecordKind<Trial & { isSwitching: boolean }> = {
  format: 1,
  schema: lazy(() => {
    const text = v.string();
    return v.looseObject({
      slot: text,
      branch: v.nullable(text),
      tip: text,
      result: text,
      isSwitching: v.boolean(),
    });
  }),
};

function recordIn(admin: string): string {
  return `${admin}/cleat-merging`;
}

function note({ admin }: Tree, trial: Trial, isSwitching: boolean): void {
  writeRecord(recordIn(admin), TRIAL, { ...trial, isSwitching });
}

function switchTo(git: Git, { path }: Tree, ...where: string[]): Promise<GitOutput> {
  const flags = ["-q", "--no-guess", "--no-overwrite-ignore", "--no-recurse-submodules"];
  return git.in(path).withoutHooks().attempt(["switch", ...flags, ...where]);
}

/** Updating one may need the network, which a merge never uses. */
async function mentionSubmodules({ git, note }: Repository, { path }: Tree): Promise<void> {
  if (!exists(`${path}/.gitmodules`)) return;
  const stale = await git.in(path).list([
    "diff-files",
    "-z",
    "--name-only",
    "--ignore-submodules=dirty",
  ]);
  if (stale.length) {
    note(
      `The submodule ${
        someOf(stale)
      } is not at the merged commit. \`git submodule update\` moves it`,
    );
  }
}

/** Changes that do not touch the merged files stay in the tree. Otherwise all go to a saved ref. */
async function goBack(
  repository: Repository,
  tree: Tree,
  trial: Trial,
  isTorn: boolean,
): Promise<void> {
  const { git } = repository;
  const { branch, tip, result } = trial;
  const [head, ref] = await Promise.all([
    git.at(tree).commitOf("HEAD"),
    git.at(tree).ask(["symbolic-ref", "-q", "HEAD"]),
  ]);
  if ((head !== tip && head !== result) || (ref && ref !== `refs/heads/${branch}`)) {
    repository.note(
      `HEAD in ${tree.path} has moved since a merge checked it, and stays there. The job is still at ${
        branch ?? tip
      }`,
    );
    return remove(recordIn(tree.admin));
  }
  note(tree, trial, true);
  const where = branch ? ["--end-of-options", branch] : ["--detach", tip];
  if (isTorn || (await switchTo(git, tree, ...where)).code !== 0) {
    const now = await readContents(git, tree);
    await setAside(repository, trial, { ...now, branch: branch ?? "HEAD" });
    if (!isTorn) {
      repository.note(
        "Changes were in the way of going back, so all are taken out of the tree. `git stash apply` of that ref brings them back",
      );
    }
    await replaceContents(git, tree, now, await contentsAt(git, tip), true);
    await switchTo(git, tree, ...where);
  }
  remove(recordIn(tree.admin));
}

/** Ctrl-C ends the command, and this process only once `work` has tidied up. */
async function outlastingSignals<T>(tree: Tree, work: () => Promise<T>): Promise<T> {
  const names: Deno.Signal[] = Deno.build.os === "windows" ? [] : ["SIGINT", "SIGTERM", "SIGHUP"];
  let received: Deno.Signal | undefined;
  const listeners = names.map((name) =>
    [name, () => {
      received = name;
      endCommand(tree).catch(() => {});
    }] as const
  );
  for (const listener of listeners) Deno.addSignalListener(...listener);
  const outcome = await work().finally(() => {
    for (const listener of listeners) Deno.removeSignalListener(...listener);
  });
  if (!received) return outcome;
  Deno.kill(Deno.pid, received);
  throw new Failure("check_failed", `The check was ended by ${received}, so nothing was merged`);
}

/** Runs the check on the result, and puts the tree back. Throws unless it has passed. */
export async function runCheck(
  repository: Repository,
  tree: Tree,
  trial: Trial,
  command: string[],
): Promise<void> {
  const { slot, tip, result } = trial;
  const check = () => runInTree(repository, slot, tree, command);
  const failed = await outlastingSignals(tree, async () => {
    if (tip === result) return await check();
    note(tree, trial, true);
    const output = await switchTo(repository.git, tree, "--detach", result);
    if (output.code !== 0) {
      await goBack(repository, tree, trial, false);
      throw gitFailure(["switch"], output);
    }
    note(tree, trial, false);
    await mentionSubmodules(repository, tree);
    try {
      return await check();
    } finally {
      await goBack(repository, tree, trial, false);
    }
  });
  if (!failed) return;
  throw new Failure(
    "check_failed",
    `The check ${quoted(command.join(" "))} ${failed.cause}, so nothing was merged`,
    {
      fix: tip === result ? undefined : `It ran on ${result.slice(0, 12)}, the result of the merge`,
    },
  );
}

/** Moves the job's branch on to what has landed, for a workspace that stays. */
export async function advance(repository: Repository, tree: Tree, trial: Trial): Promise<void> {
  note(tree, trial, true);
  const output = await switchTo(repository.git, tree, "-C", trial.branch!, trial.result);
  remove(recordIn(tree.admin));
  if (output.code === 0) return await mentionSubmodules(repository, tree);
  repository.note(`${trial.branch} stays where it was: ${gitFailure(["switch"], output).message}`);
}

function trialsIn({ commonDir }: Repository): [Tree, Trial & { isSwitching: boolean }][] {
  return adminFolders(commonDir).flatMap((admin) => {
    const trial = tolerate(() => {}, () => readRecord(recordIn(admin), TRIAL));
    const path = trial && pathOf(admin);
    return trial && path && exists(path) ? [[{ path, admin }, trial]] : [];
  });
}

export function slotsOnTrial(repository: Repository): Slot[] {
  return trialsIn(repository).map(([, { slot }]) => slot);
}

/** Puts back a tree whose merge was killed. Call it under the workspace's lock. */
export async function finishTrials(repository: Repository, slot: Slot): Promise<void> {
  for (const [tree, trial] of trialsIn(repository).filter(([, each]) => each.slot === slot)) {
    repository.note(`Putting back ${tree.path}, whose merge was cut short`);
    await endCommand(tree);
    for (const file of trial.isSwitching ? ["index", "HEAD", "reftable/tables.list"] : []) {
      remove(`${tree.admin}/${file}.lock`);
    }
    await goBack(repository, tree, trial, trial.isSwitching);
  }
}
