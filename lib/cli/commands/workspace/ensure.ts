import { identityOf, type Which } from "../../../jobs/which_workspace.ts";
import { printable } from "../../../system/text.ts";
import type { EnsureOptions } from "../../../workspaces/create/ensure.ts";
import { command, text } from "../../command.ts";
import { jobArg } from "../../parameters.ts";
import { enterRepository, startFlags, WHICH, whichFlags } from "../../workspace_args.ts";

export const ensure = command<
  Which & Pick<EnsureOptions, "base" | "branch" | "pr" | "remote" | "restore" | "from">,
  [string?]
>({
  brief: "Find or make a job's worktree, and print its path",
  details:
    "Safe to repeat, and to run from many processes at once. The command after --, or else git's\n" +
    "cleat.setup, runs until it has succeeded once. Files that .worktreeinclude names are copied in.",
  usage: [
    `${WHICH} [--base REF | --branch B | --pr N] [--remote R] [--restore [--from ID]] [-- SETUP CMD...]`,
  ],
  examples: [
    'cd "$(cleat workspace ensure fix-auth -- npm ci)"',
    "cleat workspace ensure review --branch bob/fix",
    "cleat workspace ensure review --pr https://github.com/acme/app/pull/42",
    "cleat workspace ensure --key login --external-id TICKET-7 --remote origin",
  ],
  args: [jobArg],
  flags: {
    ...startFlags,
    remote: text("R", "Agree with other machines through this git remote"),
    restore: { brief: "Bring back the latest removal that has work, or a later checkpoint" },
    from: text("ID", "With --restore: another removal, by its id in `workspace trash`"),
    ...whichFlags,
  },
  trailing: true,
  collects: true,
  async run(context, flags, name) {
    const workspaces = await enterRepository(context);
    const { base, branch, pr, remote, restore, from } = flags;
    const workspace = await workspaces.ensure(identityOf(workspaces.repo, name, flags), {
      base,
      branch,
      pr,
      remote,
      restore,
      from,
      setup: context.trailing,
    });
    // A script needs the path exactly.
    context.result(
      workspace,
      () => [Deno.stdout.isTerminal() ? printable(workspace.path) : workspace.path],
    );
  },
});
