// The board is a list of the open conversations, with a table of keys. A key may cover the list with
// a text (`pager.ts`) or ask a question, or take a line (`input.ts`). Whatever takes time runs beside the keys and the drawing.
import { readConversations } from "../../conversations/conversations.ts";
import { type ListedEpisode, publicEpisode } from "../../conversations/episodes/episode.ts";
import { jobOf } from "../../conversations/job_name.ts";
import { lastReply } from "../../conversations/list.ts";
import { type GoOptions, goTo } from "../../jobs/go.ts";
import { stopEpisode } from "../../jobs/stop.ts";
import { tellJob } from "../../jobs/tell.ts";
import { skipProblem } from "../../state/record.ts";
import { asFailure, onceEach, type OnProblem } from "../../system/error.ts";
import { processEnv } from "../../system/platform.ts";
import { printable } from "../../system/text.ts";
import { after } from "../../system/time.ts";
import { ownSocket } from "../../terminals/tmux.ts";
import { withCollisions } from "../../watch/collisions.ts";
import { type Filter, selectEpisodes, whatOf } from "../../watch/listing.ts";
import { Watcher } from "../../watch/watcher.ts";
import { WorkFollower } from "../../workspaces/follow_work.ts";
import { fit } from "../cells.ts";
import { openTable } from "../episode_columns.ts";
import { colourOfPatch, patchLines } from "../patch.ts";
import { receiptOf } from "../receipt.ts";
import { paint, screen } from "../table.ts";
import { boardFrame } from "./frame.ts";
import { FullScreen } from "./full_screen.ts";
import { Input } from "./input.ts";
import { BACK, hintsOf, type Key, keyLines, moveKeys } from "./keys.ts";
import { Pager } from "./pager.ts";
import { describeWork, workColumns } from "./work.ts";

const TICK_MS = 1000;
const PAGE_ROWS = 10;
/** How long a board that was quit lets git finish, so that its scratch files go. */
const TIDY_MS = 1000;
/** Ctrl-C and Ctrl-D, which quit from any view. */
const INTERRUPTS = ["\x03", "\x04"];

function detailOf(episode: ListedEpisode | undefined): string {
  if (!episode) return "";
  const { summary, ...fields } = publicEpisode(episode);
  return whatOf({ ...fields, summary: null }) ?? lastReply(episode) ?? summary ?? "";
}

function nameOf(episode: ListedEpisode): string {
  const job = jobOf(episode);
  return job ? `${episode.agent} in ${job}` : episode.agent;
}

function textOf(error: unknown): string {
  return asFailure(error).message;
}

class Board {
  readonly #stateDir: string;
  readonly #filter: Filter;
  readonly #goOptions: GoOptions;
  readonly #watcher: Watcher;
  readonly #work: WorkFollower;
  readonly #terminal = new FullScreen(() => this.#draw());
  readonly #quit = new AbortController();
  /** The agents that are being stopped, by id. Leaving half way would leave one running. */
  readonly #stopping = new Map<string, Promise<void>>();
  #reading?: Promise<void>;
  #listed: ListedEpisode[] = [];
  #index = 0;
  #chosen = "";
  #message = "";
  #pager?: Pager;
  /** It takes every key until its line is done. */
  #input?: Input;
  /** The messages that have no receipt yet. Leaving half way would leave an idle agent unwoken. */
  #telling: Promise<unknown> = Promise.resolve();
  /** It takes the next key. */
  #question?: { text: string; onYes(): void };

