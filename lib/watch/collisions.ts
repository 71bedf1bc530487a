// Which open episodes have lately edited the same files.
import type { OnProblem } from "../system/error.ts";
import { contestedFiles, noteGone } from "../conversations/episodes/edits.ts";
import {
  type Episode,
  type ListedEpisode,
  publicEpisode,
} from "../conversations/episodes/episode.ts";
import { keyOf } from "../conversations/episodes/records.ts";

export interface Collision {
  /** The other episode's id. */
  episode: string;
  files: string[];
}

/** Without a collision it is just the episode that the library gives. */
export type EpisodeWithCollisions = Episode & { collisions?: Collision[] };

/** The rows of `listed`, each with those of all `open` episodes that it collides with. */
export function withCollisions(
  stateDir: string,
  listed: ListedEpisode[],
  open: ListedEpisode[],
  onProblem: OnProblem,
): EpisodeWithCollisions[] {
  for (const episode of open) if (episode.state === "lost") noteGone(stateDir, episode);
  const contested = contestedFiles(stateDir, onProblem);
  const alive = contested.length ? open.filter(({ state }) => state !== "lost") : [];
  const ids = new Map(alive.map((episode) => [keyOf(episode), episode.id]));
  const pairs = contested.flatMap(({ path, editors }) => {
    const present = editors.flatMap((editor) => ids.get(keyOf(editor)) ?? []);
    return present.flatMap((own) =>
      present.filter((other) => other !== own).map((other) => ({ own, other, path }))
    );
  });
  const byEpisode = Map.groupBy(pairs, ({ own }) => own);
  return listed.map((episode) => {
    const byOther = Map.groupBy(byEpisode.get(episode.id) ?? [], ({ other }) => other);
    const collisions = [...byOther].map(([other, same]) => (
      { episode: other, files: same.map(({ path }) => path).sort() }
    ));
    return { ...publicEpisode(episode), ...collisions.length && { collisions } };
  });
}
