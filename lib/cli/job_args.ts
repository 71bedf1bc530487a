// For the commands that take `<job>` or `--here`, which must know of a project's move first.
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import type { Project } from "../git/tree_paths.ts";
import { type Caller, followCaller } from "../jobs/caller.ts";
import { followProject } from "../jobs/project.ts";
import { restoreJobs } from "../jobs/start.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { currentDirectory, directoryIfAny } from "../system/path.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import type { Context } from "./context.ts";

export function callerOf(context: Context): Caller {
  return {
    stateDir: resolveStateDir(context.flags.stateDir),
    cwd: directoryIfAny(),
    note: context.note,
    warn: context.warn,
    willWrite: (repositories) => enterAll(context, repositories),
  };
}

/** The project that the user is in. */
export function projectHere(context: Context): Promise<Project> {
  return followProject(resolveStateDir(context.flags.stateDir), currentDirectory(), context.note);
}

/** `context.enter` for a command that takes `<job>`. It works in a folder that has been removed, too. */
export async function enterJobs(context: Context): Promise<string> {
  const stateDir = context.enter("episodes");
  await followCaller(callerOf(context));
  return stateDir;
}

/** `context.enter` for a command that resumes these conversations. It brings back the workspaces that have gone. */
export function enterToResume(context: Context, episodes: EpisodeRecord[]): Promise<void> {
  return restoreJobs(callerOf(context), episodes);
}

/** Keeps write access only to these repositories. */
export function enterAll(context: Context, all: Workspaces[]): void {
  const write = all.flatMap((
    { gitDir, folder, formerFolders },
  ) => [gitDir, folder, ...formerFolders]);
  context.enter("workspace", { write });
}
