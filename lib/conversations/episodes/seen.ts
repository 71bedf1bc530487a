// What the user has looked at. Commands write this beside the episodes, so hooks never touch it.
import { fileIn, type Folder } from "../../state/folder.ts";
import { ifIntact, orReport, readRecord, recordKind, writeRecord } from "../../state/record.ts";
import type { OnProblem } from "../../system/error.ts";
import { isOlder } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { isLive, type ListedEpisode, turnEndLeftBy, turnEndOf } from "./episode.ts";
import { activityPath, keyOf, readEpisode } from "./records.ts";

const LOOK = recordKind(1, ({ text }) => ({
  at: text,
  /** When the state began that the user saw. A turn that ends while the command runs stays unseen. */
  since: text,
}));

/** The user's latest look at each conversation. It outlasts a reboot, as the turn does. */
export const SEEN: Folder = {
  name: "seen",
  suffix: ".json",
  expiry: {
    canDelete(path, { stateDir, retentionMs }) {
      const key = basename(path).slice(0, -SEEN.suffix.length);
      const last = ifIntact(() => readEpisode(activityPath(stateDir, key)));
      return isOlder(path, retentionMs) || (!!last && !hasMoreToSee(last));
    },
  },
};

function hasMoreToSee(episode: ListedEpisode): boolean {
  return isLive(episode) || turnEndLeftBy(episode) !== null;
}

function pathOf(stateDir: string, episode: ListedEpisode): string {
  return fileIn(stateDir, SEEN, keyOf(episode));
}

function sinceOf({ since, lastSeenAt }: ListedEpisode): string {
  return since ?? lastSeenAt;
}

/** Notes that the user has gone to the episode or read its reply. A failure to write is only reported. */
export function markSeen(stateDir: string, episode: ListedEpisode, onProblem: OnProblem): void {
  if (!hasMoreToSee(episode)) return;
  const look = { at: new Date().toISOString(), since: sinceOf(episode) };
  orReport(onProblem, () => writeRecord(pathOf(stateDir, episode), LOOK, look));
}

/** The episode with `seenAt`, if the user has looked at it in its present state. */
export function withSeen(stateDir: string, episode: ListedEpisode): ListedEpisode {
  if (!isLive(episode) || episode.state === "working") return episode;
  const look = ifIntact(() => readRecord(pathOf(stateDir, episode), LOOK));
  const news = (episode.state === "idle" && turnEndOf(episode)) || sinceOf(episode);
  return look && look.since >= news ? { ...episode, seenAt: look.at } : episode;
}
