import type { Which } from "../../../jobs/which_workspace.ts";
import { type Finished, finishJob } from "../../../jobs/finish.ts";
import { resolveStateDir } from "../../../state/state_dir.ts";
import { isInside, realPath } from "../../../system/path.ts";
import { printable, someOf } from "../../../system/text.ts";
import { command, text } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { enterWorkspace, localBranches, whichFlags } from "../../workspace_args.ts";
import { forward } from "../../hosts/forward.ts";

/** The trash and the saved history are what every merge leaves, so only the JSON names them. */
function describe({ target, from, to, stopped, removal, keptBecause }: Finished): string[] {
  const isNew = from !== to;
  const sentences = [
    isNew
      ? `Merged into ${target}: ${from.slice(0, 12)}..${to.slice(0, 12)}.`
      : `The job is already merged into ${target}.`,
    stopped.length && `Stopped ${someOf(stopped.map(({ agent }) => agent))}.`,
    // An earlier merge may have removed it.
    removal && (isNew ? "Removed the workspace." : "Its workspace is removed."),
    removal?.keptBranch && `The branch ${removal.keptBranch} stays.`,
  ];
  return [
    sentences.filter(Boolean).join(" "),
    keptBecause && `Kept the workspace: ${keptBecause}`,
    removal?.savedRef && `Saved what came after the merge in ${removal.savedRef}`,
    removal?.processes.length && `Still running in it: ${someOf(removal.processes)}`,
  ].flatMap((line) => line ? printable(line) : []);
}

export const merge = command<
  Which & { commit?: string; stop: boolean; squash: boolean; into?: string; keep: boolean },
  [string?]
>({
  brief: "Merge a job's work, and remove its workspace",
  details:
    "The work lands on the branch that the job was started from. Nothing is pushed.\n\nThe words after -- are a check, such as your tests. cleat merges that branch into the job and runs the check in the workspace. If the check fails, your branch does not change, and you can fix the job and merge again.",
  usage: ["<job> [flags] [-- CHECK...]"],
  examples: [
    'cleat merge fix-auth --commit "Fix the token refresh" --stop -- npm test',
    "cleat merge fix-auth --squash",
  ],
  args: [workspaceArg],
  flags: {
    commit: text("MSG", "First commit all uncommitted work, including untracked files"),
    stop: { brief: "After the merge, end the job's idle agents" },
    squash: { brief: "Land the work as one commit" },
    into: text(
      "B",
      "Merge into this local branch instead",
      localBranches,
    ),
    keep: { brief: "Keep the workspace after the merge" },
    ...whichFlags,
  },
  trailing: true,
  far: (context, job, words) => forward(context, job, ["merge", ...words]),
  async run(context, { commit, stop, squash, into, keep, ...which }, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, which);
    const cwd = realPath(".");
    const stateDir = resolveStateDir(context.flags.stateDir);
    const options = {
      commit,
      stop,
      squash,
      into,
      keep,
      check: context.trailing,
      relaysSignals: true,
    };
    const result = await finishJob(stateDir, workspaces, job, options, context.warn);
    context.result(result, () => describe(result));
    if (result.removal && isInside(cwd, result.path)) {
      context.note("Your shell is in the removed folder, so cd out of it");
    }
  },
});
