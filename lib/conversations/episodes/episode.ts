import * as z from "zod/mini";
import { bootSchema } from "../../system/boot.ts";
import { fields, lazy, openEnum, openObject } from "../../system/schema.ts";
import { newRecord, recordKind, type RecordOf } from "../../state/record.ts";
import { isEpisodeId } from "./episode_id.ts";

/** What an episode is doing. Later releases may add states. */
export type EpisodeState = "starting" | "working" | "waiting" | "idle" | "lost" | "closed";

/** One stretch of an agent's work, from start to end. Times are ISO 8601, in UTC. */
export interface Episode {
  /** Minted by cleat. Ids sort by start time. */
  id: string;
  /** The client, such as `claude`. */
  agent: string;
  /** The agent's own id for the conversation, or `null` for the hand episode and before an agent's first event. */
  providerSession: string | null;
  /** What it is doing. */
  state: EpisodeState;
  /** The cleat name of the conversation. A closed episode keeps the one that it had at its end. */
  name: string | null;
  /** The agent's own title for the conversation. */
  title: string | null;
  /** Where the agent last worked. */
  cwd: string | null;
  /** When it opened. */
  startedAt: string;
  /** When its last event came. */
  lastSeenAt: string;
  /** When it closed. */
  endedAt: string | null;
  /** Why it closed: `interrupted`, `superseded`, `switched`, `lost`, or the agent's own word. */
  endReason: string | null;
  /** The id of the episode that this one carries on from. */
  continues: string | null;
  /** When this state began. */
  since: string | null;
  /** What the open dialog wants from the user. */
  asks: string | null;
  /** Why the last turn failed. */
  problem: string | null;
  /** Its title, else its first prompt. It is read from the agent's own files, and never stored. */
  summary: string | null;
  /** The agent's process. */
  pid: number | null;
  /** The agent's own file with the conversation. */
  transcript: string | null;
  /** The status that its process ended with, if `cleat open` or `cleat resume` ran that. */
  exitCode: number | null;
  /** The job as `cleat ls` prints it, such as `shop/fix-auth`. */
  job: string | null;
  /** The path of the project's main checkout, or outside git of `cwd`. */
  project: string | null;
  /** The name of the cleat workspace that `cwd` is in. */
  workspace: string | null;
  /** The branch that is checked out in `cwd` now. */
  branch: string | null;
  /** Its turn is over, and the user has neither gone there nor read the reply. */
  unseen: boolean;
  /** Its last turn was cut off, as by a reboot. After a resume this holds until the next turn. */
  cutOff: boolean;
  /** The machine that it runs on, or `null` for this one. */
  host: string | null;
}

export type Location = Pick<Episode, "job" | "project" | "workspace" | "branch">;

const openingFields = lazy(() => {
  const { text, textOrNull, numberOrNull } = fields();
  return {
    id: text,
    agent: text,
    providerSession: z.nullable(text),
    cwd: textOrNull,
    startedAt: text,
    continues: textOrNull,
    pid: numberOrNull,
    /** The provider session id before a relink. */
    relinkedFrom: textOrNull,
  };
});

/** The facts that an open episode's YAML file holds. The rest changes with every event. */
export const OPENING = recordKind(1, openingFields);

export type Opening = RecordOf<typeof OPENING>;

/** An episode with what only cleat needs to know about it. `Episode` explains the public fields. */
export const EPISODE = recordKind(1, (field) => {
  const { text, textOrNull, numberOrNull, numberOrZero, textsOrEmpty, flagOrFalse } = field;
  const state = openEnum<EpisodeState>();
  const stamp = z._default(z.nullable(bootSchema()), null);
  const otherProcess = openObject({
    id: text,
    pid: numberOrNull,
    stamp,
    /** `closed` if it has said that it ends. */
    state,
    cwd: textOrNull,
    lastSeenAt: text,
  });
  return {
    ...openingFields(),
    state,
    name: textOrNull,
    title: textOrNull,
    lastSeenAt: text,
    endedAt: textOrNull,
    endReason: textOrNull,
    /** The first `cwd`. Some agents resume a conversation only from there. */
    launchDir: textOrNull,
    /** Whether the conversation has had a prompt. Without one there is nothing to resume. */
    prompted: flagOrFalse,
    /** Who waits for a permission: a subagent's id, `""` for the main agent, `null` if unknown. */
    waitingIn: textOrNull,
    /** The conversation that `/clear` replaced, until this one's first prompt. */
    clearedFrom: textOrNull,
    /** Running subagents that work outside `cwd`. */
    subagents: z._default(z.array(openObject({ id: text, cwd: text })), () => []),
    since: textOrNull,
    asks: textOrNull,
    problem: textOrNull,
    transcript: textOrNull,
    exitCode: numberOrNull,
    /** Where and when `pid` was last seen. */
    stamp,
    /** The other processes that have had the conversation, and may still run. */
    others: z._default(z.array(otherProcess), () => []),
    /** The agent has had a terminal, so an end without one is not the user's wish. */
    hadTerminal: flagOrFalse,
    /** The user has had cleat end the agent, so the end that follows is no interruption. */
    isStopping: flagOrFalse,
    /** When the latest turn began. */
    turnAt: textOrNull,
    /** The main agent has stopped, whatever its subagents do. */
    isTurnOver: flagOrFalse,
    /** The last turn was cut off, here or in the episode that this one continues. */
    isCutOff: flagOrFalse,
    /** When the last turn ended, if that was in an earlier episode that the user did not end. */
    earlierTurnEnd: textOrNull,
    /** What each dialog asks, where several came at once and the client shows one after the other. */
    dialogs: textsOrEmpty,
    /** The tool call that has answered the last of those to go. */
    answeredBy: textOrNull,
    /** The subagents that are at work. */
    running: textsOrEmpty,
    /** How often in a row a hook has made the agent go on at the end of its turn. */
    timesGoneOn: numberOrZero,
    /** The hooks that have made it go on, until it does. Each will also see the next end. */
    goesOnFor: textsOrEmpty,
    /** The hooks that have used `keepGoing` since the user's prompt, and how each text begins. */
    sentBack: z._default(z.array(openObject({ hook: text, text })), () => []),
    /** The agent has ended its last turn itself, where its client tells that from an interrupt. */
    hasEndedTurn: flagOrFalse,
    /** Its hooks have `--messages`. */
    takesMessages: flagOrFalse,
    /** What its messages are filed under. */
    mailbox: textOrNull,
    /** When the user last typed a prompt. */
    typedAt: textOrNull,
  };
});

