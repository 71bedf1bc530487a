import { projectOf } from "../../base/checkout.ts";
import { type OnProblem, usage } from "../../base/error.ts";
import { printable } from "../../base/text.ts";
import { type Episode, type EpisodeRecord, publicEpisode } from "../../episodes/episode.ts";
import { openEpisodes } from "../../workflows/history/lookup.ts";
import { summarised } from "../../workflows/history/testimony.ts";
import { resumable } from "../../workflows/launch/resume.ts";
import { OPEN_STATES, selectEpisodes } from "../../workflows/watch/listing.ts";
import { choice, command } from "../command.ts";
import { branchColumn, columns } from "../episode_columns.ts";
import { fit, screen, table } from "../table.ts";
import { watch } from "../watch.ts";

interface Flags {
  here: boolean;
  state?: string[];
  watch: boolean;
}

function render(shown: Episode[], all: EpisodeRecord[]): string[] {
  const { state, agent, name, directory, age, id, detail } = columns;
  if (shown.length) {
    const details = shown.some(detail.value) ? [detail] : [];
    return table([state, agent, name, directory, branchColumn(shown), age, id, ...details], shown);
  }
  if (all.length) return [`No open episode matches. \`cleat ls\` shows all ${all.length}.`];
  return [
    "No open episodes. Run `cleat install`, then start an agent.",
    "`cleat log` shows those that have ended.",
  ];
}

function hint(count: number): string[] {
  return count
    ? [
      "",
      fit(
        `${count} lost or interrupted: \`cleat resume\` brings ${count > 1 ? "them" : "it"} back.`,
        screen().columns,
      ),
    ]
    : [];
}

export const ls = command<Flags>({
  brief: "List open episodes, of all agents and projects",
  details: "Whoever needs you comes first: waiting (a dialog is open), idle (its turn is over),\n" +
    "working, then lost (its process is gone). AGE is the time since the last event.\n" +
    "NEEDS is what the dialog asks, or why the turn failed.",
  examples: ["cleat ls --watch", "cleat ls --here --state waiting,idle"],
  flags: {
    here: { brief: "Only this project and its worktrees" },
    state: {
      ...choice(OPEN_STATES, "Only these states"),
      placeholder: "S,...",
      parse: (list) => list.split(",").map(choice(OPEN_STATES, "").parse!),
    },
    watch: { brief: "Redraw every second, until Ctrl-C" },
  },
  collects: true,
  async run(context, flags) {
    const dir = context.enter("episodes");
    const view = (onProblem: OnProblem) => {
      const all = openEpisodes(dir, onProblem);
      const shown = selectEpisodes(all, {
        states: flags.state,
        project: flags.here ? projectOf(Deno.cwd()) : undefined,
      }).map(summarised).map(publicEpisode);
      const lines = () => [...render(shown, all), ...hint(resumable(dir, all, onProblem).length)];
      return { shown, lines };
    };
    if (!flags.watch) {
      const { shown, lines } = view(context.warn);
      return context.result(shown, lines);
    }
    if (context.flags.json) throw usage("--watch draws a table: leave out --json");
    await watch(() => {
      const problems: string[] = [];
      return [...view(({ message }) => problems.push(printable(message))).lines(), ...problems];
    });
  },
});
