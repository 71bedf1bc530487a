// The board is a list of the open conversations, with a table of keys. A key may cover the list with
// a text (`pager.ts`) or ask a question, or take a line (`input.ts`). Whatever takes time runs beside the keys and the drawing.
import { readConversations } from "../../conversations/conversations.ts";
import type { Episode, ListedEpisode } from "../../conversations/episodes/episode.ts";
import { lastReply } from "../../conversations/list.ts";
import { type GoOptions, goTo } from "../../jobs/go.ts";
import { stopEpisode, type Stopped } from "../../jobs/stop.ts";
import { tellJob } from "../../jobs/tell.ts";
import { skipProblem } from "../../state/record.ts";
import { asFailure, onceEach, type OnProblem } from "../../system/error.ts";
import { processEnv } from "../../system/platform.ts";
import { printable } from "../../system/text.ts";
import { after } from "../../system/time.ts";
import { ownSocket } from "../../terminals/tmux.ts";
import { withCollisions } from "../../watch/collisions.ts";
import type { HostFollower } from "../../watch/hosts/follow.ts";
import { downLines } from "../../watch/hosts/list.ts";
import { type Filter, mergeLists, selectEpisodes, whatOf } from "../../watch/listing.ts";
import { Watcher } from "../../watch/watcher.ts";
import { WorkFollower } from "../../workspaces/follow_work.ts";
import { fit } from "../cells.ts";
import { openTable } from "../episode_columns.ts";
import { attach, canAttach, farRow, patchOfFar, stopFar, tellFar } from "../hosts/actions.ts";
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

/** Two machines that share a home folder list the same ids. */
function keyOf({ host, id }: Episode): string {
  return `${host ?? ""}:${id}`;
}

function nameOf({ agent, job }: Episode): string {
  return job ? `${agent} in ${job}` : agent;
}

function textOf(error: unknown): string {
  return asFailure(error).message;
}

class Board {
  readonly #stateDir: string;
  readonly #filter: Filter;
  readonly #hosts: HostFollower[];
  readonly #goOptions: GoOptions;
  readonly #watcher: Watcher;
  readonly #work: WorkFollower;
  readonly #terminal = new FullScreen(() => this.#draw());
  readonly #quit = new AbortController();
  /** The agents that are being stopped, by id. Leaving half way would leave one running. */
  readonly #stopping = new Map<string, Promise<void>>();
  #reading?: Promise<void>;
  /** The conversations of this machine. */
  #listed: ListedEpisode[] = [];
  /** The rows of all machines. */
  #rows: Episode[] = [];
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

