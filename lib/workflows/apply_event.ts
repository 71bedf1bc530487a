import type { AgentEvent } from "../agents/event.ts";
import { adapterOf } from "../agents/registry.ts";
import { type Applied, applyToEpisode } from "../episodes/apply.ts";
import type { EpisodeRecord } from "../episodes/episode.ts";
import { lastEpisodeInProcess, linkProcess } from "../episodes/process_link.ts";
import { type OnProblem, tolerate } from "../store/error.ts";

/** A start follows the end of `/clear` at once. Much later, the pid may be another process's. */
const CLEAR_WINDOW_MS = 60_000;

function wasJustCleared(episode: EpisodeRecord): boolean {
  return episode.endedAt === null || Date.now() - Date.parse(episode.endedAt) < CLEAR_WINDOW_MS;
}

/** Applies an event to the episodes. Every hook command calls this, in any order or all at once. */
export async function applyEvent(
  dir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): Promise<Applied> {
  const { agent, providerSession, kind, source } = event;
  const pid = adapterOf(agent)?.oneConversationPerProcess ? event.pid : undefined;
  const other = (): EpisodeRecord | undefined => {
    const episode = tolerate(onProblem, () => lastEpisodeInProcess(dir, agent, pid!));
    return episode?.providerSession === providerSession ? undefined : episode;
  };

  const replaced = pid && kind === "start" && source === "clear" ? other() : undefined;
  const cleared = replaced && wasJustCleared(replaced) ? replaced : undefined;
  const applied = await applyToEpisode(dir, { ...event, cleared }, onProblem);

  const { before, open } = applied;
  if (pid && open && (open.id !== before?.id || before.pid !== pid)) {
    // A prompt under a new id means that the process has left the old one, with no event to say so.
    const left = cleared ?? (kind === "prompt" ? other() : undefined);
    if (left && left.state !== "closed") {
      const { closeUnlessSeenSince } = await import("../episodes/amend.ts");
      await closeUnlessSeenSince(dir, left, cleared ? "clear" : "switched");
    }
    await linkProcess(dir, open, pid, onProblem);
  }
  return applied;
}
