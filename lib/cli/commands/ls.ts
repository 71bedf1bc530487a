import { type Conversations, readConversations } from "../../conversations/conversations.ts";
import { isUnseen, type ListedEpisode } from "../../conversations/episodes/episode.ts";
import { summarised } from "../../conversations/list.ts";
import { type OnProblem, usage } from "../../system/error.ts";
import { printable } from "../../system/text.ts";
import { sleep } from "../../system/time.ts";
import { type EpisodeWithCollisions, withCollisions } from "../../watch/collisions.ts";
import { type Filter, selectEpisodes, STATUSES, statusOf } from "../../watch/listing.ts";
import { runBoard } from "../board/board.ts";
import { fit } from "../cells.ts";
import { choices, command } from "../command.ts";
import { type Context, endOnSignal } from "../context.ts";
import { openTable } from "../episode_columns.ts";
import { projectHere } from "../job_args.ts";
import { hereFlag } from "../parameters.ts";
import { programOn } from "../program.ts";
import { screen } from "../table.ts";

interface Flags {
  here: boolean;
  state?: string[];
  count: boolean;
  watch: boolean;
}

const REDRAW_MS = 1000;

function render(
  listed: EpisodeWithCollisions[],
  all: ListedEpisode[],
  resumable: number,
): string[] {
  if (listed.length) return openTable(listed);
  if (all.length) return [`No open conversation matches. \`cleat ls\` shows all ${all.length}.`];
  if (resumable) return ["No conversation is open."];
  return [
    "No conversation is open. Start an agent that `cleat install` has wired.",
    "`cleat log` shows those that have ended.",
  ];
}

function hint(count: number): string[] {
  const text = `${count} lost or interrupted: \`cleat resume\` brings ${
    count > 1 ? "them" : "it"
  } back.`;
  return count ? ["", fit(text, screen().columns)] : [];
}

function printCount(context: Context, conversations: Conversations, filter: Filter): void {
  const listed = selectEpisodes(conversations.open, filter);
  const groups = STATUSES.map((status) =>
    [status, listed.filter((e) => statusOf(e) === status)] as const
  );
  // A shutdown lets agents close their episodes, which are then in no list but that of `resume`.
  const offered = filter.states?.includes("lost") === false ? [] : conversations.resumable;
  const interrupted = selectEpisodes(offered, { ...filter, states: ["closed"] });
  const all = [...groups, ["interrupted", interrupted] as const];
  const line = all.filter(([, group]) => group.length).map(([status, group]) => {
    const unseen = group.filter(isUnseen).length;
    return `${group.length} ${status}${unseen ? ` (${unseen} unseen)` : ""}`;
  }).join(", ");
  const counts = Object.fromEntries(all.map(([status, group]) => [status, group.length]));
  context.result({ ...counts, unseen: listed.filter(isUnseen).length }, () => line ? [line] : []);
}

/** Prints the frame whenever it has changed, until a signal comes. */
async function repeat(context: Context, frame: () => string[]): Promise<never> {
  endOnSignal();
  for (let printed = "";; await sleep(REDRAW_MS)) {
    const text = frame().join("\n");
    if (text !== printed) context.print(printed = text, "");
  }
}

export const ls = command<Flags>({
  brief: "Show who needs you: the open conversations of all agents",
  details:
    "Whoever has waited longest comes first: waiting (a dialog is open), starting (it has sent no\n" +
    "event yet), failed, idle (its turn is over), then working and lost (its process is gone). WHAT is\n" +
    "the question, the failure or the title. A finished turn is unseen until `go` or `show`.",
  examples: ["cleat ls --watch", "cleat ls --here --state waiting,idle", "cleat ls --count"],
  flags: {
    here: hereFlag,
    state: choices(STATUSES, "Only these states"),
    count: { brief: "One line for a status bar, or nothing" },
    watch: { brief: "A board with each job's changes. ? lists its keys" },
  },
  collects: true,
  async run(context, flags) {
    const stateDir = context.enter("episodes");
    const filter = {
      states: flags.state,
      project: flags.here ? await projectHere(context) : undefined,
    };
    const view = (onProblem: OnProblem) => {
      const conversations = readConversations(stateDir, onProblem);
      const all = conversations.open;
      const chosen = selectEpisodes(all, filter).map(summarised);
      const listed = withCollisions(stateDir, chosen, all, onProblem);
      return {
        listed,
        lines: () => [
          ...render(listed, selectEpisodes(all), conversations.resumable.length),
          ...hint(conversations.resumable.length),
        ],
      };
    };
    if (!flags.watch) {
      if (flags.count) {
        return printCount(context, readConversations(stateDir, context.warn), filter);
      }
      const { listed, lines } = view(context.warn);
      return context.result(listed, lines);
    }
    if (context.flags.json || flags.count) {
      throw usage("--watch draws a table: leave out --json and --count, or use `cleat watch`");
    }
    if (Deno.stdout.isTerminal()) {
      await runBoard(stateDir, filter, {
        hasTerminal: true,
        keepsTerminal: true,
        cleat: programOn(stateDir),
        note: context.note,
      });
      // A read of the keyboard cannot be called off.
      Deno.exit(0);
    }
    await repeat(context, () => {
      const problems: string[] = [];
      return [...view(({ message }) => problems.push(printable(message))).lines(), ...problems];
    });
  },
});
