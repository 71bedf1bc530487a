import { adapterOf, requireAdapter } from "../../agents/registry.ts";
import { Failure, type OnProblem } from "../../base/error.ts";
import { commandLine, inDirectory, shellOf } from "../../base/shell.ts";
import { printable } from "../../base/text.ts";
import type { EpisodeRecord } from "../../episodes/episode.ts";
import { listInterrupted } from "../../episodes/query.ts";
import { namesOf } from "../../names/records.ts";
import { withName } from "../history/lookup.ts";
import { holdName } from "./hold.ts";
import { launch, type LaunchPlan, type Note } from "./launch.ts";
import { directoryOf } from "./open.ts";

/** What was lost or interrupted and has not been continued, the latest first. `open` is every open episode. */
export function resumable(
  dir: string,
  open: EpisodeRecord[],
  onProblem: OnProblem,
): EpisodeRecord[] {
  const interrupted = listInterrupted(dir, onProblem).map((episode) =>
    withName(dir, episode, onProblem)
  );
  return [...open.filter(({ state }) => state === "lost"), ...interrupted]
    .filter(({ agent, prompted, providerSession }) =>
      prompted && providerSession && adapterOf(agent)
    )
    .sort((a, b) => Date.parse(b.lastSeenAt) - Date.parse(a.lastSeenAt));
}

/** How to launch an episode's conversation again. */
export function resumePlan(
  dir: string,
  { id, agent, providerSession: token, launchDir }: EpisodeRecord,
): LaunchPlan {
  if (!token) throw new Failure("cannot_resume", `Episode ${id} has no conversation to resume`);
  const adapter = requireAdapter(agent);
  const [named] = namesOf(dir, agent, token);
  if (!named) return { adapter, token, key: null, cwd: launchDir ?? Deno.cwd(), extra: [] };
  const { project, name, args } = named;
  return { adapter, token, key: { project, name }, cwd: directoryOf(dir, named), extra: args };
}

export function resumeEpisode(
  dir: string,
  episode: EpisodeRecord,
  note: Note,
): Promise<Deno.CommandStatus> {
  const plan = resumePlan(dir, episode);
  const start = () => launch(dir, plan, note);
  return plan.key ? holdName(dir, plan.key, start) : start();
}

/** A line for the system's shell that resumes the episode. */
export function resumeCommand(dir: string, episode: EpisodeRecord): string {
  const shell = shellOf(Deno.build.os);
  const plan = resumePlan(dir, episode);
  const { program, args } = plan.adapter.launch;
  const line = inDirectory(shell, plan.cwd, commandLine(shell, [program, ...args(plan)]));
  // No quoting keeps a line break or an escape code both intact and harmless.
  return printable(line) === line ? line : commandLine(shell, ["cleat", "resume", episode.id]);
}
