// For the commands that take `<job>` or `--here`, which must know of a project's move first.
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import type { Project } from "../git/tree_paths.ts";
import { followProject } from "../jobs/project.ts";
import { projectToRestoreIn, restoreJob } from "../jobs/resume.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { asFailure } from "../system/error.ts";
import { currentDirectory, directoryIfAny } from "../system/path.ts";
import { Workspaces } from "../workspaces/workspaces.ts";
import type { Context } from "./context.ts";

/** The project that the user is in. */
export function projectHere(context: Context): Promise<Project> {
  return followProject(resolveStateDir(context.flags.stateDir), currentDirectory(), context.note);
}

/** `context.enter` for a command that takes `<job>`. It works in a folder that has been removed, too. */
export async function enterJobs(context: Context): Promise<string> {
  const stateDir = context.enter("episodes");
  if (directoryIfAny()) await projectHere(context);
  return stateDir;
}

/** `context.enter` for a command that resumes these conversations. It brings back the workspaces that have gone. */
export async function enterToResume(context: Context, episodes: EpisodeRecord[]): Promise<void> {
  const stateDir = resolveStateDir(context.flags.stateDir);
  const gone = [];
  for (const episode of episodes) {
    const project = projectToRestoreIn(stateDir, episode);
    if (!project) continue;
    const workspaces = await Workspaces.open(project, { stateDir, onNote: context.note });
    gone.push({ episode, project, workspaces });
  }
  enterAll(context, gone.map(({ workspaces }) => workspaces));
  for (const { episode, project, workspaces } of gone) {
    // Its launch then fails by itself, and costs the others nothing.
    await restoreJob(stateDir, episode, project, workspaces, context.note).catch((error) => {
      if (episodes.length === 1) throw error;
      context.warn(asFailure(error));
    });
  }
}

/** Keeps write access only to these repositories. */
export function enterAll(context: Context, all: Workspaces[]): void {
  const write = all.flatMap((
    { gitDir, folder, formerFolders },
  ) => [gitDir, folder, ...formerFolders]);
  context.enter("workspace", { write });
}
