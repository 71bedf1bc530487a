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
}

/** An episode with what only cleat needs to know about it. */
export interface EpisodeRecord extends Episode {
  /** The first `cwd`. Some agents resume a conversation only from there. */
  launchDir: string | null;
  pid: number | null;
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
} satisfies Partial<EpisodeRecord>;

export function fromOpening(opening: Opening): EpisodeRecord {
  const { startedAt, cwd } = opening;
  return { ...opening, ...BLANK, state: "idle", lastSeenAt: startedAt, launchDir: cwd };
}

/** The promised fields, and no others. */
export function publicEpisode(record: EpisodeRecord): Episode {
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
  };
}

export function isLive(episode: Episode): boolean {
  return episode.state !== "lost" && episode.state !== "closed";
}
