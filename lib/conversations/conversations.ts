// Who runs, and what can be resumed. The folder keeps three kinds of record:
//
// - `episodes/`: each stretch of a conversation in one process. Hooks write these.
// - `names/`: the names that users give to conversations.
// - `launches/`: each agent that cleat has started, until it exits.
//
// A command calls `readConversations` once, and asks that value everything. The records are read
// first and the process list after them, so that no record is younger than the list that judges it.
// The value never changes: code that needs a fresh look, as after a check, reads again.
// `list.ts` tells how an episode gets its state, and `lookup.ts` what a user's text can mean.
import { adapterOf } from "../agents/all.ts";
import { skipProblem } from "../state/record.ts";
import { type CleatError, Failure, type OnProblem, quoted } from "../system/error.ts";
import { livenessOf, lookAtSystem, type System } from "../system/liveness.ts";
import { directoryIfAny, isInside, realPath } from "../system/path.ts";
import { type EpisodeRecord, isLive, type ListedEpisode } from "./episodes/episode.ts";
import { listInterrupted, type OpenRecords, readOpenRecords } from "./episodes/query.ts";
import { type Conversation, keyOf } from "./episodes/records.ts";
import { type LaunchRecord, listLaunches, livenessOfLaunch } from "./launches/launch_record.ts";
import { listEpisodes, withName } from "./list.ts";
import { JobText } from "./job_name.ts";
import { findByIdOrTitle, findEnded, findJob, latestOf } from "./lookup.ts";
import { findStored } from "./transcripts.ts";
import { commandLine } from "../system/shell.ts";

/** A record that cannot be read is left out, and goes to `onProblem`. A `<job>` is read from `cwd`. */
export function readConversations(
  stateDir: string,
  onProblem: OnProblem,
  cwd?: string,
): Conversations {
  return new Conversations(stateDir, onProblem, cwd);
}

export class Conversations {
  readonly stateDir: string;
  readonly onProblem: OnProblem;
  /** Why records of open episodes could not be read. A safety check must look at these. */
  readonly problems: CleatError[] = [];
  /** The launches that have not tidied up, newest first. */
  readonly launches: LaunchRecord[];
  readonly #records: OpenRecords;
  readonly #cwd: string | undefined;
  /** `prune` asks who is inside each workspace, and following a path's links is slow. */
  readonly #places = new WeakMap<ListedEpisode, string[]>();
  #system?: System;
  #open?: ListedEpisode[];
  #interrupted?: EpisodeRecord[];
  #resumable?: ListedEpisode[];

  constructor(stateDir: string, onProblem: OnProblem, cwd?: string) {
    this.stateDir = stateDir;
    this.#cwd = cwd;
    this.onProblem = onProblem;
    this.#records = readOpenRecords(stateDir, (problem) => this.problems.push(problem));
    this.launches = listLaunches(stateDir);
    for (const problem of this.problems) onProblem(problem);
  }

  /** Where the user is, by default in this process's directory. That may have been deleted. */
  get cwd(): string | undefined {
    return this.#cwd ?? directoryIfAny();
  }

  /** The processes. They are listed only if an answer depends on them. */
  get system(): System {
    return this.#system ??= lookAtSystem();
  }

  /** Every open episode as `ls` shows it, the lost ones too, oldest first. */
  get open(): ListedEpisode[] {
    const { stateDir, launches, system, onProblem } = this;
    return this.#open ??= listEpisodes(stateDir, this.#records, launches, system, onProblem);
  }

  /** The closed episodes that were cut off, and that nothing has continued. */
  get interrupted(): EpisodeRecord[] {
    return this.#interrupted ??= listInterrupted(this.stateDir, this.onProblem);
  }

  /** What `cleat resume` offers: the lost and the interrupted, the latest first. */
  get resumable(): ListedEpisode[] {
    return this.#resumable ??= this.#listResumable();
  }

  /**
   * The episode that a user means by any form of `<job>`. A conversation that only its client has
   * stored comes in the shape of a closed episode.
   */
  async find(text: string): Promise<ListedEpisode> {
    const wanted = new JobText(text, this.cwd);
    const job = findJob(this, wanted);
    const recorded = job ? job.episode : findByIdOrTitle(this, text) ?? findEnded(this, wanted);
    if (recorded) return this.#named(recorded);
    const stored = await findStored(text, job?.record);
    // The text may be the start of an id under which cleat knows the conversation.
    if (stored) return this.latest(stored);
    throw wanted.namesTreeHere ? noConversation(text) : noSuchJob(text);
  }

  /** The conversation's open episode. */
  openOf(conversation: Conversation): ListedEpisode | undefined {
    return this.open.find((episode) => keyOf(episode) === keyOf(conversation));
  }

  /** What has become of an episode's conversation: its open episode, or else its last closed one. */
  latest(episode: ListedEpisode): ListedEpisode {
    // The hand episodes are no conversation, so a closed one has no successor.
    const later = episode.providerSession ? latestOf(this, episode) : this.openOf(episode);
    return this.#named(later ?? episode);
  }