  constructor(stateDir: string, filter: Filter, hosts: HostFollower[], goOptions: GoOptions) {
    this.#hosts = hosts;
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
      const far = this.#hosts.map((host) => host.follow({ onView: () => this.#draw() }, signal));
      await Promise.race([this.#readKeys(), follow(), tick(), work, ...far]);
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
    const views = this.#hosts.map(({ view }) => view);
    const own = withCollisions(this.#stateDir, listed, all, skipProblem);
    const far = views.map(({ episodes }) => episodes);
    const rows = this.#rows = mergeLists([own, ...far], this.#filter.states);
    // The selection stays with its episode as the order changes, so a key never acts on another.
    const found = rows.findIndex((row) => keyOf(row) === this.#chosen);
    this.#select(found < 0 ? this.#index : found);
    const selected: Episode | undefined = rows[this.#index];
    const on = { ...screen(), columns: size.columns - 2 };
    // A far row's folder may also be one of this machine.
    const progressOf = (row: Episode) => row.host ? undefined : this.#work.progressOf(row);
    const table = rows.length
      ? openTable(rows, on, rows.some(progressOf) ? workColumns(progressOf) : [])
      : [fit("No conversation is open.", on.columns)];
    const progress = selected && progressOf(selected);
    const about = [progress && describeWork(progress), selected && this.#detailOf(selected)];
    const detail = [this.#message, downLines(views).join("\n"), about.filter(Boolean).join("\n")]
      .filter(Boolean).join("\n\n");
    // Those that wait may have scrolled out of sight.
    const waiting = rows.filter(({ state }) => state === "waiting").length;
    const hints = Deno.stdin.isTerminal() ? hintsOf(this.#keys) : "Ctrl-C quits";
    const footer = this.#input?.line(size.columns) ?? this.#question?.text ??
      `${waiting ? `${waiting} to answer   ` : ""}${hints}`;
    return boardFrame({ table, selected: this.#index, detail, footer }, size);
  }

  /** The record behind a row of this machine. */
  #recordOf({ id }: Episode): ListedEpisode {
    return this.#listed.find((episode) => episode.id === id)!;
  }

  #detailOf(row: Episode): string | null {
    const host = this.#hosts.find(({ view }) => view.host === row.host);
    return whatOf({ ...row, summary: null }) ??
      (host ? host.replyOf(row) : lastReply(this.#recordOf(row))) ?? row.summary;
  }

  #select(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.#rows.length - 1));
    const row = this.#rows[this.#index];
    this.#chosen = row ? keyOf(row) : "";
  }

  #withSelected(act: (row: Episode) => void | Promise<void>): Key["run"] {
    return () => this.#rows[this.#index] && act(this.#rows[this.#index]);
  }

  async #goFar(row: Episode): Promise<void> {
    const far = farRow(this.#stateDir, row);
    if (!await canAttach(far)) {
      this.#message = `${nameOf(row)} is in no terminal that ssh can attach to`;
      return;
    }
    this.#terminal.close();
    const { code } = await attach(far).finally(() => this.#terminal.open());
    if (code) this.#message = `Going to ${nameOf(row)} ended with status ${code}`;
  }

  async #go(row: Episode): Promise<void> {
    if (row.host) return await this.#goFar(row);
    const episode = this.#recordOf(row);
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

  async #patchOf(row: Episode): Promise<string | null> {
    if (row.host) return await patchOfFar(farRow(this.#stateDir, row));
    const { files, patch } = await this.#work.diffOf(this.#recordOf(row));
    return files.length ? new TextDecoder().decode(patch!) : null;
  }

  #showDiff(episode: Episode): void {
    const { colour } = screen();
    const pager = this.#pager = new Pager(
      `The changes of ${episode.job ?? episode.agent}`,
      ["Reading…"],
      () => this.#pager = undefined,
      (shown, line) => paint(shown, colour ? colourOfPatch(line) : undefined),
    );
    this.#reading = this.#patchOf(episode).then(
      (patch) => patch ? patchLines(patch) : ["The job has changed nothing."],
      (error) => [printable(textOf(error))],
    ).then((lines) => {
      pager.lines = lines;
      this.#draw();
    });
  }

  #askForMessage(episode: Episode): void {
    const name = nameOf(episode);
    this.#input = new Input(`Tell ${name}`, (text) => {
      this.#input = undefined;
      if (text === undefined) return;
      this.#message = `Telling ${name}…`;
      const sending = episode.host
        ? tellFar(farRow(this.#stateDir, episode), text)
        : tellJob(this.#stateDir, episode.id, text, {}, skipProblem);
      const telling = sending
        .then((told) => receiptOf(name, told), textOf).then((message) => {
          this.#message = message;
          this.#draw();
        });
      this.#telling = Promise.all([this.#telling, telling]);
    });
  }

  /** Resolves to how it has ended the agent, unless that has ended already. */
  async #stop(row: Episode): Promise<Stopped | undefined> {
    if (row.host) return (await stopFar(farRow(this.#stateDir, row))).stopped;
    // The user may have taken long to answer.
    const conversations = readConversations(this.#stateDir, skipProblem);
    const now = conversations.open.find(({ id }) => id === row.id);
    return now && await stopEpisode(conversations, now);
  }

  #askToStop(episode: Episode): void {
    const id = keyOf(episode);
    const name = nameOf(episode);
    const stop = async () => {
      const how = await this.#stop(episode);
      if (!how) return `${name} has ended already`;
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
export function runBoard(
  stateDir: string,
  filter: Filter,
  hosts: HostFollower[],
  goOptions: GoOptions,
): Promise<void> {
  return new Board(stateDir, filter, hosts, goOptions).run();
}
