// A merge ends a job, so its conversations need nobody any more.
import { isInside, realPath } from "../../base/path.ts";
import { commandLine } from "../../base/shell.ts";
import { closeFinished } from "../../episodes/amend.ts";
import { shortId } from "../../episodes/episode_id.ts";
import { listInterrupted } from "../../episodes/query.ts";
import { forgetName, listNames } from "../../names/bind.ts";
import type { Repository } from "../../workspaces/git/repository.ts";
import { directoryOf, openEpisodes } from "../history/lookup.ts";

/** Takes the lost and the interrupted that began in a merged workspace off the lists. */
export async function closeDead({ stateDir: dir, note }: Repository, path: string): Promise<void> {
  const lost = openEpisodes(dir, () => {}).filter((e) => e.state === "lost" && !e.isElsewhere);
  for (const episode of [...lost, ...listInterrupted(dir, () => {})]) {
    const began = episode.launchDir ?? episode.cwd;
    if (began && isInside(realPath(began), path)) {
      await closeFinished(dir, episode, "merged");
      note(`The ${episode.agent} conversation ${shortId(episode.id)} is off the list to resume`);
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