  /** `latest`, for going to an agent or stopping it: `episode end` closes a record, but the client runs on. */
  reachable(episode: ListedEpisode): ListedEpisode {
    const last = this.latest(episode);
    // A client gives a reason of its own.
    const isByHand = last.endReason === "end" && adapterOf(last.agent);
    const runs = isByHand && livenessOf(last, last.agent, this.system) === "alive" &&
      !this.open.some(({ pid }) => pid === last.pid);
    return runs ? { ...last, state: "idle" } : last;
  }

  /** The episodes that work in `path`, or may do so from where no process list reaches. */
  inside(path: string): ListedEpisode[] {
    const isHere = (place: string | null) => place !== null && isInside(realPath(place), path);
    return this.open.filter((episode) =>
      ((isLive(episode) || episode.isElsewhere) &&
        this.#placesOf(episode).some((place) => isInside(place, path))) ||
      episode.others.some((other) =>
        isLive(other) && isHere(other.cwd) &&
        livenessOf(other, episode.agent, this.system) === "alive"
      )
    );
  }

  /** The episodes that began in `path`, and were lost on this machine or interrupted. */
  cutOffIn(path: string): ListedEpisode[] {
    const beganHere = ({ launchDir, cwd }: EpisodeRecord) => {
      const began = launchDir ?? cwd;
      return !!began && isInside(realPath(began), path);
    };
    const lost = this.#records.open.filter(beganHere)
      .flatMap((record) => this.openOf(record) ?? [])
      .filter(({ state, isElsewhere }) => state === "lost" && !isElsewhere);
    return [...lost, ...this.interrupted.filter(beganHere)];
  }

  #placesOf(episode: ListedEpisode): string[] {
    if (!this.#places.has(episode)) this.#places.set(episode, placesOf(episode));
    return this.#places.get(episode)!;
  }

  /** An open episode has its name already. */
  #named(episode: ListedEpisode): ListedEpisode {
    return episode.state === "closed" ? withName(this.stateDir, episode, this.onProblem) : episode;
  }

  /** Whether the conversation that `/clear` replaced can be resumed in this one's place. */
  #leadsBack({ agent, clearedFrom, startedAt }: EpisodeRecord, taken: Set<string>): boolean {
    if (!clearedFrom) return false;
    const replaced = { agent, providerSession: clearedFrom };
    const last = !taken.has(keyOf(replaced)) && latestOf(this, replaced);
    return !!last && last.prompted && last.startedAt <= startedAt;
  }

  #listResumable(): ListedEpisode[] {
    const { stateDir, open } = this;
    // A running launch holds what it has resumed, though it may have gone on to another conversation.
    const beingResumed = this.launches
      .filter((launch) => launch.resumes && livenessOfLaunch(launch, this.system) === "alive")
      .map(({ agent, resumes }) => ({ agent, providerSession: resumes }));
    const taken = new Set([...open, ...beingResumed].map(keyOf));
    const interrupted = this.interrupted.filter((episode) => !taken.has(keyOf(episode)))
      .map((episode) => this.#named(episode));
    return [...open.filter(({ state }) => state === "lost"), ...interrupted]
      .filter(({ agent, providerSession }) => providerSession && adapterOf(agent))
      .filter((episode) => episode.prompted || this.#leadsBack(episode, taken))
      // A closed episode keeps its name, and only without that is the hand-over looked up.
      .filter((episode) => !withName(stateDir, { ...episode, name: null }, skipProblem).handedTo)
      .sort((a, b) => Date.parse(b.lastSeenAt) - Date.parse(a.lastSeenAt));
  }
}

function noConversation(text: string): Failure {
  return new Failure("not_found", `No agent has worked in the workspace ${quoted(text)} yet`, {
    fix: `Start one with \`${commandLine("posix", ["cleat", "open", text])}\``,
  });
}

export function noSuchJob(text: string): Failure {
  return new Failure("not_found", `There is no job ${quoted(text)}`, {
    fix: /^[\w.@+-]+:\S/.test(text)
      ? "`cleat go host:job` reaches a job on another machine, and resumes it there"
      : "See `cleat ls`, `cleat log` and `cleat find`",
  });
}

/** Every directory that an episode works in. */
export function placesOf({ cwd, launchDir, subagents }: EpisodeRecord): string[] {
  return [cwd, launchDir, ...subagents.map((subagent) => subagent.cwd)].flatMap((dir) =>
    dir ? realPath(dir) : []
  );
}

/** The one agent that has an open episode under this id. */
export function agentHolding(
  stateDir: string,
  providerSession: string,
  onProblem: OnProblem,
): string | undefined {
  const holders = readConversations(stateDir, onProblem).open.filter((e) =>
    e.providerSession === providerSession
  );
  const agents = holders.map(({ agent }) => agent);
  if (agents.length < 2) return agents[0];
  throw new Failure(
    "ambiguous",
    `${agents.join(" and ")} both use ${quoted(providerSession)}`,
    { fix: "Add --agent" },
  );
}
