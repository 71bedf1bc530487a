import { readConversations } from "../../conversations/conversations.ts";
import type { Episode, EpisodeRecord } from "../../conversations/episodes/episode.ts";
import { shortId } from "../../conversations/episodes/episode_id.ts";
import { shown } from "../../conversations/list.ts";
import { openWindowToResume, resumeCommand, resumeEpisode } from "../../jobs/resume.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { asFailure, usage } from "../../system/error.ts";
import { directoryIfAny } from "../../system/path.ts";
import { printable } from "../../system/text.ts";
import { checkWindows } from "../../terminals/window.ts";
import { command, forScripts } from "../command.ts";
import type { Context } from "../context.ts";
import { columns } from "../episode_columns.ts";
import { enterToResume, projectHere } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { programOn, programToPrint } from "../program.ts";
import { type Column, table } from "../table.ts";

function render(episodes: Episode[], first: Column<Episode>): string[] {
  const { ending, agent, name, directory, age } = columns;
  if (!episodes.length) {
    return ["Nothing was lost or interrupted. `cleat log` shows what has ended."];
  }
  return table([first, ending, agent, name, directory, age], episodes);
}

/** The numbers in an answer such as `1 3`, `2-4` or `all`, counted from 1. */
export function parsePicks(answer: string, count: number): number[] {
  const picks = answer.replace(/^a(ll)?$/i, `1-${count}`).split(/[\s,]+/).filter(Boolean).flatMap(
    (word) => {
      const [, first, last = first] =
        word.match(/^(\d+)(?:-(\d+))?$/)?.map((n) => n === undefined ? undefined : Number(n)) ?? [];
      if (!first || !last || first > last || last > count) {
        throw usage(
          `Give numbers from 1 to ${count}, or all`,
        );
      }
      return Array.from({ length: last - first + 1 }, (_, i) => first + i);
    },
  );
  return [...new Set(picks)];
}

function pick(context: Context, episodes: EpisodeRecord[]): EpisodeRecord[] {
  const rows = episodes.map(shown);
  context.print(...render(rows, { title: "#", value: (e) => String(rows.indexOf(e) + 1) }));
  const answer =
    prompt("Resume which? (a number; several or `all` for new windows; Enter for none)") ??
      "";
  return parsePicks(answer.trim(), episodes.length).map((number) => episodes[number - 1]);
}

/** One that cannot be resumed is named, and costs the others nothing. */
async function inWindows(
  context: Context,
  stateDir: string,
  episodes: EpisodeRecord[],
): Promise<void> {
  await checkWindows();
  const outcomes: Promise<{ window?: string | null; attach?: string | null; skipped?: string }>[] =
    [];
  for (const episode of episodes) {
    const opening = openWindowToResume(stateDir, episode, programOn(stateDir));
    const outcome = opening.then((launched) => launched());
    outcomes.push(outcome.catch((error) => ({ skipped: asFailure(error).message })));
    // The windows open in order, and their agents start side by side.
    await Promise.allSettled([opening]);
  }
  const results = await Promise.all(outcomes);
  const rows = results.map(({ window = null, skipped = null }, i) => ({
    ...shown(episodes[i]),
    window,
    skipped,
  }));
  const attach = results.find((result) => result.attach)?.attach;
  context.result(rows, () => [
    ...rows.map(({ agent, job, id, window, skipped }) =>
      printable(
        window
          ? `Resumed ${job ?? agent} (${agent}, id ${shortId(id)}) in the window ${window}`
          : `Skipped ${job ?? agent} (id ${shortId(id)}): ${skipped}`,
      )
    ),
    ...attach ? [`To see them: ${attach}`] : [],
  ]);
  if (rows.some(({ skipped }) => skipped)) context.process.exitCode = 1;
}

interface Flags {
  all: boolean;
  print: boolean;
  detach: boolean;
  tmux: boolean;
}

export const resume = command<Flags, string[]>({
  brief: "Bring back conversations after a reboot or a crash",
  details:
    "With no job, it lists the conversations that were lost or interrupted, and lets you pick. With a job, it resumes that conversation, however it ended.",
  examples: ["cleat resume", "cleat resume --all -d", "cleat resume fix-auth"],
  args: [episodeArg],
  variadic: true,
  flags: {
    all: { brief: "With -d or --print: all that were lost or interrupted" },
    detach: { brief: "Resume each in a new window or tab, and stay here", short: "d" },
    tmux: forScripts({ brief: "For `resume`: the same as -d" }),
    print: { brief: "Print the command that resumes each, and run nothing" },
  },
  collects: true,
  async run(context, { all, print, ...flags }, ...which) {
    const detach = flags.detach || flags.tmux;
    if (all && which.length) throw usage("Give jobs or --all, not both");
    if (print && detach) throw usage("Give --print or -d, not both");
    const stateDir = resolveStateDir(context.flags.stateDir);
    if (directoryIfAny()) await projectHere(context);
    const conversations = readConversations(stateDir, context.warn);
    const episodes = which.length
      ? await Array.fromAsync(which, (each) => conversations.find(each))
      : conversations.resumable;
    if (print) {
      context.enter("episodes");
      const cleat = programToPrint(stateDir);
      const rows = episodes.map((e) => ({
        ...shown(e),
        command: resumeCommand(stateDir, e, cleat),
      }));
      return context.result(rows, () => rows.map((row) => row.command));
    }
    const isChosen = which.length > 0 || (all && detach);
    const canAsk = !all && context.hasTerminal;
    if (!episodes.length || !(isChosen || canAsk)) {
      context.enter("episodes");
      if (detach && episodes.length) {
        throw usage("With no terminal to ask on, -d needs --all or a job");
      }
      const rows = episodes.map(shown);
      return context.result(rows, () => [
        ...render(rows, { ...columns.id, optional: false }),
        ...rows.length ? ["", "To bring them back: cleat resume --all -d"] : [],
      ]);
    }
    const chosen = isChosen ? episodes : pick(context, episodes);
    await enterToResume(context, chosen);
    if (detach || chosen.length > 1) return await inWindows(context, stateDir, chosen);
    if (chosen.length) {
      await context.endLike(await resumeEpisode(stateDir, chosen[0], context.note));
    }
  },
});
