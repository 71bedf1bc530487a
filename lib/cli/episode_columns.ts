import { branchAt } from "../base/checkout.ts";
import type { Episode, EpisodeState } from "../episodes/episode.ts";
import { shortId } from "../episodes/episode_id.ts";
import type { Colour, Column } from "./table.ts";
import { age, duration, tilde } from "./words.ts";

const COLOURS: Partial<Record<EpisodeState, Colour>> = {
  waiting: "yellow",
  idle: "cyan",
  working: "green",
  lost: "red",
};

/** The columns that `ls`, `log` and `resume` choose from. */
export const columns = {
  state: { title: "STATE", value: (e) => e.state, colour: (e) => COLOURS[e.state] },
  ending: { title: "ENDING", value: (e) => e.endReason ?? e.state, cut: "end" },
  agent: { title: "AGENT", value: (e) => e.agent, cut: "end" },
  name: { title: "NAME", value: (e) => e.name ?? e.summary, cut: "end" },
  directory: { title: "DIRECTORY", value: (e) => e.cwd && tilde(e.cwd), cut: "start" },
  age: { title: "AGE", value: (e) => age(e.endedAt ?? e.lastSeenAt) },
  detail: { title: "NEEDS", value: (e) => e.asks ?? e.problem, cut: "end" },
  lasted: {
    title: "LASTED",
    value: (e) => duration(Date.parse(e.lastSeenAt) - Date.parse(e.startedAt)),
    optional: true,
  },
  id: { title: "EPISODE", value: (e) => shortId(e.id), colour: () => "dim", optional: true },
} satisfies Record<string, Column<Episode>>;

/** Made for each table, since it reads each directory's branch once. */
export function branchColumn(episodes: Episode[]): Column<Episode> {
  const dirs = new Set(episodes.map(({ cwd }) => cwd));
  const branches = new Map([...dirs].map((dir) => [dir, dir && branchAt(dir)]));
  return { title: "BRANCH", value: (e) => branches.get(e.cwd), cut: "end", optional: true };
}
