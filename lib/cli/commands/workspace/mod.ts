import { identityOf } from "../../../jobs/which_workspace.ts";
import { readPayload } from "../../../agents/stdin.ts";
import { command, group } from "../../command.ts";
import { enterRepository } from "../../workspace_args.ts";
import { diff } from "./diff.ts";
import { ensure } from "./ensure.ts";
import { id, retire } from "./identity.ts";
import { list } from "./list.ts";
import { merge } from "./merge.ts";
import { checkpoint, describeRemoval, prune, remove } from "./remove.ts";
import { trash } from "./trash.ts";

const hook = command({
  brief: "Serve Claude Code's WorktreeCreate and WorktreeRemove",
  details:
    "`cleat install claude --worktrees` wires this. Unlike other hooks, it exits 1 on failure.",
  examples: [`echo '{"hook_event_name":"WorktreeCreate","name":"x"}' | cleat workspace hook`],
  noJson: true,
  async run(context) {
    const { readWorktreeCall } = await import("../../../workspaces/worktree_hook.ts");
    const call = await readWorktreeCall(await readPayload());
    const workspaces = await enterRepository(context, call.dir);
    if ("asker" in call) {
      return describeRemoval(await workspaces.remove(call.dir, call)).forEach(context.note);
    }
    context.print(
      (await workspaces.ensure(identityOf(workspaces.repo, call.name), call.options)).path,
    );
  },
});

export const workspace = group({
  brief: "List, make, remove and restore the jobs' git worktrees",
  sections: { COMMANDS: { list, ensure, diff, merge, checkpoint, remove, prune, trash } },
  forScripts: { retire, id, hook },
  aliases: { rm: "remove", ls: "list" },
  examples: [
    "cleat workspace list",
    "cleat workspace remove fix-auth",
    "cleat workspace ensure fix-auth --restore",
  ],
});
