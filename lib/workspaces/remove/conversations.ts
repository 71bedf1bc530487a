// What becomes of a workspace's conversations once it has gone.
import { readConversations } from "../../conversations/conversations.ts";
import { closeFinished } from "../../conversations/episodes/amend.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { directoryOf } from "../../conversations/lookup.ts";
import { forgetName, listNames } from "../../conversations/names/bind.ts";
import { skipProblem } from "../../state/record.ts";
import { isInside } from "../../system/path.ts";
import { commandLine } from "../../system/shell.ts";
import type { Repository } from "../clone/repository.ts";

/** Takes the lost and the interrupted that began in a workspace off the lists. They could not start there. */
export async function closeDead(
  { stateDir, note }: Repository,
  path: string,
  reason: "merged" | "removed",
): Promise<void> {
  for (const episode of readConversations(stateDir, skipProblem).cutOffIn(path)) {
    await closeFinished(stateDir, episode, reason);
    const id = shortId(episode.id);
    const way = reason === "removed" ? `. After a restore, \`cleat resume ${id}\` still works` : "";
    note(`The ${episode.agent} conversation ${id} is off the list to resume${way}`);
  }
}

/** Frees the names whose conversations began in a workspace that has been merged. */
export async function freeNames({ stateDir, main, note }: Repository, path: string): Promise<void> {
  for (const record of listNames(stateDir, main, ({ message }) => note(message))) {
    if (!isInside(directoryOf(stateDir, record), path)) continue;
    const { name, agent, token } = record;
    await forgetName(stateDir, record);
    const words = [
      "cleat",
      "name",
      "bind",
      name,
      `--agent=${agent}`,
      `--provider-session=${token}`,
    ];
    note(`The name ${name} is free again. To keep it: ${commandLine("posix", words)}`);
  }
}
