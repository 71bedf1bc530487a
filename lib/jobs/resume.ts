import { adapterOf, requireAdapter } from "../agents/all.ts";
import { type EpisodeRecord, isLive, isOnlyLaunched } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { jobOf, placeOf } from "../conversations/job_name.ts";
import { openWindowFor, type Started } from "./detach.ts";
import { holdPlannedName } from "./hold.ts";
import { directoryOf } from "../conversations/lookup.ts";
import { listLastUses, setMerged } from "../conversations/names/bind.ts";
import { namesOf } from "../conversations/names/records.ts";
import { findCheckout } from "../git/checkout.ts";
import { workspaceAround } from "../git/tree_paths.ts";
import { skipProblem } from "../state/record.ts";
import { Failure } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { currentDirectory } from "../system/path.ts";
import { commandLine, type Invocation, shellOf } from "../system/shell.ts";
import type { Workspaces } from "../workspaces/workspaces.ts";
import { checkLaunchable, launch, type LaunchPlan, type Note } from "./launch.ts";
import { workplaceFor } from "./workplace.ts";

/** How to launch an episode's conversation again. */
function resumePlan(
  stateDir: string,
  episode: EpisodeRecord,
): LaunchPlan {
  const { id, agent, launchDir } = episode;
  // A conversation that `/clear` began cannot be resumed before its first prompt.
  const token = episode.clearedFrom ?? episode.providerSession;
  if (isOnlyLaunched(episode)) {
    throw new Failure("cannot_resume", `${jobOf(episode)} has had no conversation yet`, {
      fix: `Start it with \`${
        commandLine("posix", ["cleat", "open", jobOf(episode)!])
      } --say TEXT\``,
    });
  }
  if (!token) throw new Failure("cannot_resume", `${shortId(id)} is no conversation of an agent`);
  const adapter = requireAdapter(agent);
  const [named] = namesOf(stateDir, agent, token);
  if (!named) return { adapter, token, key: null, cwd: launchDir ?? currentDirectory(), extra: [] };
  const { project, name, args } = named;
  return { adapter, token, key: { project, name }, cwd: directoryOf(stateDir, named), extra: args };
}

/** The project of a conversation whose workspace was merged, removed, or cut off by the project's move. */
export function projectToRestoreIn(stateDir: string, episode: EpisodeRecord): string | undefined {
  if (!episode.providerSession || !adapterOf(episode.agent) || isOnlyLaunched(episode)) return;
  const { key, cwd } = resumePlan(stateDir, episode);
  if (exists(cwd) && exists(findCheckout(cwd)?.gitDir ?? cwd)) return undefined;
  const project = key?.project ?? placeOf(cwd).project;
  return workspaceAround(cwd, project) && project;
}

/** Brings a conversation's workspace back, and the name that a merge has freed, if that is still free. */
export async function restoreJob(
  stateDir: string,
  episode: EpisodeRecord,
  project: string,
  workspaces: Workspaces,
  note: Note,
): Promise<void> {
  const { adapter, token, cwd: home } = resumePlan(stateDir, episode);
  checkLaunchable({ adapter, cwd: stateDir });
  const key = { project, name: episode.name ?? "" };
  await workplaceFor(stateDir, { key, cwd: project, home, workspaces }, note);
  for (const record of listLastUses(stateDir, project, skipProblem)) {
    if (record.mergedAt && record.token === token) await setMerged(stateDir, record, null);
  }
}

export function resumeEpisode(
  stateDir: string,
  episode: EpisodeRecord,
  note: Note,
): Promise<Deno.CommandStatus> {
  const plan = resumePlan(stateDir, episode);
  return holdPlannedName(stateDir, plan, () => launch(stateDir, plan, note));
}

/** A line for the system's shell that resumes the episode through `cleat`, so that it stays tracked. */
export function resumeCommand(
  stateDir: string,
  episode: EpisodeRecord,
  { words: cleat, flags }: Invocation,
): string {
  // What cannot be resumed fails now, and not in a window that closes at once.
  resumePlan(stateDir, episode);
  return commandLine(shellOf(), [...cleat, "resume", episode.id, ...flags]);
}

/** Opens a window that resumes the episode, and resolves to the wait for its agent. */
export async function openWindowToResume(
  stateDir: string,
  episode: EpisodeRecord,
  cleat: Invocation,
  isFocused = false,
): Promise<() => Promise<Started>> {
  if (isLive(episode)) {
    throw new Failure("busy", `The conversation ${shortId(episode.id)} is running`, {
      fix: `See \`cleat go ${shortId(episode.id)}\``,
      retryable: true,
    });
  }
  const name = episode.name ?? `${jobOf(episode) ?? ""} ${episode.agent}`.trim();
  // The conversation may be another project's, which must not get the keys of this shell.
  const options = { cleat, name, variables: "login", isFocused } as const;
  return await openWindowFor(stateDir, resumePlan(stateDir, episode), options);
}

/** Resumes the episode in a new window, and resolves once its agent is launched. */
export async function resumeInWindow(
  stateDir: string,
  episode: EpisodeRecord,
  cleat: Invocation,
  isFocused = false,
): Promise<Started> {
  const launched = await openWindowToResume(stateDir, episode, cleat, isFocused);
  return await launched();
}
