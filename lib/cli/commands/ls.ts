import { type Conversations, readConversations } from "../../conversations/conversations.ts";
import { publicEpisode } from "../../conversations/episodes/episode.ts";
import { summarised } from "../../conversations/list.ts";
import { type OnProblem, usage } from "../../system/error.ts";
import { printable } from "../../system/text.ts";
import { sleep } from "../../system/time.ts";
import { type EpisodeWithCollisions, withCollisions } from "../../watch/collisions.ts";
import { HostFollower } from "../../watch/hosts/follow.ts";
import { downLines, type HostView, listHosts } from "../../watch/hosts/list.ts";
import {
  type Filter,
  mergeLists,
  selectEpisodes,
  STATUSES,
  statusOf,
} from "../../watch/listing.ts";
import { runBoard } from "../board/board.ts";
import { fit } from "../cells.ts";
import { choices, command } from "../command.ts";
import { type Context, endOnSignal } from "../context.ts";
import { openTable } from "../episode_columns.ts";
import { projectHere } from "../job_args.ts";
import { hereFlag, hostFlag, hostsFor } from "../parameters.ts";
import { programOn } from "../program.ts";
import { screen } from "../table.ts";

interface Flags {
  here: boolean;
  host?: string[];
  state?: string[];
  count: boolean;
  watch: boolean;
}

const REDRAW_MS = 1000;
/** The exit status of a JSON list that lacks a host. With 1 a program would expect an error object. */
const INCOMPLETE = 2;

function render(
  listed: EpisodeWithCollisions[],
  all: number,
  resumable: number,
): string[] {
  if (listed.length) return openTable(listed);
  if (all) return [`No open conversation matches. \`cleat ls\` shows all ${all}.`];
  if (resumable) return ["No conversation is open."];
  return [
    "No conversation is open. Start one with `cleat open <name>`.",
    "If an agent is running and is not listed, run `cleat doctor`.",
    "`cleat log` shows those that have ended.",
  ];
}

function hint(count: number): string[] {
  const text = `${count} lost or interrupted: \`cleat resume\` brings ${
    count > 1 ? "them" : "it"
  } back.`;
  return count ? ["", fit(text, screen().columns)] : [];
}

function printCount(
  context: Context,
  conversations: Conversations,
  filter: Filter,
  views: HostView[],
): void {
  const own = selectEpisodes(conversations.open, filter).map(publicEpisode);
  const listed = mergeLists([own, ...views.map(({ episodes }) => episodes)], filter.states);
  const groups = STATUSES.map((status) =>
    [status, listed.filter((e) => statusOf(e) === status)] as const
  );
  // A shutdown lets agents close their episodes, which are then in no list but that of `resume`.
  const offered = filter.states?.includes("lost") === false ? [] : conversations.resumable;
  const interrupted = selectEpisodes(offered, { ...filter, states: ["closed"] }).map(publicEpisode);
  const all = [...groups, ["interrupted", interrupted] as const];
  const parts = all.filter(([, group]) => group.length).map(([status, group]) => {
    const unseen = group.filter((e) => e.unseen).length;
    return `${group.length} ${status}${unseen ? ` (${unseen} unseen)` : ""}`;
  });
  const line = [...parts, ...downLines(views)].join(", ");
  const counts = Object.fromEntries(all.map(([status, group]) => [status, group.length]));
  context.result(
    { ...counts, unseen: listed.filter((e) => e.unseen).length },
    () => line ? [line] : [],
  );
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
  brief: "List your agents, with those that need you first",
  details:
    "The states, in their order, are waiting (a dialog is open), starting (it has yet to take a prompt), failed, idle (the turn is over), working, and lost (the process is gone). WHAT is the agent's question, its failure or the title. A finished turn is marked unseen until you look at it with `go`, `show` or `last`.",
  examples: ["cleat ls --watch", "cleat ls --here --state waiting,idle", "cleat ls --count"],
  flags: {
    here: hereFlag,
    host: hostFlag,
    state: choices(STATUSES, "Only these states, with commas between them"),
    count: { brief: "Print only the counts, on one line, as for a status bar" },
    watch: { brief: "Keep the list on screen, with each job's changes. Press ? for the keys" },
  },
  collects: true,
  async run(context, flags) {
    const stateDir = context.enter("episodes");
    const hosts = hostsFor(flags);
    const filter = {
      states: flags.state,
      project: flags.here ? await projectHere(context) : undefined,
    };
    const view = (onProblem: OnProblem, views: HostView[]) => {
      const conversations = readConversations(stateDir, onProblem);
      const all = conversations.open;
      const chosen = selectEpisodes(all, filter).map(summarised);
      const own = withCollisions(stateDir, chosen, all, onProblem);
      const far = views.map(({ episodes }) => episodes);
      const listed = mergeLists([own, ...far], filter.states);
      const down = downLines(views);
      return {
        listed,
        lines: () => [
          ...render(
            listed,
            selectEpisodes(all).length + far.flat().length,
            conversations.resumable.length,
          ),
          ...down.length ? ["", ...down] : [],
          ...hint(conversations.resumable.length),
        ],
      };
    };
    if (!flags.watch) {
      const views = await listHosts(stateDir, hosts);
      for (const { host, problems = [] } of views) {
        for (const { message } of problems) context.note(`On ${host}: ${message}`);
      }
      if (context.flags.json && views.some(({ down }) => down)) {
        downLines(views).forEach(context.note);
        context.process.exitCode = INCOMPLETE;
      }
      if (flags.count) {
        return printCount(context, readConversations(stateDir, context.warn), filter, views);
      }
      const { listed, lines } = view(context.warn, views);
      return context.result(listed, lines);
    }
    if (context.flags.json || flags.count) {
      throw usage("--watch draws a table: leave out --json and --count, or use `cleat watch`");
    }
    const followers = hosts.map((host) => new HostFollower(stateDir, host));
    if (Deno.stdout.isTerminal()) {
      await runBoard(stateDir, filter, followers, {
        hasTerminal: true,
        keepsTerminal: true,
        cleat: programOn(stateDir),
        note: context.note,
      });
      // A read of the keyboard cannot be called off.
      Deno.exit(0);
    }
    const frame = () => {
      const problems: string[] = [];
      const views = followers.map((follower) => follower.view);
      const { lines } = view(({ message }) => problems.push(printable(message)), views);
      return [...lines(), ...problems];
    };
    await Promise.all([repeat(context, frame), ...followers.map((each) => each.follow({}))]);
  },
});
