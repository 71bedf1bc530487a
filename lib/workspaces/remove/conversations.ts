// What becomes of a workspace's conversations once it has gone.
import { readConversations } from "../../conversations/conversations.ts";
import { closeFinished } from "../../conversations/episodes/amend.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { dropUnstarted } from "../../conversations/launches/launch_record.ts";
import { directoryOf } from "../../conversations/lookup.ts";
import { listNames, setMerged } from "../../conversations/names/bind.ts";
import { skipProblem } from "../../state/record.ts";
import { isInside } from "../../system/path.ts";
import type { Repository } from "../clone/repository.ts";

/** Takes the lost and the interrupted that began in a workspace off the lists. They could not start there. */
export async function closeDead(
  { stateDir, note }: Repository,
  path: string,
  reason: "merged" | "removed",
): Promise<void> {
  dropUnstarted(stateDir, ({ cwd }) => isInside(cwd, path));
  for (const episode of readConversations(stateDir, skipProblem).cutOffIn(path)) {
    await closeFinished(stateDir, episode, reason);
    if (reason === "merged") continue;
    const id = shortId(episode.id);
    note(
      `The ${episode.agent} conversation ${id} is off the list to resume. ` +
        `\`cleat resume ${id}\` brings it back, with its workspace`,
    );
  }
}

/** Frees the names whose conversations began in a workspace that has been merged. */
export async function freeNames({ stateDir, main, note }: Repository, path: string): Promise<void> {
  for (const record of listNames(stateDir, main, ({ message }) => note(message))) {
    if (!isInside(directoryOf(stateDir, record), path)) continue;
    await setMerged(stateDir, record, new Date().toISOString());
  }
}