export type EpisodeRecord = RecordOf<typeof EPISODE>;
export type OtherProcess = EpisodeRecord["others"][number];

/** A record with what a reader has found out. It is never written. */
export interface ListedEpisode extends EpisodeRecord {
  summary?: string | null;
  location?: Location;
  /** When the user last looked at it, if that was in its present state. */
  seenAt?: string;
  /** Its process cannot be seen from here, so it may run even if it is `lost`. */
  isElsewhere?: boolean;
  /** The agent that has taken its job over, if it has had no turn since. */
  handedTo?: string;
  /** It is an earlier episode, which stands in for a resumed agent until that sends an event. */
  isStandIn?: boolean;
  /** Its activity record, if that cannot be read. Then only how it began is known. */
  damagedFile?: string;
}

export function openingOf(episode: EpisodeRecord): Opening {
  const { id, agent, providerSession, launchDir, startedAt, continues, pid, relinkedFrom } =
    episode;
  return { id, agent, providerSession, cwd: launchDir, startedAt, continues, pid, relinkedFrom };
}

export function fromOpening(opening: Opening): EpisodeRecord {
  const { id, agent, providerSession, cwd, startedAt, continues, pid, relinkedFrom } = opening;
  const facts = { id, agent, providerSession, cwd, startedAt, continues, pid, relinkedFrom };
  const times = { since: startedAt, lastSeenAt: startedAt };
  // A newer release's fields stay, but are not taken for the episode's fields of the same name.
  return {
    ...opening,
    ...newRecord(EPISODE, { ...facts, ...times, state: "idle", launchDir: cwd }),
  };
}

/** Whether it is the row of a launch whose agent has told no id yet, and so has cleat's own for one. */
export function isOnlyLaunched({ id, providerSession }: EpisodeRecord): boolean {
  return providerSession === id && isEpisodeId(id);
}

/** The promised fields, and no others. */
export function publicEpisode(record: ListedEpisode): Episode {
  const { id, agent, state, name, title, cwd } = record;
  const providerSession = isOnlyLaunched(record) ? null : record.providerSession;
  const { startedAt, lastSeenAt, endedAt, endReason, continues } = record;
  return {
    id,
    agent,
    providerSession,
    state,
    name,
    title,
    cwd,
    startedAt,
    lastSeenAt,
    endedAt,
    endReason,
    continues,
    since: endedAt ?? record.since,
    asks: state === "waiting" ? record.asks : null,
    problem: record.problem,
    summary: record.summary ?? title,
    pid: record.pid,
    transcript: record.transcript,
    exitCode: record.exitCode,
    ...record.location ?? { job: null, project: null, workspace: null, branch: null },
    unseen: isUnseen(record),
    cutOff: record.isCutOff,
    host: null,
  };
}

/** For an episode at rest: when its last turn ended, if there is one for the user to see. */
export function turnEndOf(episode: ListedEpisode): string | null {
  const { turnAt, isTurnOver, isStandIn, since, lastSeenAt, earlierTurnEnd } = episode;
  return (turnAt !== null || isTurnOver) && !isStandIn ? since ?? lastSeenAt : earlierTurnEnd;
}

/** The `earlierTurnEnd` of the episode that continues this one. Whoever ends an agent is done with its turn. */
export function turnEndLeftBy(episode: EpisodeRecord): string | null {
  const isEndedByUser = !["interrupted", "lost", null].includes(episode.endReason);
  return isEndedByUser || isUnfinished(episode) ? null : turnEndOf(episode);
}

export function isUnseen(episode: ListedEpisode): boolean {
  const { state, seenAt, handedTo } = episode;
  return state === "idle" && turnEndOf(episode) !== null && !seenAt && !handedTo;
}

/** Whether its conversation is left in mid-turn if its process goes now. */
export function isUnfinished({ state, isCutOff }: EpisodeRecord): boolean {
  return isCutOff || state === "working" || state === "waiting";
}

/** The mailbox that a resume takes over. Only a conversation that was cut off leaves one. */
export function mailboxLeftBy({ state, endReason, mailbox }: EpisodeRecord): string | null {
  const isCut = state !== "closed" || ["interrupted", "lost", "superseded"].includes(endReason!);
  return isCut ? mailbox : null;
}

export function isLive(episode: Pick<Episode, "state">): boolean {
  return episode.state !== "lost" && episode.state !== "closed";
}
