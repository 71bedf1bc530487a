import type { Episode } from "../conversations/episodes/episode.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { jobOf } from "../conversations/job_name.ts";
import { basename } from "../system/path.ts";
import type { EpisodeWithCollisions } from "../watch/collisions.ts";
import { statusOf, whatOf } from "../watch/listing.ts";
import { type Colour, type Column, type Screen, screen, table } from "./table.ts";
import { age, duration, tilde } from "./words.ts";

const COLOURS: Record<string, Colour> = {
  waiting: "yellow",
  failed: "red",
  idle: "cyan",
  working: "green",
  lost: "red",
};

/** The columns that `log` and `resume` choose from. */
export const columns = {
  ending: { title: "ENDING", value: (e) => e.endReason ?? e.state, cut: "end" },
  agent: { title: "AGENT", value: (e) => e.agent, cut: "end" },
  name: {
    title: "NAME",
    value: (e) => e.name ?? (e.summary && `"${e.summary}"`),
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
  id: { title: "ID", value: (e) => shortId(e.id), colour: () => "dim", optional: true },
} satisfies Record<string, Column<Episode>>;

function markedWhat(row: EpisodeWithCollisions): string | null {
  const [first, ...rest] = new Set(row.collisions?.flatMap(({ files }) => files));
  if (!first) return whatOf(row);
  const mark = `[collision: ${basename(first)}${rest.length ? ` +${rest.length}` : ""}]`;
  return `${mark} ${whatOf(row) ?? ""}`.trimEnd();
}

/** The table of open episodes. It keeps each directory's job, so a board can draw it often, with `more` columns. */
export function openTable(): (
  episodes: EpisodeWithCollisions[],
  on?: Screen,
  more?: Column<Episode>[],
) => string[] {
  const jobs = new Map<string, string | null>();
  const job = (e: Episode) => {
    const key = `${e.name}\n${e.cwd}`;
    if (!jobs.has(key)) jobs.set(key, jobOf(e));
    return jobs.get(key);
  };
  return (episodes, on = screen(), more = []) =>
    table<EpisodeWithCollisions>(
      [
        { title: "STATE", value: statusOf, colour: (e) => COLOURS[statusOf(e)] },
        { title: "FOR", value: (e) => age(e.since ?? e.lastSeenAt) },
        columns.agent,
        {
          title: "JOB",
          value: job,
          cut: "start",
          min: 20,
          max: Math.min(40, Math.ceil(on.columns / 4)),
        },
        ...more,
        { title: "WHAT", value: markedWhat, cut: "end", min: 24, max: 100 },
        columns.id,
      ],
      episodes,
      on,
    );
}
