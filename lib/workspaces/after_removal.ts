// What becomes of a workspace's conversations once it has gone.
import { isInside, realPath } from "../system/path.ts";
import { commandLine } from "../system/shell.ts";
import { closeFinished } from "../conversations/episodes/amend.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { listInterrupted } from "../conversations/episodes/query.ts";
import { forgetName, listNames } from "../conversations/names/bind.ts";
import type { Repository } from "./clone/repository.ts";
import { directoryOf, openEpisodes } from "../conversations/lookup.ts";

/** Takes the lost and the interrupted that began in a workspace off the lists. They could not start there. */
export async function closeDead(
  { stateDir: dir, note }: Repository,
  path: string,
  reason: "merged" | "removed",
): Promise<void> {
  const lost = openEpisodes(dir, () => {}).filter((e) => e.state === "lost" && !e.isElsewhere);
  for (const episode of [...lost, ...listInterrupted(dir, () => {})]) {
    const began = episode.launchDir ?? episode.cwd;
    if (began && isInside(realPath(began), path)) {
      await closeFinished(dir, episode, reason);
      const id = shortId(episode.id);
      const way = reason === "removed"
        ? `. After a restore, \`cleat resume ${id}\` still works`
        : "";
      note(`The ${episode.agent} conversation ${id} is off the list to resume${way}`);
    }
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
