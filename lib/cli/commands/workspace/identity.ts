// The commands that act on a job's identity, and need no worktree.
import { identityOf, type Which } from "../../../jobs/which_workspace.ts";
import { command, required } from "../../command.ts";
import { jobArg } from "../../parameters.ts";
import { fieldLines } from "../../table.ts";
import { enterRepository, remoteFlag, whichFlags } from "../../workspace_args.ts";

export const id = command<Which, [string?]>({
  brief: "Print a job's identity, without making a workspace",
  examples: ["cleat workspace id --repo acme/app --key login --external-id TICKET-7 --json"],
  args: [jobArg],
  flags: whichFlags,
  async run(context, flags, name) {
    const repo = flags.repo ?? (await enterRepository(context)).repo;
    const identity = identityOf(repo, name, flags);
    context.result(identity, () => fieldLines(identity));
  },
});

export const retire = command<Which & { remote: string }, [string?]>({
  brief: "Delete a finished job from a git remote",
  details: "Its last checkpoint is kept in a local ref. No worktree is touched.",
  usage: ["<name> --remote R"],
  examples: ["cleat workspace retire --key login --external-id TICKET-7 --remote origin"],
  args: [jobArg],
  flags: { remote: required(remoteFlag), ...whichFlags },
  async run(context, flags, name) {
    const workspaces = await enterRepository(context);
    const result = await workspaces.retire(identityOf(workspaces.repo, name, flags), flags.remote);
    context.result(result, () => [
      result.retired ? "Retired." : "The remote does not have that job.",
      ...result.savedRef ? [`Its last checkpoint is in ${result.savedRef}`] : [],
    ]);
  },
});
