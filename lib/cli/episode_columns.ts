import type { Episode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { basename } from "../system/path.ts";
import { printable } from "../system/text.ts";
import type { EpisodeWithCollisions } from "../watch/collisions.ts";
import { endingOf } from "../watch/ending.ts";
import { statusOf, whatOf } from "../watch/listing.ts";
import { fit, widthOf } from "./cells.ts";
import { type Colour, type Column, type Screen, screen, table } from "./table.ts";
import { age, duration, tilde } from "./words.ts";

const COLOURS: Record<string, Colour> = {
  waiting: "yellow",
  starting: "yellow",
  failed: "red",
  idle: "cyan",
  working: "green",
  lost: "red",
};

/** What a long host leaves of a job's name, at the least. */
const SHORTEST_JOB = 14;

/** The id as commands take it. */
export function idOf({ host, id }: Episode): string {
  return (host ? `${host}:` : "") + shortId(id);
}

/** The job, cut at its start. Its host stays whole, or the text would mean a job of this machine. */
export function fitJob({ host, job }: Episode, width: number): string {
  const prefix = host ? `${host}:` : "";
  const room = host ? Math.max(SHORTEST_JOB, width - widthOf(prefix)) : width;
  return prefix + fit(printable(job ?? "-").slice(prefix.length), room, "start");
}

function jobColumn(episodes: Episode[], on: Screen): Column<Episode> {
  const max = Math.min(40, Math.ceil(on.columns / 4));
  return episodes.some(({ host }) => host)
    ? { title: "JOB", value: (e) => fitJob(e, max) }
    : { title: "JOB", value: (e) => e.job, cut: "start", min: 20, max };
}

/** The columns that `log` and `resume` choose from. */
export const columns = {
  ending: { title: "ENDING", value: endingOf, cut: "end", max: 40 },
  agent: { title: "AGENT", value: (e) => e.agent, cut: "end" },
  name: {
    title: "NAME",
    value: (e) =>
      [e.name, e.summary && e.summary !== e.name && `"${e.summary}"`].filter(Boolean).join(" "),
    max: 60,
    cut: "end",
  },
  directory: { title: "DIRECTORY", value: (e) => e.cwd && tilde(e.cwd), cut: "start" },
  age: { title: "AGE", value: (e) => age(e.endedAt ?? e.lastSeenAt) },
  lasted: {
    title: "LASTED",
    value: (e) => duration(Date.parse(e.lastSeenAt) - Date.parse(e.startedAt)),
    optional: true,
  },
  id: { title: "ID", value: idOf, colour: () => "dim", optional: true },
} satisfies Record<string, Column<Episode>>;

function markedWhat(row: EpisodeWithCollisions): string {
  const [first, ...rest] = new Set(row.collisions?.flatMap(({ files }) => files));
  const collision = first &&
    `[collision: ${basename(first)}${rest.length ? ` +${rest.length}` : ""}]`;
  return [row.unseen && "[unseen]", collision, whatOf(row)].filter(Boolean).join(" ");
}

/** The table of open episodes. The board has `more` columns. */
export function openTable(
  episodes: EpisodeWithCollisions[],
  on: Screen = screen(),
  more: Column<Episode>[] = [],
): string[] {
  return table<EpisodeWithCollisions>(
    [
      { title: "STATE", value: statusOf, colour: (e) => COLOURS[statusOf(e)] },
      { title: "FOR", value: (e) => age(e.since ?? e.lastSeenAt) },
      columns.agent,
      jobColumn(episodes, on),
      ...more,
      { title: "WHAT", value: markedWhat, cut: "end", min: 24, max: 100 },
      columns.id,
    ],
    episodes,
    on,
  );
}
