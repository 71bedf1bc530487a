// A client runs cleat's hook on the end of a turn beside the user's own, which may take minutes to
// decide whether the agent goes on. Until then the turn's end is no news.
import type { ListedEpisode } from "./episodes/episode.ts";
import type { System } from "../system/liveness.ts";
import { lineageOf } from "../system/processes.ts";

const STOP_HOOK = /\brun-hook\b.* --on[ =]stop\b/;

/** The episode, as `working` while its agent runs a hook that `install --on stop` has wired. */
export function whileDeciding(episode: ListedEpisode, system: System): ListedEpisode {
  const { state, hasEndedTurn, pid, isElsewhere, turnAt, since } = episode;
  const table = state === "idle" && hasEndedTurn && pid && !isElsewhere && system.processes();
  const hooks = table
    ? [...table.values()].filter((process) =>
      STOP_HOOK.test(process.command) && lineageOf(table, process.pid).includes(pid)
    )
    : [];
  // For a command that the hook itself runs, such as `merge`, the turn is over.
  const isDeciding = table && hooks.length > 0 &&
    !hooks.some((hook) => lineageOf(table, Deno.pid).includes(hook.pid));
  return isDeciding ? { ...episode, state: "working", since: turnAt ?? since } : episode;
}
