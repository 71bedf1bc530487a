// A client runs cleat's hook on the end of a turn beside the user's own, which may take minutes to
// decide whether the agent goes on. Until then the turn's end is no news.
import type { ListedEpisode } from "../conversations/episodes/episode.ts";
import type { System } from "../system/liveness.ts";
import { lineageOf } from "../system/processes.ts";

const STOP_HOOK = /\brun-hook\b.* --on[ =]stop\b/;

/** The episode, as `working` while its agent runs a hook that `install --on stop` has wired. */
export function whileDeciding(episode: ListedEpisode, system: System): ListedEpisode {
  const { state, hasEndedTurn, pid, isElsewhere, turnAt, since } = episode;
  const table = state === "idle" && hasEndedTurn && pid && !isElsewhere && system.processes();
  const isDeciding = table &&
    table.values().some((process) =>
      STOP_HOOK.test(process.command) && lineageOf(table, process.pid).includes(pid)
    );
  return isDeciding ? { ...episode, state: "working", since: turnAt ?? since } : episode;
}
