// The user's check. It runs in the workspace, which has the dependencies, and counts only if the
// files there were exactly the result's, before it and after it.
import { Failure, quoted, unlessBug } from "../../system/error.ts";
import { exists, fileInfo } from "../../system/files.ts";
import { fileTraits } from "../../system/platform.ts";
import { someOf } from "../../system/text.ts";
import { sendable } from "../../system/signals.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { endCommand, runInTree } from "../tree/user_command.ts";
import type { WorkspaceKey } from "../clone/layout.ts";
import { readIndexEntries, unhide, withIndexCopy } from "../tree/snapshot.ts";

/** How much of a failed check's output its error holds. A summary comes last. */
const OUTPUT_CHARACTERS = 64 * 1024;

/** The tracked files and submodules that differ from HEAD, whatever a setting or an index flag hides. */
function differences({ git: main }: Repository, tree: Tree): Promise<string[]> {
  // A disk that has no modes shows every file as executable.
  const hasModes = !((fileInfo(`${tree.path}/.git`)?.mode ?? 0o100) & 0o100) &&
    fileTraits().hasModes;
  const git = (hasModes ? main.with("core.fileMode=true") : main).at(tree).with(
    "core.ignoreStat=false",
  ).with("core.checkStat=default")
    .with("core.trustctime=true");
  return withIndexCopy(tree, async (env) => {
    await unhide(git, env, await readIndexEntries(git, env));
    const flags = ["-z", "--no-renames", "-uno", "--ignore-submodules=untracked"];
    const lines = await git.list(["status", "--porcelain", ...flags], { env });
    return lines.map((line) => line.slice(3));
  });
}

/** The files that would change on `target`, and that a sparse checkout leaves out. */
async function leftOut({ git: main }: Repository, tree: Tree, target: string): Promise<string[]> {
  const git = main.at(tree);
  const skipped = (await readIndexEntries(git)).filter(({ tag }) => /s/i.test(tag));
  if (!skipped.length) return [];
  const changed = new Set(await git.changedFiles(target, "HEAD"));
  return skipped.map(({ file }) => file).filter((file) =>
    changed.has(file) && !exists(`${tree.path}/${file}`)
  );
}

/** Throws if a check would run on other files than those that would land on the commit `target`. */
export async function checkExact(
  repository: Repository,
  tree: Tree,
  target: string,
): Promise<void> {
  const unseen = await leftOut(repository, tree, target);
  if (unseen.length) {
    throw new Failure(
      "uncommitted",
      `The check would not see ${
        someOf(unseen)
      }, which the job changes outside its sparse checkout`,
      { fix: `Add the folders with \`git sparse-checkout add\` in ${tree.path}` },
    );
  }
  const files = await differences(repository, tree);
  if (!files.length) return;
  throw new Failure(
    "uncommitted",
    `The check would not run on what lands, since ${someOf(files)} in ${tree.path} ` +
      "differs from the commit",
    {
      // Updating one may need the network, which a merge never uses.
      fix: files.some((file) => exists(`${tree.path}/${file}/.git`))
        ? "Run `git submodule update --recursive` there, and merge again"
        : "Commit that, or take it away. An index flag or core.fileMode hides it from `git status`",
    },
  );
}

/** A signal that is sent to cleat alone ends the check too. */
async function endingOnSignal<T>(tree: Tree, work: () => Promise<T>): Promise<T> {
  const names = sendable("SIGINT", "SIGTERM", "SIGHUP");
  let received: Deno.Signal | undefined;
  const listeners = names.map((name) =>
    [name, () => {
      received = name;
      endCommand(tree).catch(unlessBug);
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

/** Throws unless the command passes, and leaves the tracked files as they were. */
export async function runCheck(
  repository: Repository,
  key: WorkspaceKey,
  tree: Tree,
  command: string[],
  relaysSignals: boolean,
): Promise<void> {
  const decoder = new TextDecoder();
  let output = "";
  const onShown = (chunk: Uint8Array) => {
    output = (output + decoder.decode(chunk, { stream: true })).slice(-OUTPUT_CHARACTERS);
  };
  const check = () => runInTree(repository, key, tree, command, { onShown });
  const failed = await (relaysSignals ? endingOnSignal(tree, check) : check());
  if (failed) {
    throw new Failure(
      "check_failed",
      `The check ${quoted(command.join(" "))} ${failed.cause}, so nothing was merged`,
      {
        fix: failed.hasStarted
          ? `${tree.path} holds what was checked. Commit a fix there, and merge again`
          : "Give the command's words with no quotes around them all, or as `sh -c '...'`. " +
            "A program in the workspace needs ./ in front of its name",
        output,
      },
    );
  }
  const files = await differences(repository, tree);
  if (!files.length) return;
  throw new Failure(
    "uncommitted",
    `${someOf(files)} changed during the check, so nothing was merged`,
    { fix: `Commit that in ${tree.path}, or take it away, and merge again` },
  );
}
