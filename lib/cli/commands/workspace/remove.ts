import type { Which } from "../../../jobs/which_workspace.ts";
import { printable, someOf } from "../../../system/text.ts";
import type { Pruned } from "../../../workspaces/prune.ts";
import { restoreCommand } from "../../../workspaces/clone/layout.ts";
import type { Removal } from "../../../workspaces/remove/remove.ts";
import { command, timeSpan } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { tilde } from "../../words.ts";
import { enterRepository, enterWorkspace, WHICH_TREE, whichFlags } from "../../workspace_args.ts";

export function describeRemoval(removal: Removal, isMerged = false): string[] {
  const { removed, path, savedRef, savedFiles, keptBranch, savedHistory, trash } = removal;
  const hasWork = savedRef ?? (isMerged ? null : keptBranch ?? savedFiles);
  return [
    removed ? `Removed ${tilde(path!)}` : "There is no such worktree, so nothing was removed.",
    trash && `  Moved it to ${tilde(trash)}`,
    removed && keptBranch && `  Kept the branch ${keptBranch}`,
    savedRef && `  Saved its work in ${savedRef}`,
    savedHistory && `  Saved the commits that no branch has in ${savedHistory}`,
    savedFiles && `  Saved files that no ref holds in ${tilde(savedFiles)}`,
    removal.processes.length && `  Still running in it: ${someOf(removal.processes)}`,
    removed && hasWork && `  To get it back: ${restoreCommand(path!)}`,
  ].flatMap((line) => line ? printable(line) : []);
}

export const checkpoint = command<Which, [string?]>({
  brief: "Save a workspace's uncommitted work to a ref, and print the ref",
  details:
    "It touches neither the index nor the files. If the workspace has a remote, the checkpoint is\n" +
    "pushed there, untracked files included. Ignored files are never saved or pushed.",
  examples: ["cleat workspace checkpoint fix-auth", "cleat workspace checkpoint ."],
  usage: [WHICH_TREE],
  args: [workspaceArg],
  flags: whichFlags,
  async run(context, flags, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, flags);
    const result = await workspaces.checkpoint(job);
    context.result(result, () => [result.ref]);
  },
});

export const remove = command<
  Which & { force: boolean; purge: boolean; noTeardown: boolean },
  [string?]
>({
  brief: "Move a workspace to the trash, and save its work",
  details:
    "Refuses while an agent is inside. An unmerged branch stays, and so does the job on its remote.\n" +
    "No file is deleted: the whole tree stays in the trash for 14 days.",
  examples: ["cleat workspace remove fix-auth", "cleat workspace remove fix-auth --purge"],
  usage: [`${WHICH_TREE} [--purge]`],
  args: [workspaceArg],
  flags: {
    purge: { brief: "Skip the trash: keep only uncommitted work and small ignored files" },
    force: { brief: "Go on where cleat cannot tell whether an agent is inside" },
    noTeardown: { brief: "Do not run git's cleat.teardown" },
    ...whichFlags,
  },
  async run(context, { force, purge, noTeardown, ...which }, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, which, { isRemoval: true });
    const removal = await workspaces.remove(job, { force, purge, skipTeardown: noTeardown });
    context.result(removal, () => describeRemoval(removal));
  },
});

function describePruned(result: Pruned, dryRun: boolean, merged: boolean): string[] {
  const path = printable(tilde(result.path!));
  if (!result.removed) return [`Kept ${path}: ${printable(result.reason!)}`];
  if (!result.wasLeftover) {
    return dryRun ? [`Would remove ${path}`] : describeRemoval(result, merged);
  }
  const [, ...details] = describeRemoval(result, true);
  return [`${dryRun ? "Would clear" : "Cleared"} what was left of ${path}`, ...details];
}

export const prune = command<{ merged: boolean; olderThan?: number; dryRun: boolean }>({
  brief: "Remove workspaces in bulk, and say why each other one stays",
  details:
    "Each goes as with `remove`. With no filter, that is every one that no agent is in,\nand whose conversation `cleat resume` does not offer.",
  examples: ["cleat workspace prune --merged --dry-run", "cleat workspace prune --older-than 7d"],
  flags: {
    merged: { brief: "Only clean ones whose commits are merged, and what removed ones left" },
    olderThan: timeSpan("Only those unused for this long, such as 7d"),
    dryRun: { brief: "Decide, and remove nothing" },
  },
  async run(context, { merged, olderThan, dryRun }) {
    const results = await (await enterRepository(context)).prune({
      merged,
      olderThanMs: olderThan,
      dryRun,
    });
    const lines = results.flatMap((result) => describePruned(result, dryRun, merged));
    context.result(results, () => lines.length ? lines : ["This repository has no workspaces."]);
  },
});
