import { usage } from "../../base/error.ts";
import type { Episode, EpisodeRecord } from "../../episodes/episode.ts";
import { findEpisode, openEpisodes } from "../../workflows/history/lookup.ts";
import { shown } from "../../workflows/history/testimony.ts";
import { resumable, resumeCommand, resumeEpisode } from "../../workflows/launch/resume.ts";
import { command } from "../command.ts";
import type { Context } from "../context.ts";
import { columns } from "../episode_columns.ts";
import { episodeArg } from "../parameters.ts";
import { programToPrint } from "../program.ts";
import { type Column, table } from "../table.ts";

function render(episodes: Episode[], first: Column<Episode>): string[] {
  const { ending, agent, name, directory, age } = columns;
  if (!episodes.length) {
    return ["Nothing was lost or interrupted. `cleat log` shows what has ended."];
  }
  return table([first, ending, agent, name, directory, age], episodes);
}

function pick(context: Context, episodes: EpisodeRecord[]): EpisodeRecord | undefined {
  const rows = episodes.map(shown);
  context.print(...render(rows, { title: "#", value: (e) => String(rows.indexOf(e) + 1) }));
  const answer = prompt("Resume which? (Enter for none)")?.trim();
  const chosen = answer ? episodes[Number(answer) - 1] : undefined;
  if (answer && !chosen) throw usage(`Give a number from 1 to ${episodes.length}`);
  return chosen;
}

export const resume = command<{ all: boolean; print: boolean }, [string?]>({
  brief: "Go back to what was lost or interrupted",
  details: "With no episode it lists them, and on a terminal it lets you pick.",
  examples: [
    "cleat resume",
    'cleat resume --all --print | while read -r c; do tmux new-window "$c"; done',
  ],
  args: [episodeArg],
  flags: {
    all: { brief: "All of them, without asking" },
    print: { brief: "Print a shell command for each, and run nothing" },
  },
  collects: true,
  async run(context, { all, print }, which) {
    if (all && which !== undefined) throw usage("Give an episode or --all, not both");
    const dir = context.enter("episodes");
    const episodes = which === undefined
      ? resumable(dir, openEpisodes(dir, context.warn), context.warn)
      : [findEpisode(dir, which, context.warn)];
    if (print) {
      const cleat = programToPrint(dir);
      const rows = episodes.map((e) => ({ ...shown(e), command: resumeCommand(dir, e, cleat) }));
      return context.result(rows, () => rows.map((row) => row.command));
    }
    const canAsk = episodes.length && !all && !context.flags.json && Deno.stdin.isTerminal() &&
      Deno.stdout.isTerminal();
    if (which === undefined && !canAsk) {
      const rows = episodes.map(shown);
      return context.result(
        rows,
        () => render(rows, { ...columns.id, optional: false }),
      );
    }
    const chosen = which === undefined ? pick(context, episodes) : episodes[0];
    if (chosen) await context.endLike(await resumeEpisode(dir, chosen, context.note));
  },
});
