import { readConversations } from "../../conversations/conversations.ts";
import { type ListedEpisode, publicEpisode } from "../../conversations/episodes/episode.ts";
import { lastReply } from "../../conversations/list.ts";
import { type GoOptions, goTo } from "../../jobs/go.ts";
import { skipProblem } from "../../state/record.ts";
import { asFailure } from "../../system/error.ts";
import { processEnv } from "../../system/platform.ts";
import { after } from "../../system/time.ts";
import { ownSocket } from "../../terminals/tmux.ts";
import { withCollisions } from "../../watch/collisions.ts";
import { type Filter, selectEpisodes, whatOf } from "../../watch/listing.ts";
import { Watcher } from "../../watch/watcher.ts";
import { fit } from "../cells.ts";
import { openTable } from "../episode_columns.ts";
import { screen } from "../table.ts";
import { boardFrame } from "./frame.ts";
import { FullScreen } from "./full_screen.ts";

const TICK_MS = 1000;
const HELP = "j/k or arrows select   Enter goes there   q quits";
const MOVES: Record<string, number> = {
  j: 1,
  "\x1b[B": 1,
  "\x1bOB": 1,
  k: -1,
  "\x1b[A": -1,
  "\x1bOA": -1,
  "\x1b[6~": 10,
  "\x1b[5~": -10,
  G: Infinity,
  g: -Infinity,
};
/** With Ctrl-C and Ctrl-D. */
const QUIT = ["q", "\x1b", "\x03", "\x04"];

function detailOf(episode: ListedEpisode | undefined): string {
  if (!episode) return "";
  const { summary, ...fields } = publicEpisode(episode);
  return whatOf({ ...fields, summary: null }) ?? lastReply(episode) ?? summary ?? "";
}

/** The list that follows every change, and takes the user to the episode that is selected. */
export async function runBoard(
  stateDir: string,
  filter: Filter,
  goOptions: GoOptions,
): Promise<void> {
  let message = "";
  const watcher = new Watcher(stateDir, (problem) => {
    // The board shows how things stand, and not how they got there.
    if (problem.code !== "missed_changes") message = problem.message;
  });
  const render = openTable();
  let listed: ListedEpisode[] = [];
  let [index, chosen] = [0, ""];

  const draw = () =>
    terminal.draw((size) => {
      listed = selectEpisodes(watcher.episodes, filter);
      // The selection stays with its episode as the order changes, so Enter never goes to another.
      const found = listed.findIndex(({ id }) => id === chosen);
      index = found < 0 ? Math.max(0, Math.min(index, listed.length - 1)) : found;
      chosen = listed[index]?.id ?? "";
      const on = { ...screen(), columns: size.columns - 2 };
      const table = listed.length
        ? render(withCollisions(stateDir, listed, watcher.episodes, skipProblem), on)
        : [fit("No conversation is open.", on.columns)];
      const detail = [message, detailOf(listed[index])].filter(Boolean).join("\n\n");
      // Those that wait may have scrolled out of sight.
      const waiting = listed.filter(({ state }) => state === "waiting").length;
      const footer = `${waiting ? `${waiting} to answer   ` : ""}${
        Deno.stdin.isTerminal() ? HELP : "Ctrl-C quits"
      }`;
      return boardFrame({ table, selected: index, detail, footer }, size);
    });
  const terminal: FullScreen = new FullScreen(draw);

  /** Resolves to whether the board has done its job. */
  const go = async (episode: ListedEpisode): Promise<boolean> => {
    const result = await goTo(readConversations(stateDir, skipProblem), episode, {
      ...goOptions,
      note: (text) => message = text,
    });
    message = [result.message, message].filter(Boolean).join(". ");
    if (result.takeOver) {
      terminal.close();
      await result.takeOver().finally(() => terminal.open());
    }
    // A popup, unlike a pane, would cover what the user came to see.
    return result.arrival.via !== "none" && ownSocket() !== undefined && !processEnv("TMUX_PANE");
  };
  const readKeys = async () => {
    for await (const key of terminal.keys()) {
      message = "";
      if (QUIT.includes(key)) return;
      if (Object.hasOwn(MOVES, key)) {
        chosen = listed[Math.max(0, Math.min(index + MOVES[key], listed.length - 1))]?.id ?? chosen;
      }
      if ((key === "\r" || key === "\n") && listed[index]) {
        const isDone = await go(listed[index]).catch((error) =>
          void (message = asFailure(error).message)
        );
        if (isDone) return;
      }
      draw();
    }
  };

  const stop = new AbortController();
  const follow = async () => {
    for await (const _ of watcher.changes(stop.signal)) draw();
  };
  const tick = async () => {
    for (; !stop.signal.aborted; await after(TICK_MS)) draw();
  };
  terminal.open();
  try {
    await Promise.race([readKeys(), follow(), tick()]);
  } finally {
    stop.abort();
    terminal.close();
  }
}
