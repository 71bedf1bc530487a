import { identityOf, type Which } from "../../../jobs/which_workspace.ts";
import { printable } from "../../../system/text.ts";
import type { EnsureOptions } from "../../../workspaces/create/ensure.ts";
import { command, text } from "../../command.ts";
import { jobArg } from "../../parameters.ts";
import { enterRepository, remoteFlag, startFlags, whichFlags } from "../../workspace_args.ts";

export const ensure = command<
  Which & Pick<EnsureOptions, "base" | "branch" | "pr" | "remote" | "restore" | "from">,
  [string?]
>({
  brief: "Make a workspace or restore one, and print its path",
  details:
    "If the workspace exists, it only prints the path, so it is safe to repeat. A new workspace gets the ignored files that .worktreeinclude names. The command after --, or else the one in `git config cleat.setup`, runs in the workspace until it has succeeded once.",
  usage: ["<name> [flags] [-- SET-UP COMMAND...]"],
  examples: [
    'cd "$(cleat workspace ensure fix-auth -- npm ci)"',
    "cleat workspace ensure fix-auth --restore",
    "cleat workspace ensure review --branch bob/fix",
    "cleat workspace ensure review --pr https://github.com/acme/app/pull/42",
  ],
  args: [jobArg],
  flags: {
    ...startFlags,
    remote: remoteFlag,
    restore: { brief: "Bring back the work from the trash, or from a later checkpoint" },
    from: text(
      "ID",
      "With --restore: bring back the removal that has this id in `workspace trash`",
    ),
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
