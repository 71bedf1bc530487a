import type { Which } from "../../../jobs/which_workspace.ts";
import { printable, someOf } from "../../../system/text.ts";
import type { Pruned } from "../../../workspaces/prune.ts";
import { restoreCommand } from "../../../workspaces/clone/layout.ts";
import type { Removal } from "../../../workspaces/remove/remove.ts";
import { command, timeSpan } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { tilde } from "../../words.ts";
import { enterRepository, enterWorkspace, whichFlags } from "../../workspace_args.ts";

export function describeRemoval(removal: Removal, isMerged = false): string[] {
  const { removed, path, savedRef, savedFiles, keptBranch, savedHistory, trash } = removal;
  if (!removed && path) {
    const branch = keptBranch
      ? `Kept the branch ${keptBranch}`
      : "Its branch had no unmerged work, and is gone";
    const history = savedHistory ? `. Its other commits are in ${savedHistory}` : "";
    return [printable(`${tilde(path)} was removed earlier. ${branch}${history}`)];
  }
  const hasWork = savedRef ?? (isMerged ? null : keptBranch ?? savedFiles);
  return [
    removed
      ? `Removed ${tilde(path!)}`
      : "Nothing was removed: this repository has no such workspace. See `cleat workspace list`.",
    trash && `  Moved it to ${tilde(trash)}`,
    keptBranch && `  Kept the branch ${keptBranch}`,
    savedRef && `  Saved its work in ${savedRef}`,
    savedHistory && `  Saved the commits that no branch has in ${savedHistory}`,
    savedFiles && `  Saved files that no ref holds in ${tilde(savedFiles)}`,
    removal.processes.length && `  Still running in it: ${someOf(removal.processes)}`,
    hasWork && `  To get it back: ${restoreCommand(path!)}`,
  ].flatMap((line) => line ? printable(line) : []);
}

export const checkpoint = command<Which, [string?]>({
  brief: "Save a workspace's uncommitted work to a ref, and print the ref",
  details:
    "The workspace's files and index stay as they are. If the workspace was made with --remote, the checkpoint is pushed there, including untracked files. Ignored files are never saved or pushed.",
  examples: ["cleat workspace checkpoint fix-auth", "cleat workspace checkpoint ."],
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
    "The whole worktree stays in the trash for 14 days, and `cleat workspace ensure <name> --restore` brings it back. A branch that is not merged stays. The command refuses while an agent is inside.",
  examples: ["cleat workspace remove fix-auth", "cleat workspace remove fix-auth --purge"],
  args: [workspaceArg],
  flags: {
    purge: { brief: "Skip the trash: keep only uncommitted work and small ignored files" },
    force: { brief: "Remove it even if cleat cannot tell whether an agent is inside" },
    noTeardown: { brief: "Do not run the command in `git config cleat.teardown`" },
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
  brief: "Remove many workspaces at once",
  details:
    "Each workspace goes to the trash, as with `remove`. With no filter, that is every workspace, unless an agent is in it or `cleat resume` offers its conversation. It gives a reason for each workspace that stays.",
  examples: ["cleat workspace prune --merged --dry-run", "cleat workspace prune --older-than 7d"],
  flags: {
    merged: {
      brief:
        "Only clean workspaces whose commits are merged, and the merged branches of removed ones",
    },
    olderThan: timeSpan("Only workspaces in which no file has changed for this long, such as 7d"),
    dryRun: { brief: "Show what would go, and remove nothing" },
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
