import { closeUnlessSeenSince } from "../../episodes/amend.ts";
import type { EpisodeRecord } from "../../episodes/episode.ts";
import { closedBefore, listOpen, readClosed } from "../../episodes/query.ts";
import {
  activityPath,
  closedPath,
  interruptedPath,
  keyOf,
  lockOf,
  readEpisode,
} from "../../episodes/records.ts";
import { ConversationFiles } from "../../episodes/conversation_files.ts";
import { lockOfLedger, readLedgerRecord } from "../../ledger/file.ts";
import { stemOfFile } from "../../ledger/paths.ts";
import { exists, listDir, readText, remove, writeAtomic } from "../../base/files.ts";
import { withLock, withLocks } from "../../base/lock.ts";
import { DAY_MS } from "../../base/time.ts";
import { yaml } from "../../state/yaml.ts";
import { withName } from "../history/lookup.ts";
import { isOlder, type Sweep } from "./sweep.ts";

const LOST_MS = 7 * DAY_MS;

/** Takes a conversation's key, which also starts the names of its ledgers. */
export type IsNamed = (key: string) => boolean;

/** Returns the keys of the conversations that were open. */
export async function closeLost(sweep: Sweep): Promise<Set<string>> {
  const { dir, options: { retentionMs, dryRun, onProblem } } = sweep;
  const open = listOpen(dir, onProblem);
  const lost = open.filter((e) =>
    e.state === "lost" && sweep.isExpired(e.lastSeenAt, Math.min(LOST_MS, retentionMs))
  );
  await sweep.each(
    "closed",
    lost,
    (e) => dryRun || closeUnlessSeenSince(dir, withName(dir, e, onProblem), "lost"),
  );
  return new Set(open.map(keyOf));
}

/** Drops old closed episodes, and returns the keys of the conversations that went with them. */
export async function dropEpisodes(sweep: Sweep, isNamed: IsNamed): Promise<Set<string>> {
  const { dir, options: { retentionMs, dryRun, onProblem } } = sweep;
  const gone = new Set<string>();
  const drop = (episode: EpisodeRecord) => {
    const key = keyOf(episode);
    // Opening its files finishes a close that was killed. Without its closed record that one would reopen.
    const last = dryRun
      ? readEpisode(activityPath(dir, key))
      : new ConversationFiles(dir, episode, yaml, onProblem).last;
    const isLast = last?.id === episode.id;
    // A name needs the last episode, for the directory to resume in.
    if (isLast && isNamed(key)) return false;
    if (isLast) gone.add(key);
    const paths = [
      ...isLast ? [interruptedPath(dir, key), activityPath(dir, key)] : [],
      closedPath(dir, episode.id),
    ];
    if (!dryRun) paths.forEach((path) => remove(path));
    return true;
  };
  await sweep.each("episodes", closedBefore(dir, Date.now() - retentionMs), (id) => {
    const episode = readClosed(dir, id);
    if (!episode || !sweep.isExpired(episode.endedAt)) return false;
    const { agent, relinkedFrom } = episode;
    if (dryRun) return drop(episode);
    // The id that it left behind has files too.
    const left = relinkedFrom === null ? undefined : { agent, providerSession: relinkedFrom };
    return withLocks([episode, left ?? episode].map((each) => lockOf(dir, each)), () => {
      if (left && new ConversationFiles(dir, left, yaml, onProblem).last?.id === id) {
        remove(activityPath(dir, keyOf(left)));
      }
      return drop(episode);
    });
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
  const { dir, options: { retentionMs, dryRun } } = sweep;
  await sweep.each("ledgers", listDir(`${dir}/ledgers`, ".json"), (file) => {
    const [path, key] = [`${dir}/ledgers/${file}`, stemOfFile(file)];
    const isInUse = () =>
      open.has(key) || isNamed(key) ||
      (exists(activityPath(dir, key)) && !(dryRun && gone.has(key)));
    const isSpare = () =>
      (gone.has(key) || isOlder(path, retentionMs)) && !isInUse() && readLedgerRecord(path);
    if (!isSpare()) return false;
    return dryRun || withLock(lockOfLedger(path), () => {
      if (!isSpare()) return false;
      const text = readText(path)!;
      remove(path);
      // A hook opens its episode without this lock.
      if (isInUse()) return void writeAtomic(path, text);
      return true;
    });
  });
}
