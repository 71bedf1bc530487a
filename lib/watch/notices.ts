// Which changes are worth calling the user for, and in what words.
import { readConversations } from "../conversations/conversations.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { jobOf } from "../conversations/job_name.ts";
import { shown } from "../conversations/list.ts";
import { ifIntact, skipProblem } from "../state/record.ts";
import { printable } from "../system/text.ts";
import { statusOf, whatOf } from "./listing.ts";
import type { EpisodeChange } from "./watcher.ts";

export interface Notice {
  title: string;
  body: string;
}

/** Whoever answers a dialog within this time is looking at it. */
const GRACE_MS = 2000;

function notice(episode: Episode, event: string): Notice {
  const job = jobOf(episode);
  return {
    title: printable(`${episode.agent}${job ? ` in ${job}` : ""} ${event}`),
    body: printable(whatOf(episode) ?? `Conversation ${shortId(episode.id)}`),
  };
}

/** The notice for a change that is no dialog. A turn that ends at a dialog was ended by the user. */
function endNotice({ from, episode }: EpisodeChange): Notice | undefined {
  if (episode.state === "lost") return from ? notice(episode, "has died") : undefined;
  if (statusOf(episode) === "failed") return notice(episode, "has failed");
  return from === "working" && episode.state === "idle"
    ? notice(episode, "has finished")
    : undefined;
}

/** Makes the function that takes each change, and calls `raise` for those that the user should hear of. */
export function noticer(
  stateDir: string,
  raise: (notice: Notice) => void,
): (change: EpisodeChange) => void {
  const dialogs = new Map<string, ReturnType<typeof setTimeout>>();
  const askIfOpen = (id: string) => {
    dialogs.delete(id);
    // An answer may have no hook, so this looks again.
    const now = ifIntact(() => readConversations(stateDir, skipProblem))?.open
      .find((episode) => episode.id === id);
    if (now?.state === "waiting") raise(notice(shown(now), "needs you"));
  };
  return (change) => {
    const { id, state } = change.episode;
    clearTimeout(dialogs.get(id));
    dialogs.delete(id);
    if (state === "waiting") dialogs.set(id, setTimeout(askIfOpen, GRACE_MS, id));
    const ended = endNotice(change);
    if (ended) raise(ended);
  };
}
