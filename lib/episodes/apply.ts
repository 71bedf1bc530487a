import type { OnProblem } from "../base/error.ts";
import { withLock } from "../base/lock.ts";
import { checkConversation } from "../state/conversation.ts";
import { orSetAside, writeRecord } from "../state/record.ts";
import { ConversationFiles, loadYaml } from "./conversation_files.ts";
import type { EpisodeRecord } from "./episode.ts";
import { mintEpisodeId } from "./episode_id.ts";
import { activityPath, hasClosed, keyOf, lockOf, readEpisode } from "./records.ts";
import { type EpisodeEvent, type Transition, transition } from "./transition.ts";

/** A transition, with the episode as it was before. */
export interface Applied extends Transition {
  before?: EpisodeRecord;
}

function decide(before: EpisodeRecord | undefined, event: EpisodeEvent): Applied {
  const now = Date.now();
  const mintId = () => mintEpisodeId(now, (before ?? event.cleared)?.id);
  return { before, ...transition(before, event, new Date(now).toISOString(), mintId) };
}

/** Applies an event to its conversation's episode, under that conversation's lock. */
export async function applyToEpisode(
  dir: string,
  event: EpisodeEvent,
  onProblem?: OnProblem,
): Promise<Applied> {
  checkConversation(event.agent, event.providerSession);
  const lock = lockOf(dir, event);

  // Nearly every event falls inside an open episode, where one JSON record is all that changes.
  if (event.kind !== "start" && event.kind !== "end") {
    const applied = await withLock(lock, () => {
      const path = activityPath(dir, keyOf(event));
      const before = orSetAside(path, () => readEpisode(path), onProblem);
      if (!before || before.state === "closed" || hasClosed(dir, before.id)) return undefined;
      const applied = decide(before, event);
      writeRecord(path, applied.open!);
      return applied;
    });
    if (applied) return applied;
  }

  const yaml = await loadYaml();
  return withLock(lock, async () => {
    const files = new ConversationFiles(dir, event, yaml, onProblem);
    const applied = decide(files.last, event);
    if (applied.closed) await files.close(applied.closed);
    if (applied.open) files.keep(applied.open);
    return applied;
  });
}