  readonly #keys: Key[] = [
    {
      sends: ["\r", "\n"],
      label: "Enter",
      does: "Go to the agent",
      hint: "Enter goes there",
      run: this.#withSelected((episode) => this.#go(episode)),
    },
    {
      sends: ["d"],
      label: "d",
      does: "Show the job's diff, committed or not",
      hint: "d diff",
      run: this.#withSelected((episode) => this.#showDiff(episode)),
    },
    {
      sends: ["m"],
      label: "m",
      does: "Send the agent a message",
      hint: "m tell",
      run: this.#withSelected((episode) => this.#askForMessage(episode)),
    },
    {
      sends: ["s"],
      label: "s",
      does: "Stop the agent, after a question",
      hint: "s stop",
      run: this.#withSelected((episode) => this.#askToStop(episode)),
    },
    ...moveKeys((rows) => this.#select(this.#index + rows), () => PAGE_ROWS),
    {
      sends: ["?"],
      label: "?",
      does: "List the keys",
      hint: "? keys",
      run: () => this.#showKeys(),
    },
    { sends: BACK, label: "q, Esc", does: "Quit", hint: "q quits", run: () => this.#quit.abort() },
  ];

  constructor(stateDir: string, filter: Filter, goOptions: GoOptions) {
    this.#stateDir = stateDir;
    this.#filter = filter;
    this.#goOptions = goOptions;
    const onProblem: OnProblem = (problem) => {
      // The board shows how things stand, and not how they got there.
      if (problem.code !== "missed_changes") this.#message = problem.message;
    };
    this.#watcher = new Watcher(stateDir, onProblem);
    this.#work = new WorkFollower(stateDir, onceEach(onProblem));
  }

  async run(): Promise<void> {
    const { signal } = this.#quit;
    const follow = async () => {
      for await (const _ of this.#watcher.changes(signal)) this.#draw();
    };
    const tick = async () => {
      for (; !signal.aborted; await after(TICK_MS)) this.#draw();
    };
    this.#terminal.open();
    try {
      this.#draw();
      const work = this.#work.follow(signal, () => this.#listed, () => this.#draw());
      await Promise.race([this.#readKeys(), follow(), tick(), work]);
      this.#quit.abort();
      this.#terminal.close();
      await Promise.all([...this.#stopping.values(), this.#telling]);
      await Promise.race([Promise.all([work, this.#reading]), after(TIDY_MS)]);
    } finally {
      this.#quit.abort();
      this.#terminal.close();
    }
  }

  async #readKeys(): Promise<void> {
    for await (const sent of this.#terminal.keys()) {
      if (typeof sent !== "string") {
        this.#input?.paste(sent.pasted);
        this.#draw();
        continue;
      }
      if (INTERRUPTS.includes(sent)) return;
      const question = this.#question;
      [this.#message, this.#question] = ["", undefined];
      try {
        if (this.#input) this.#input.press(sent);
        else if (!question) {
          await (this.#pager?.keys ?? this.#keys).find(({ sends }) => sends.includes(sent))?.run(
            sent,
          );
        } else if (sent.toLowerCase() === "y") question.onYes();
      } catch (error) {
        this.#message = textOf(error);
      }
      if (this.#quit.signal.aborted) return;
      this.#draw();
    }
  }

  #draw(): void {
    this.#terminal.draw((size) => this.#pager?.frame(size) ?? this.#listFrame(size));
  }

  #listFrame(size: { rows: number; columns: number }): string[] {
    const all = this.#watcher.episodes;
    const listed = this.#listed = selectEpisodes(all, this.#filter);
    // The selection stays with its episode as the order changes, so a key never acts on another.
    const found = listed.findIndex(({ id }) => id === this.#chosen);
    this.#select(found < 0 ? this.#index : found);
    const selected: ListedEpisode | undefined = listed[this.#index];
    const on = { ...screen(), columns: size.columns - 2 };
    const more = listed.some((episode) => this.#work.progressOf(episode))
      ? workColumns((episode) => this.#work.progressOf(episode))
      : [];
    const table = listed.length
      ? openTable(withCollisions(this.#stateDir, listed, all, skipProblem), on, more)
      : [fit("No conversation is open.", on.columns)];
    const progress = selected && this.#work.progressOf(selected);
    const about = [progress && describeWork(progress), detailOf(selected)].filter(Boolean);
    const detail = [this.#message, about.join("\n")].filter(Boolean).join("\n\n");
    // Those that wait may have scrolled out of sight.
    const waiting = listed.filter(({ state }) => state === "waiting").length;
    const hints = Deno.stdin.isTerminal() ? hintsOf(this.#keys) : "Ctrl-C quits";
    const footer = this.#input?.line(size.columns) ?? this.#question?.text ??
      `${waiting ? `${waiting} to answer   ` : ""}${hints}`;
    return boardFrame({ table, selected: this.#index, detail, footer }, size);
  }

  #select(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.#listed.length - 1));
    this.#chosen = this.#listed[this.#index]?.id ?? "";
  }

  #withSelected(act: (episode: ListedEpisode) => void | Promise<void>): Key["run"] {
    return () => this.#listed[this.#index] && act(this.#listed[this.#index]);
  }

  async #go(episode: ListedEpisode): Promise<void> {
    const result = await goTo(readConversations(this.#stateDir, skipProblem), episode, {
      ...this.#goOptions,
      note: (text) => this.#message = text,
    });
    this.#message = [result.message, this.#message].filter(Boolean).join(". ");
    if (result.takeOver) {
      this.#terminal.close();
      await result.takeOver().finally(() => this.#terminal.open());
    }
    // A popup, unlike a pane, would cover what the user came to see.
    if (result.arrival.via !== "none" && ownSocket() !== undefined && !processEnv("TMUX_PANE")) {
      this.#quit.abort();
    }
  }

  #showKeys(): void {
    this.#pager = new Pager("The board's keys", ["", ...keyLines(this.#keys)], () => {
      this.#pager = undefined;
    });
  }

  #showDiff(episode: ListedEpisode): void {
    const { colour } = screen();
    const pager = this.#pager = new Pager(
      `The changes of ${jobOf(episode) ?? episode.agent}`,
      ["Reading…"],
      () => this.#pager = undefined,
      (shown, line) => paint(shown, colour ? colourOfPatch(line) : undefined),
    );
    this.#reading = this.#work.diffOf(episode).then(
      ({ files, patch }) =>
        files.length
          ? patchLines(new TextDecoder().decode(patch!))
          : ["The job has changed nothing."],
      (error) => [printable(textOf(error))],
    ).then((lines) => {
      pager.lines = lines;
      this.#draw();
    });
  }

  #askForMessage(episode: ListedEpisode): void {
    const name = nameOf(episode);
    this.#input = new Input(`Tell ${name}`, (text) => {
      this.#input = undefined;
      if (text === undefined) return;
      this.#message = `Telling ${name}…`;
      const telling = tellJob(this.#stateDir, episode.id, text, {}, skipProblem)
        .then((told) => receiptOf(name, told), textOf).then((message) => {
          this.#message = message;
          this.#draw();
        });
      this.#telling = Promise.all([this.#telling, telling]);
    });
  }

  #askToStop(episode: ListedEpisode): void {
    const { id } = episode;
    const name = nameOf(episode);
    const stop = async () => {
      // The user may have taken long to answer.
      const conversations = readConversations(this.#stateDir, skipProblem);
      const now = conversations.open.find((each) => each.id === id);
      if (!now) return `${name} has ended already`;
      const how = await stopEpisode(conversations, now);
      return how === "dismissed"
        ? `${name} was not running, and is off the list`
        : `Stopped ${name}`;
    };
    const onYes = () => {
      this.#message = `Stopping ${name}…`;
      if (this.#stopping.has(id)) return;
      this.#stopping.set(
        id,
        stop().catch(textOf).then((message) => {
          this.#stopping.delete(id);
          this.#message = message;
          this.#draw();
        }),
      );
    };
    this.#question = { text: `Stop ${name}? (y/n)`, onYes };
  }
}

/** The list that follows every change, until the user quits. */
export function runBoard(stateDir: string, filter: Filter, goOptions: GoOptions): Promise<void> {
  return new Board(stateDir, filter, goOptions).run();
}
