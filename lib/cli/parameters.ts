import { adapters } from "../agents/all.ts";
import { readConversations } from "../conversations/conversations.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { listClosed } from "../conversations/episodes/query.ts";
import { jobOf, placeOf } from "../conversations/job_name.ts";
import { listNames } from "../conversations/names/bind.ts";
import { projectOf } from "../git/checkout.ts";
import { isUsable, likelyFolder } from "../git/tree_paths.ts";
import { skipProblem } from "../state/record.ts";
import { listDir } from "../system/files.ts";
import { usage } from "../system/error.ts";
import { hostsOf } from "../watch/hosts/list.ts";
import { DEFAULT_NAMESPACE } from "../workspaces/clone/identity.ts";
import { number, type Parameter, text } from "./command.ts";
import type { Context } from "./context.ts";

function namesIn(stateDir: string): string[] {
  return listNames(stateDir, projectOf("."), skipProblem).map(({ name }) => name);
}

function names(context: Context): string[] {
  return namesIn(context.enter("episodes"));
}

function jobs(context: Context): string[] {
  const stateDir = context.enter("episodes");
  const { open } = readConversations(stateDir, skipProblem);
  return [
    ...namesIn(stateDir),
    ...workspaces(),
    ...open.filter(({ cwd }) => cwd && placeOf(cwd).project !== projectOf("."))
      .flatMap((episode) => [episode.name, jobOf(episode)].flatMap((each) => each ?? [])),
    ...[...open, ...listClosed(stateDir, 20, skipProblem)].map(({ id }) => shortId(id)),
  ];
}

function workspaces(): string[] {
  return listDir(`${likelyFolder(projectOf("."))}/${DEFAULT_NAMESPACE}`).filter((name) =>
    isUsable(DEFAULT_NAMESPACE, name)
  );
}

export const episodeArg = text(
  "job",
  "A job's name or id. `cleat help jobs` has the other forms",
  jobs,
);
export const nameArg = text("name", "A conversation's name in this project", names);
export const jobArg = text("name", "The workspace's name. A / in it becomes +", workspaces);
export const workspaceArg = { ...episodeArg, complete: workspaces };
export const agentFlag = text("A", "The agent", () => adapters.map(({ name }) => name));
export const sessionFlag = text("ID", "The agent's own id for the conversation");
export const hereFlag = { brief: "Only this project and its worktrees" };
export const hostFlag = {
  ...text("H", "Add the agents of H, over ssh. It can be repeated (default: $CLEAT_HOSTS)"),
  repeats: true,
} as Parameter<unknown> as Parameter<string[]>;

/** The other machines to ask. A project is a folder of this one, so `--here` asks none. */
export function hostsFor({ here, host }: { here: boolean; host?: string[] }): string[] {
  if (here && host?.length) throw usage("--here means a project on this machine: leave out --host");
  return here ? [] : hostsOf(host);
}

export const limitFlag = number(
  "N",
  "Show at most this many (default 20)",
  (n) => Number.isInteger(n) && n > 0,
  "a whole number above 0",
);
