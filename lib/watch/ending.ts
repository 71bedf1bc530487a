// How a turn or a run has ended, in the words that `log`, `watch`, `wait` and `show` share.
import type { Episode } from "../conversations/episodes/episode.ts";

export const CUT_OFF = "cut off in mid-turn";

/** A signal gives these ends their exit status, which then says nothing of the work. */
const BY_SIGNAL = ["stopped", "interrupted", "lost", "superseded", "merged", "removed"];

/** Why the last turn or the run has failed, if it has. */
export function failureOf({ state, problem, endReason, exitCode }: Episode): string | null {
  if (state !== "closed") return state === "idle" ? problem : null;
  if (endReason === "timeout") return "ran past its --timeout";
  const hasBadStatus = exitCode && !BY_SIGNAL.includes(endReason ?? "");
  return problem ?? (hasBadStatus ? `exit status ${exitCode}` : null);
}

/** For an episode that is closed or lost. */
export function endingOf(episode: Episode): string {
  const reason = episode.endReason ?? episode.state;
  const failure = failureOf(episode);
  if (failure) return `failed: ${failure}`;
  // Some clients have no better word for the end of a normal run.
  const word = reason === "other" ? "ended" : reason;
  if (!episode.cutOff) return word;
  return ["stopped", "superseded"].includes(word) ? `${word} in mid-turn` : CUT_OFF;
}
