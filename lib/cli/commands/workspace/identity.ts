// The commands that act on a job's identity, and need no worktree.
import { identityOf, type Which } from "../../../jobs/which_workspace.ts";
import { command, required, text } from "../../command.ts";
import { jobArg } from "../../parameters.ts";
import { fieldLines } from "../../table.ts";
import { enterRepository, WHICH, whichFlags } from "../../workspace_args.ts";

export const id = command<Which, [string?]>({
  brief: "Show a job's identity, and make nothing",
  usage: [WHICH],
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
  brief: "Delete a finished job's ref from a remote",
  details: "Its last checkpoint is kept in a local ref. No worktree is touched.",
  usage: [`${WHICH} --remote R`],
  examples: ["cleat workspace retire --key login --external-id TICKET-7 --remote origin"],
  args: [jobArg],
  flags: { remote: required(text("R", "The git remote")), ...whichFlags },
  async run(context, flags, name) {
    const workspaces = await enterRepository(context);
    const result = await workspaces.retire(identityOf(workspaces.repo, name, flags), flags.remote);
    context.result(result, () => [
      result.retired ? "Retired." : "The remote does not have that job.",
      ...result.savedRef ? [`Its last checkpoint is in ${result.savedRef}`] : [],
    ]);
  },
});
