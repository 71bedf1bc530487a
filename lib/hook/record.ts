// Records a hook's event: in its conversation's episode, in the names, and for the process that sent it.
import type { AgentEvent } from "../agents/event.ts";
import { protocolOf } from "../agents/hooks.ts";
import { closeUnlessSeenSince } from "../conversations/episodes/amend.ts";
import { type Applied, applyToEpisode } from "../conversations/episodes/apply.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import type { EpisodeEvent } from "../conversations/episodes/event.ts";
import { lastEpisodeInProcess, linkProcess } from "../conversations/episodes/process_link.ts";
import { lastRecordOf } from "../conversations/episodes/records.ts";
import { attachToLaunch } from "../conversations/launches/attach.ts";
import { LAUNCH_VARIABLE } from "../conversations/launches/launch_record.ts";
import { isTypedByUser } from "../conversations/messages/text.ts";
import { moveNames } from "../conversations/names/bind.ts";
import { namesOf } from "../conversations/names/records.ts";
import { type BootInfo, isFromThisBoot, readBootInfo } from "../system/boot.ts";
import { asFailure, type OnProblem, tolerate } from "../system/error.ts";
import { processEnv } from "../system/platform.ts";
import { readProcessTable } from "../system/processes.ts";

/** A start follows the end of `/clear` at once. Much later, the pid may be another process's. */
const CLEAR_WINDOW_MS = 60_000;

function wasJustCleared(episode: EpisodeRecord): boolean {
  return episode.endedAt === null || Date.now() - Date.parse(episode.endedAt) < CLEAR_WINDOW_MS;
}

/** The event with what the names store knows about it. Trouble there never costs the episode. */
async function withBinding(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): Promise<EpisodeEvent> {
  const { agent, providerSession, kind, subagent } = event;
  if (subagent || !providerSession.trim() || !["start", "prompt", "end"].includes(kind)) {
    return event;
  }
  const launchId = processEnv(LAUNCH_VARIABLE);
  // An open episode keeps its name, and the commands look up a later one themselves.
  if (!launchId && kind === "prompt") return event;
  const launch = launchId
    ? await attachToLaunch(stateDir, launchId, event).catch((error) => onProblem(asFailure(error)))
    : {};
  const boundName = tolerate(
    onProblem,
    () => namesOf(stateDir, agent, providerSession, onProblem)[0]?.name ?? null,
  );
  return { ...event, ...launch, boundName };
}

/** For a look before the event is recorded. A damaged record is left for the recording to report. */
export function peekAtEpisode(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): ReturnType<typeof lastRecordOf> {
  const reportBug: OnProblem = (problem) => {
    if (problem.code === "unexpected") onProblem(problem);
  };
  return tolerate(reportBug, () => lastRecordOf(stateDir, event));
}

/**
 * Where the event's process runs. Finding that out takes a subprocess, but it never changes for a
 * process, so it is done only when a conversation starts or comes to another process.
 */
export function bootInfoFor(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): BootInfo | undefined {
  const last = event.kind === "start" ? undefined : peekAtEpisode(stateDir, event, onProblem);
  const isKnown = last?.stamp && last.state !== "closed" && last.pid === (event.pid ?? last.pid) &&
    isFromThisBoot(last.stamp, Date.parse(last.lastSeenAt));
  return isKnown ? last.stamp! : readBootInfo();
}

/** The latest episode of the event's process, if that is another conversation's. */
function otherInProcess(
  stateDir: string,
  { agent, providerSession, pid }: AgentEvent,
  onProblem: OnProblem,
): EpisodeRecord | undefined {
  const episode = tolerate(onProblem, () => lastEpisodeInProcess(stateDir, agent, pid!));
  return episode?.providerSession === providerSession ? undefined : episode;
}

/**
 * The event without its pid, if that is a server's, so that it closes none of the server's other
 * conversations. Finding that out takes a subprocess, so it is done only where it might close one.
 */
export function withoutSharedPid(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
): AgentEvent {
  const { servesMany } = protocolOf(event.agent);
  if (!servesMany || !event.pid || !["start", "prompt"].includes(event.kind)) return event;
  const command = otherInProcess(stateDir, event, onProblem) &&
    readProcessTable(true)?.get(event.pid)?.command;
  return command && servesMany(command) ? { ...event, pid: null } : event;
}

/** Applies an event to the episodes and names. Every hook command calls this, in any order or all at once. */
export async function applyEvent(
  stateDir: string,
  event: AgentEvent,
  onProblem: OnProblem,
  stamp?: BootInfo,
): Promise<Applied> {
  const { agent, providerSession, kind, source } = event;
  const { oneConversationPerProcess, finishesLeftTurns } = protocolOf(agent);
  const pid = oneConversationPerProcess || finishesLeftTurns ? event.pid : undefined;
  const other = () => otherInProcess(stateDir, event, onProblem);

  const replaced = pid && kind === "start" && source === "clear" ? other() : undefined;
  const cleared = replaced && wasJustCleared(replaced) ? replaced : undefined;
  const applied = await applyToEpisode(
    stateDir,
    {
      ...await withBinding(stateDir, event, onProblem),
      cleared,
      stamp,
      isTyped: isTypedByUser(event.prompt),
    },
    onProblem,
  );

  const { before, open } = applied;
  // Until its first prompt the new conversation could not be resumed, so only now does it take the name.
  if (before?.clearedFrom && open?.id === before.id && !open.clearedFrom) {
    await moveNames(stateDir, agent, before.clearedFrom, providerSession, "clear");
  }
  // A conversation that is still open may be one that the process had left.
  const mayBeBack = finishesLeftTurns && kind === "prompt" && !event.subagent;
  if (pid && open?.pid === pid && (open.id !== before?.id || before.pid !== pid || mayBeBack)) {
    // Work under a new id means that the process has left the old one, with no event to say so. A
    // start does not, since it may be a new process with the old one's pid.
    const hasMovedOn = finishesLeftTurns ? kind === "prompt" : kind !== "start";
    const left = cleared ?? (hasMovedOn ? other() : undefined);
    if (
      left && left.state !== "closed" && (cleared || !finishesLeftTurns || left.state === "idle")
    ) {
      await closeUnlessSeenSince(stateDir, [left], cleared ? "clear" : "switched");
    }
    // Only a prompt shows which of its conversations such a process is in.
    if (!finishesLeftTurns || kind === "prompt" || cleared || !other()) {
      await linkProcess(stateDir, open, pid, onProblem);
    }
  }
  return applied;
}
