import type { Which } from "../../../jobs/which_workspace.ts";
import { type Finished, finishJob } from "../../../jobs/finish.ts";
import { resolveStateDir } from "../../../state/state_dir.ts";
import { exists } from "../../../system/files.ts";
import { isInside, realPath } from "../../../system/path.ts";
import { printable, someOf } from "../../../system/text.ts";
import { command, text } from "../../command.ts";
import { workspaceArg } from "../../parameters.ts";
import { enterWorkspace, localBranches, WHICH_TREE, whichFlags } from "../../workspace_args.ts";
import { forward } from "../../hosts/forward.ts";

/** The trash and the saved history are what every merge leaves, so only the JSON names them. */
function describe(
  { target, from, to, stopped, removal, keptBecause }: Finished,
  wasThere: boolean,
): string[] {
  if (!wasThere) {
    return [printable(`The job is already merged into ${target}, and its workspace removed.`)];
  }
  const isNew = from !== to;
  const sentences = [
    isNew && `Merged into ${target}: ${from.slice(0, 12)}..${to.slice(0, 12)}.`,
    stopped.length && `Stopped ${someOf(stopped.map(({ agent }) => agent))}.`,
    removal && "Removed the workspace.",
    !isNew && `${removal ? "Its" : "The job's"} work was already merged into ${target}.`,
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
  brief: "Land a job on its target branch, and remove its workspace",
  details:
    "For the check after --, the job moves on to the result of the merge, and stays there if it fails.\n" +
    "The target gets exactly the files that passed, or does not change at all. It never pushes.",
  usage: [`${WHICH_TREE} [--commit MSG] [--stop] [--squash] [--into B] [--keep] [-- CHECK...]`],
  examples: [
    'cleat merge fix-auth --commit "Fix the token refresh" --stop -- npm test',
    "cleat merge fix-auth --squash",
  ],
  args: [workspaceArg],
  flags: {
    commit: text("MSG", "First commit what is left, untracked files too, through git's hooks"),
    stop: { brief: "Once it has landed, end the job's idle agents" },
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
  far: (context, job, words) => forward(context, job, ["merge", ...words]),
  async run(context, { commit, stop, squash, into, keep, ...which }, ws) {
    const [workspaces, job] = await enterWorkspace(context, ws, which);
    const cwd = realPath(".");
    const wasThere = typeof job !== "string" ||
      [workspaces.folder, ...workspaces.formerFolders].some((folder) =>
        exists(job.replace(workspaces.folder, folder))
      );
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
    context.result(result, () => describe(result, wasThere || result.from !== result.to));
    if (result.removal && isInside(cwd, result.path)) {
      context.note("Your shell is in the removed folder, so cd out of it");
    }
  },
});
