import { readConversations } from "../conversations/conversations.ts";
import { closeUnlessSeenSince, dropClosed } from "../conversations/episodes/amend.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { closedBefore, readClosed } from "../conversations/episodes/query.ts";
import {
  activityPath,
  hasClosed,
  keyOf,
  lastRecordOf,
  lockOf,
} from "../conversations/episodes/records.ts";
import { lockOfLedger, readLedgerRecord } from "../ledger/file.ts";
import { keyOfLedger, LEDGERS } from "../ledger/paths.ts";
import { filesIn } from "../state/folder.ts";
import { exists, isOlder, readText, remove, writeAtomic } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { DAY_MS } from "../system/time.ts";
import type { Sweep } from "./sweep.ts";

const LOST_MS = 7 * DAY_MS;
/** Each file is flushed under the lock, which a hook waits 5 s for. */
const BATCH = 24;

/** Takes a conversation's key, which also starts the names of its ledgers. */
export type IsNamed = (key: string) => boolean;

/** Episodes that share a lock, so that no other hook waits while they close. */
function batchesOf(stateDir: string, episodes: EpisodeRecord[]): EpisodeRecord[][] {
  return [...Map.groupBy(episodes, (each) => lockOf(stateDir, each)).values()].flatMap((same) =>
    Array.from(
      { length: Math.ceil(same.length / BATCH) },
      (_, i) => same.slice(i * BATCH, (i + 1) * BATCH),
    )
  );
}

/** Returns the keys of the conversations that were open. */
export async function closeLost(sweep: Sweep): Promise<Set<string>> {
  const { stateDir, options: { retentionMs, dryRun, onProblem } } = sweep;
  const { open } = readConversations(stateDir, onProblem);
  const lost = open.filter((e) =>
    e.state === "lost" && sweep.isExpired(e.lastSeenAt, Math.min(LOST_MS, retentionMs))
  );
  const close = (some: EpisodeRecord[]) => closeUnlessSeenSince(stateDir, some, "lost");
  await sweep.each("closed", batchesOf(stateDir, lost), (batch) => {
    if (dryRun) return batch.length;
    // One that fails must not keep the others open. Those before it have closed already.
    return close(batch).catch(() =>
      sweep.each(
        "closed",
        batch,
        async (each) => await close([each]) || hasClosed(stateDir, each.id),
      )
    );
  });
  return new Set(open.map(keyOf));
}

/** Drops old closed episodes, and returns the keys of the conversations that went with them. */
export async function dropEpisodes(sweep: Sweep, isNamed: IsNamed): Promise<Set<string>> {
  const { stateDir, options: { retentionMs, dryRun, onProblem } } = sweep;
  const gone = new Set<string>();
  const foresee = (episode: EpisodeRecord, isNeeded: () => boolean) => {
    if (lastRecordOf(stateDir, episode)?.id !== episode.id) return "episode";
    return isNeeded() ? "nothing" : "conversation";
  };
  await sweep.each("episodes", closedBefore(stateDir, Date.now() - retentionMs), async (id) => {
    const episode = readClosed(stateDir, id);
    if (!episode || !sweep.isExpired(episode.endedAt)) return false;
    // A name needs the last episode, for the directory to resume in.
    const isNeeded = () => isNamed(keyOf(episode));
    const dropped = dryRun
      ? foresee(episode, isNeeded)
      : await dropClosed(stateDir, episode, isNeeded, onProblem);
    if (dropped === "conversation") gone.add(keyOf(episode));
    return dropped !== "nothing";
  });
  return gone;
}

/** Drops the ledgers of conversations that are neither named, open nor on record any more. */
export async function dropLedgers(
  sweep: Sweep,
  isNamed: IsNamed,
  open: Set<string>,
  gone: Set<string>,
): Promise<void> {
  const { stateDir, options: { retentionMs, dryRun } } = sweep;
  await sweep.each("ledgers", filesIn(stateDir, LEDGERS), (path) => {
    const key = keyOfLedger(path);
    const isInUse = () =>
      open.has(key) || isNamed(key) ||
      (exists(activityPath(stateDir, key)) && !(dryRun && gone.has(key)));
    const canDelete = () =>
      (gone.has(key) || isOlder(path, retentionMs)) && !isInUse() && readLedgerRecord(path);
    if (!canDelete()) return false;
    return dryRun || withLock(lockOfLedger(path), () => {
      if (!canDelete()) return false;
      const text = readText(path)!;
      remove(path);
      // A hook opens its episode without this lock.
      const hasReopened = isInUse();
      if (hasReopened) writeAtomic(path, text);
      return !hasReopened;
    });
  });
}
