import type { Sighting } from "../base/fate.ts";
import type { Stamp } from "../base/host.ts";

/** What an episode is doing. Later releases may add states. */
export type EpisodeState = "working" | "waiting" | "idle" | "lost" | "closed";

/** One stretch of an agent's work, from start to end. Times are ISO 8601, in UTC. */
export interface Episode {
  /** Minted by cleat. Ids sort by start time. */
  id: string;
  /** The client, such as `claude`. */
  agent: string;
  /** The agent's own id for the conversation, or `null` for the hand episode. */
  providerSession: string | null;
  /** What it is doing. */
  state: EpisodeState;
  /** The cleat name of the conversation. In the library, as of the episode's start or end, or of `cleat open`. */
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
}

/** Another process that has had the conversation, and may still run. `closed` if it has said that it ends. */
export interface OtherProcess extends Sighting, Pick<Episode, "id" | "state" | "cwd"> {}

/** An episode with what only cleat needs to know about it. */
export interface EpisodeRecord extends Omit<Episode, "summary"> {
  /** The first `cwd`. Some agents resume a conversation only from there. */
  launchDir: string | null;
  /** Where and when `pid` was last seen. */
  stamp: Stamp | null;
  others: OtherProcess[];
  /** The agent has had a terminal, so an end without one is not the user's wish. */
  hadTerminal: boolean;
  /** The user has had cleat end the agent, so the end that follows is no interruption. */
  isStopping: boolean;
  /** When the latest turn began. */
  turnAt: string | null;
  /** The main agent has stopped, whatever its subagents do. */
  isTurnOver: boolean;
  /** What each dialog asks, where several came at once and the client shows one after the other. */
  dialogs: string[];
  /** The subagents that are at work. */
  running: string[];
  /** Whether the conversation has had a prompt. Without one there is nothing to resume. */
  prompted: boolean;
  /** Who waits for a permission: a subagent's id, `""` for the main agent, `null` if unknown. */
  waitingIn: string | null;
  /** The conversation that `/clear` replaced, until this one's first prompt. */
  clearedFrom: string | null;
  /** The provider session id before a relink. */
  relinkedFrom: string | null;
  /** Running subagents that work outside `cwd`. */
  subagents: { id: string; cwd: string }[];
}

/** A record with what a reader has found out. It is never written. */
export interface Reading extends EpisodeRecord {
  summary?: string | null;
  /** Its process cannot be seen from here, so it may run even if it is `lost`. */
  isElsewhere?: boolean;
  /** The agent that has taken its job over, if it has had no turn since. */
  handedTo?: string;
  /** It is an earlier episode, which stands in for a resumed agent until that sends an event. */
  isStandIn?: boolean;
  /** Its activity record, if that cannot be read. Then only how it began is known. */
  damagedFile?: string;
}

/** The facts that an open episode's YAML file holds. The rest changes with every event. */
export type Opening = Pick<
  EpisodeRecord,
  "id" | "agent" | "providerSession" | "cwd" | "startedAt" | "continues" | "pid" | "relinkedFrom"
>;

export function openingOf(episode: EpisodeRecord): Opening {
  const { id, agent, providerSession, launchDir, startedAt, continues, pid, relinkedFrom } =
    episode;
  return { id, agent, providerSession, cwd: launchDir, startedAt, continues, pid, relinkedFrom };
}

/** What holds for an episode that no event has reached yet, and for a record that lacks the field. */
export const BLANK = {
  name: null,
  title: null,
  endedAt: null,
  endReason: null,
  launchDir: null,
  prompted: false,
  waitingIn: null,
  clearedFrom: null,
  subagents: [],
  since: null,
  asks: null,
  problem: null,
  transcript: null,
  exitCode: null,
  stamp: null,
  others: [],
  hadTerminal: false,
  isStopping: false,
  turnAt: null,
  isTurnOver: false,
  running: [],
  dialogs: [],
} satisfies Partial<EpisodeRecord>;

export function fromOpening(opening: Opening): EpisodeRecord {
  const { startedAt, cwd } = opening;
  return {
    ...opening,
    ...BLANK,
    state: "idle",
    since: startedAt,
    lastSeenAt: startedAt,
    launchDir: cwd,
  };
}

/** The promised fields, and no others. */
export function publicEpisode(record: Reading): Episode {
  const { id, agent, providerSession, state, name, title, cwd } = record;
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
  };
}

export function isLive(episode: Pick<Episode, "state">): boolean {
  return episode.state !== "lost" && episode.state !== "closed";
}
