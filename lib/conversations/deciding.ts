// A client runs cleat's hook on the end of a turn beside the user's own, which may take minutes to
// decide whether the agent goes on. Until then the turn's end is no news.
import type { ListedEpisode } from "./episodes/episode.ts";
import type { System } from "../system/liveness.ts";
import { lineageOf } from "../system/processes.ts";
import { isInside, realPath } from "../system/path.ts";

const STOP_HOOK = /\brun-hook\b.* --on[ =]stop\b/;

/** One process may serve conversations in several projects. A hook runs in its own, or at the top of that. */
function isAbout({ cwd, launchDir }: ListedEpisode, hookDir: string | undefined): boolean {
  return !hookDir || [cwd, launchDir].some((dir) => dir && isInside(realPath(dir), hookDir));
}

/** The episode, as `working` while its agent runs a hook that `install --on stop` has wired. */
export function whileDeciding(episode: ListedEpisode, system: System): ListedEpisode {
  const { state, hasEndedTurn, pid, isElsewhere, turnAt, since } = episode;
  const table = state === "idle" && hasEndedTurn && pid && !isElsewhere && system.processes();
  const hooks = table
    ? [...table.values()].filter((process) =>
      STOP_HOOK.test(process.command) && lineageOf(table, process.pid).includes(pid) &&
      isAbout(episode, system.directories()?.get(process.pid))
    )
    : [];
  // For a command that the hook itself runs, such as `merge`, the turn is over.
  const isDeciding = table && hooks.length > 0 &&
    !hooks.some((hook) => lineageOf(table, Deno.pid).includes(hook.pid));
  return isDeciding ? { ...episode, state: "working", since: turnAt ?? since } : episode;
}
