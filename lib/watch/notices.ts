// Which changes are worth calling the user for, and in what words.
import { readConversations } from "../conversations/conversations.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { shown } from "../conversations/list.ts";
import { ifIntact, skipProblem } from "../state/record.ts";
import { printable } from "../system/text.ts";
import { failureOf } from "./ending.ts";
import { START_MS, whatOf } from "./listing.ts";
import type { EpisodeChange } from "./watcher.ts";

export interface Notice {
  title: string;
  body: string;
}

/** How long a state lasts before the user is called. Whoever answers a dialog sooner is looking at it. */
const GRACE_MS: Record<string, number> = { waiting: 2000, starting: START_MS + 100 };

function notice(episode: Episode, event: string): Notice {
  const { agent, job, id } = episode;
  return {
    title: printable(`${agent}${job ? ` in ${job}` : ""} ${event}`),
    body: printable(whatOf(episode) ?? `Conversation ${shortId(id)}`),
  };
}

function turnNotice(episode: Episode): Notice {
  return notice(episode, failureOf(episode) ? "has failed" : "has finished");
}

/** The notice for a change that is no dialog. A turn that ends at a dialog was ended by the user. */
function endNotice({ from, episode }: EpisodeChange): Notice | undefined {
  const { state, problem } = episode;
  if (state === "lost") return from ? notice(episode, "has died") : undefined;
  // A turn that failed before the end has had its notice.
  const hasFailed = failureOf(episode) && !(state === "closed" && from === "idle" && problem);
  return hasFailed || (from === "working" && state === "idle") ? turnNotice(episode) : undefined;
}

/** One notice for all, since a night's work would otherwise bury those that wait. */
function unseenNotice(unseen: Episode[]): Notice | undefined {
  if (unseen.length < 2) return unseen[0] && turnNotice(unseen[0]);
  const names = unseen.map((e) => `${e.job ?? e.agent}${failureOf(e) ? " (failed)" : ""}`);
  return { title: `${unseen.length} finished turns are unseen`, body: printable(names.join(", ")) };
}

/**
 * Calls `raise` for what the user should hear of: first for the episodes that are `open` already,
 * and then for each change that is given to the function which this returns.
 */
export function noticer(
  stateDir: string,
  open: Episode[],
  raise: (notice: Notice) => void,
): (change: EpisodeChange) => void {
  const timers = new Map<string, ReturnType<typeof setTimeout>>();
  const askIfStill = ({ id, state }: Episode) => {
    timers.delete(id);
    // An answer may have no hook, so this looks again.
    const now = ifIntact(() => readConversations(stateDir, skipProblem))?.open
      .find((episode) => episode.id === id);
    if (now?.state === state) raise(notice(shown(now), "needs you"));
  };
  const askLater = (episode: Episode) => {
    const { id, state, since, lastSeenAt } = episode;
    clearTimeout(timers.get(id));
    timers.delete(id);
    if (!Object.hasOwn(GRACE_MS, state)) return;
    const passed = Math.max(0, Date.now() - Date.parse(since ?? lastSeenAt));
    timers.set(id, setTimeout(askIfStill, Math.max(0, GRACE_MS[state] - passed), episode));
  };
  const unseen = unseenNotice(open.filter((episode) => episode.unseen));
  if (unseen) raise(unseen);
  open.forEach(askLater);
  return (change) => {
    askLater(change.episode);
    const ended = endNotice(change);
    if (ended) raise(ended);
  };
}
