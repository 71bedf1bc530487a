import { basename, dirname } from "../../../base/path.ts";
import { printable } from "../../../base/text.ts";
import { DEFAULT_NAMESPACE } from "../../../workspaces/identity.ts";
import { parseExternalName } from "../../../workspaces/layout.ts";
import type { Removal } from "../../../workspaces/save/remove.ts";
import { command, required, timeSpan } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { tilde } from "../../words.ts";
import { enterRepository, enterWorkspace, namespaceFlag } from "../../workspace_args.ts";

function restoreCommand(path: string): string {
  const [namespace, name] = [basename(dirname(path)), basename(path)];
  const isExternal = parseExternalName(name)?.namespace === namespace;
  const flag = namespace === DEFAULT_NAMESPACE ? "" : ` --namespace ${namespace}`;
  return `cleat workspace ensure ${
    isExternal ? "--key <key> --external-id <id>" : name
  }${flag} --restore`;
}

export function describeRemoval(
  { removed, path, savedRef, savedFiles, keptBranch }: Removal,
): string[] {
  if (!removed) return ["There is no such worktree, so nothing was removed."];
  return [
    `Removed ${tilde(path!)}`,
    keptBranch && `  Kept the branch ${keptBranch}`,
    savedRef && `  Saved its work in ${savedRef}`,
    savedFiles && `  Saved its ignored files in ${tilde(savedFiles)}`,
    savedRef && `  To get it back: ${restoreCommand(path!)}`,
  ].flatMap((line) => line ? printable(line) : []);
}

export const checkpoint = command<{ namespace?: string }, [string]>({
  brief: "Save a workspace's uncommitted work to a ref, and print the ref",
  details:
    "It touches neither the index nor the files. If the workspace has a remote, the checkpoint is\n" +
    "pushed there, untracked files included. Ignored files are never saved or pushed.",
  examples: ["cleat workspace checkpoint fix-auth", "cleat workspace checkpoint ."],
  args: [required(workspaceArg)],
  flags: { namespace: namespaceFlag },
  async run(context, { namespace }, ws) {
    const [workspaces, path] = await enterWorkspace(context, ws, namespace);
    const result = await workspaces.checkpoint(path);
    context.result(result, () => [result.ref]);
  },
});

export const remove = command<{ namespace?: string }, [string]>({
  brief: "Save a workspace's work, and remove its worktree",
  details:
    "Refuses while an agent is inside. An unmerged branch stays, and so does the job on its remote.\n" +
    "Ignored folders such as node_modules, and ignored files over 1 MiB, are deleted unless\n.worktreeinclude names them.",
  examples: ["cleat workspace remove fix-auth"],
  args: [required(workspaceArg)],
  flags: { namespace: namespaceFlag },
  async run(context, { namespace }, ws) {
    const [workspaces, path] = await enterWorkspace(context, ws, namespace);
    const removal = await workspaces.remove(path);
    context.result(removal, () => describeRemoval(removal));
  },
});

export const prune = command<{ merged: boolean; olderThan?: number; dryRun: boolean }>({
  brief: "Remove workspaces in bulk, and say why each other one stays",
  details: "Each goes as with `remove`. With no filter, that is every one that no agent is in.",
  examples: ["cleat workspace prune --merged --dry-run", "cleat workspace prune --older-than 7d"],
  flags: {
    merged: { brief: "Only clean ones that are merged, by a squash too" },
    olderThan: timeSpan("Only those unused for this long, such as 7d"),
    dryRun: { brief: "Decide, and remove nothing" },
  },
  async run(context, { merged, olderThan, dryRun }) {
    const results = await (await enterRepository(context)).prune({
      merged,
      olderThanMs: olderThan,
      dryRun,
    });
    const lines = results.flatMap((result) =>
      result.removed && !dryRun ? describeRemoval(result) : printable(
        result.removed
          ? `Would remove ${tilde(result.path!)}`
          : `Kept ${tilde(result.path!)}: ${result.reason}`,
      )
    );
    context.result(results, () => lines.length ? lines : ["This repository has no workspaces."]);
  },
});
