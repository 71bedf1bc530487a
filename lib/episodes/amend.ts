import { Failure, quoted } from "../base/error.ts";
import { withLock, withLocks } from "../base/lock.ts";
import { checkConversation } from "../state/conversation.ts";
import { ConversationFiles, loadYaml } from "./conversation_files.ts";
import type { EpisodeRecord } from "./episode.ts";
import { idOf, keyOf, lockOf } from "./records.ts";
import { close } from "./transition.ts";

/** Closes an episode that will get no end event, unless an event has come since `seen` was read. */
export async function closeUnlessSeenSince(
  dir: string,
  seen: EpisodeRecord,
  reason: string,
): Promise<boolean> {
  const yaml = await loadYaml();
  return withLock(lockOf(dir, seen), async () => {
    const files = new ConversationFiles(dir, seen, yaml);
    const { last } = files;
    if (last?.id !== seen.id || last.state === "closed") return false;
    if (last.lastSeenAt !== seen.lastSeenAt) return false;
    await files.close(close(last, { reason, boundName: seen.name }, new Date().toISOString()));
    return true;
  });
}

/**
 * Moves an open episode to another provider session id. After a kill, the same call finishes the
 * move: the result's `relinkedFrom` is the old id either way.
 */
export async function relinkEpisode(
  dir: string,
  episode: EpisodeRecord,
  providerSession: string,
): Promise<EpisodeRecord> {
  const { agent, id } = episode;
  checkConversation(agent, providerSession);
  const to = { agent, providerSession };
  if (idOf(to).isHand) {
    throw new Failure("usage", "Cannot relink to a blank id", {
      fix: "Give the agent's new session id",
    });
  }
  const hasMoved = keyOf(episode) === keyOf(to);
  const from = hasMoved ? { agent, providerSession: episode.relinkedFrom } : episode;
  const holdsIt = ({ last }: ConversationFiles) => last?.id === id && last.state !== "closed";

  const yaml = await loadYaml();
  return withLocks([lockOf(dir, from), lockOf(dir, to)], () => {
    const source = new ConversationFiles(dir, from, yaml);
    const target = new ConversationFiles(dir, to, yaml);
    if (!holdsIt(source) && !holdsIt(target)) {
      throw new Failure("closed", `Episode ${id} has closed: only an open one can be relinked`);
    }
    if (target.last && target.last.state !== "closed" && target.last.id !== id) {
      throw new Failure(
        "session_conflict",
        `${quoted(providerSession)} already has the open episode ${target.last.id}`,
        { fix: "Close that with `cleat episode end` first" },
      );
    }
    const now = new Date().toISOString();
    // The old pid may be gone. The next event brings the new one.
    const moved = holdsIt(target) ? target.last! : {
      ...source.last!,
      providerSession,
      relinkedFrom: from.providerSession,
      lastSeenAt: now,
      pid: null,
    };
    target.keep(moved);
    if (holdsIt(source)) {
      source.vacate(close(source.last!, { reason: "relinked", boundName: null }, now));
    }
    return moved;
  });
}
