import { printable } from "../../../base/text.ts";
import type { EnsureOptions } from "../../../workspaces/ensure.ts";
import { command, required, text } from "../../command.ts";
import { fieldLines } from "../../table.ts";
import { enterRepository, identityOf, type Which, whichFlags } from "../../workspace_args.ts";

const nameArg = text("name", "The job's name. A / becomes +");
const WHICH = "(<name> | --key K --external-id X [--generation G])";

export const ensure = command<Which & Omit<EnsureOptions, "setup">, [string?]>({
  brief: "Find or make a job's worktree, and print its path",
  details:
    "Safe to repeat, and to run from many processes at once. The command after -- runs in the\n" +
    "worktree until it has succeeded once. Files that .worktreeinclude names are copied in.",
  usage: [`${WHICH} [--base REF] [--remote R] [--restore] [-- SETUP CMD...]`],
  examples: [
    'cd "$(cleat workspace ensure fix-auth -- npm ci)"',
    "cleat workspace ensure --key login --external-id TICKET-7 --remote origin",
  ],
  args: [nameArg],
  flags: {
    base: text("REF", "What a new workspace starts from (default HEAD)"),
    remote: text("R", "Agree with other machines through this git remote"),
    restore: { brief: "Bring back the work of the last checkpoint or removal" },
    ...whichFlags,
  },
  trailing: true,
  collects: true,
  async run(context, flags, name) {
    const workspaces = await enterRepository(context);
    const { base, remote, restore } = flags;
    const workspace = await workspaces.ensure(identityOf(workspaces.repo, name, flags), {
      base,
      remote,
      restore,
      setup: context.trailing,
    });
    // A script needs the path exactly.
    context.result(
      workspace,
      () => [Deno.stdout.isTerminal() ? printable(workspace.path) : workspace.path],
    );
  },
});

export const id = command<Which, [string?]>({
  brief: "Show a job's identity, and make nothing",
  usage: [WHICH],
  examples: ["cleat workspace id --repo acme/app --key login --external-id TICKET-7 --json"],
  args: [nameArg],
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
  args: [nameArg],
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
