import { isInside, realPath } from "../../../system/path.ts";
import { printable } from "../../../system/text.ts";
import type { Merge } from "../../../workspaces/merge/merge.ts";
import { command, text } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import {
  enterWorkspace,
  localBranches,
  type Which,
  WHICH_TREE,
  whichFlags,
} from "../../workspace_args.ts";
import { describeRemoval } from "./remove.ts";

function describe({ target, from, to, removal, keptBecause }: Merge): string[] {
  const lines = [
    from === to
      ? `${target} has this work already, or the job changes nothing.`
      : `Merged into ${target}: ${from.slice(0, 12)}..${to.slice(0, 12)}`,
    ...keptBecause
      ? [`Kept the workspace: ${keptBecause}`, "After that, the same merge tidies up."]
      : [],
  ];
  return [...lines.map(printable), ...removal ? describeRemoval(removal, true) : []];
}

export const merge = command<Which & { squash: boolean; into?: string; keep: boolean }, [string?]>({
  brief: "Land a job on its target branch, and remove its workspace",
  details:
    "For the check after --, the job moves on to the result of the merge, and stays there if it fails.\n" +
    "The target gets exactly the files that passed, or does not change at all. It never pushes.",
  usage: [`${WHICH_TREE} [--squash] [--into B] [--keep] [-- CHECK...]`],
  examples: ["cleat workspace merge fix-auth --squash -- npm test"],
  args: [workspaceArg],
  flags: {
    squash: { brief: "Land the work as one commit" },
    into: text(
      "B",
      "The local branch to move (default: the one that it was made from)",
      localBranches,
    ),
    keep: { brief: "Leave the workspace" },
    ...whichFlags,
  },
  trailing: true,
  async run(context, { squash, into, keep, ...which }, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, which);
    const cwd = realPath(".");
    const result = await workspaces.merge(job, { squash, into, keep, check: context.trailing });
    context.result(result, () => describe(result));
    if (result.removal && isInside(cwd, result.path)) {
      context.note("Your shell is in the removed folder, so cd out of it");
    }
  },
});
