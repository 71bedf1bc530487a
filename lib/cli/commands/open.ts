import { realPath } from "../../base/path.ts";
import { openName } from "../../workflows/launch/open.ts";
import { followProject } from "../../workflows/launch/project.ts";
import { command, required, text } from "../command.ts";
import { agentFlag, nameArg } from "../parameters.ts";
import { enterRepository, identityOf } from "../workspace_args.ts";

interface Flags {
  agent?: string;
  workspace: boolean;
  forkFrom?: string;
  prompt?: string;
}

export const open = command<Flags, [string]>({
  brief: "Resume the conversation of a name, or start it",
  details:
    "It runs in the agent's own interface, in its first directory. The name binds at the first\n" +
    "prompt. Arguments after -- go to the agent, and are used again until you give others.",
  examples: [
    "cleat open fix-auth --agent codex --workspace",
    "cleat open fix-auth -- --model opus",
    'cleat open review --fork-from fix-auth --prompt "Review the change"',
  ],
  args: [required(nameArg)],
  flags: {
    agent: { ...agentFlag, brief: "The agent for a new name (default: the first on PATH)" },
    workspace: { brief: "Work in the worktree of this name, and make it if need be" },
    forkFrom: { ...nameArg, placeholder: "NAME", brief: "Start from a copy of that conversation" },
    prompt: text("TEXT", "Run this one prompt, headless"),
  },
  trailing: true,
  collects: true,
  async run(context, { agent, forkFrom, prompt, ...flags }, name) {
    const cwd = realPath(".");
    const workspaces = flags.workspace ? await enterRepository(context) : undefined;
    const dir = context.enter("episodes");
    const workspace = workspaces &&
      (async () => (await workspaces.ensure(identityOf(workspaces.repo, name))).path);
    const key = { project: await followProject(dir, cwd, context.note, true), name };
    await context.endLike(
      await openName(
        dir,
        { key, cwd, agent, forkFrom, prompt, workspace, args: context.trailing },
        context.note,
      ),
    );
  },
});
