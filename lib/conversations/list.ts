// How a row of `cleat ls` gets its state. `listEpisodes` takes these steps, in this order:
//
// 1. It starts from what the hooks recorded (`episodes/transition.ts` and `episodes/turn.ts`). A
//    prompt or a finished tool makes an episode `working`, a permission dialog or a question makes
//    it `waiting`, and the end of a turn makes it `idle`.
// 2. `withLiveness`: if no process has the conversation any more, it is `lost`.
// 3. `withClientStatus`: some moments have no hook, such as a dialog that is dismissed. The client's
//    own files tell of those (`agents/<client>/status.ts`), and `mergeStatus` takes the newer.
//    `whileDeciding`: a turn goes on while a hook of the user's decides on its end.
// 4. `launches/rows.ts`: an agent that cleat has launched has a row before its first event.
// 5. `withName`: the episode gets its conversation's present name.
// 6. `withSeen`: a finished turn is unseen until the user has looked at it (`episodes/seen.ts`).
//
// So a row says `waiting` because a hook or the client's files told of a dialog, its process still
// runs, and nothing later has told of an answer. `failed` is how `watch/listing.ts` shows an `idle`
// episode whose turn ended with a problem.
import { adapterOf } from "../agents/all.ts";
import { objectOf } from "../agents/common/client_files.ts";
import { textOf } from "../agents/common/payload.ts";
import { TranscriptEnds } from "../agents/common/transcript_ends.ts";
import type { ClientStatus, RecordedState, StatusReader } from "../agents/status.ts";
import { MAX_DETAIL } from "../state/conversation.ts";
import { fileIn, filesIn } from "../state/folder.ts";
import { orReport } from "../state/record.ts";
import { ifReadable, type OnProblem } from "../system/error.ts";
import { livenessOf, lookAtSystem, type System } from "../system/liveness.ts";
import { tryJson } from "../system/schema.ts";
import { clip, compareText } from "../system/text.ts";
import { headlineOf } from "./brief.ts";
import { whileDeciding } from "./deciding.ts";
import {
  type Episode,
  type EpisodeRecord,
  isLive,
  isOnlyLaunched,
  isUnfinished,
  type ListedEpisode,
  publicEpisode,
} from "./episodes/episode.ts";
import type { OpenRecords } from "./episodes/query.ts";
import { keyOf } from "./episodes/records.ts";
import { withSeen } from "./episodes/seen.ts";
import type { LaunchRecord } from "./launches/launch_record.ts";
import { withLaunched, withLaunchName } from "./launches/rows.ts";
import { withLocation } from "./location.ts";
import { NAME_INDEX, nameStatusOf } from "./names/records.ts";

const MAX_SUMMARY = 200;

/** Every open episode as it is now, oldest first. */
export function listEpisodes(
  stateDir: string,
  records: OpenRecords,
  launches: LaunchRecord[],
  system: System,
  onProblem: OnProblem,
): ListedEpisode[] {
  const own = records.open.map((episode) => withLiveness(episode, system));
  const shared = records.shared.flatMap((episode) => inOtherProcess(episode, system) ?? [])
    // Its process has gone on to another conversation.
    .filter(({ pid }) => !own.some((episode) => episode.pid === pid));
  const open = [...own, ...shared].map((episode) =>
    whileDeciding(withClientStatus(withOwnPid(episode, system), system), system)
  );

  const all = withLaunched(stateDir, open, launches, system, onProblem);
  return withNames(stateDir, all, onProblem)
    .map((episode) => withSeen(stateDir, withLaunchName(episode, launches, system)))
    .sort((a, b) => compareText(a.id, b.id));
}

/** How long an episode whose process cannot be looked at may be silent before it counts as lost. */
const SILENCE_LIMIT_MS = 12 * 60 * 60 * 1000;

/** The episode as another process has it, if one still does. */
function inOtherProcess(episode: EpisodeRecord, system: System): ListedEpisode | undefined {
  for (const other of episode.others.filter(isLive).reverse()) {
    const liveness = livenessOf(other, episode.agent, system);
    if (liveness !== "alive") continue;
    const unknown = { endedAt: null, endReason: null, asks: null, problem: null, isCutOff: false };
    // Its own episode was closed as superseded, so it takes that id only when no other is open.
    const id = episode.state === "closed" ? other.id : episode.id;
    return { ...episode, ...other, ...unknown, id, since: other.lastSeenAt };
  }
}

/** An open episode, which is `lost` if no process has it any more. */
function withLiveness(record: EpisodeRecord, system: System): ListedEpisode {
  const { agent, lastSeenAt } = record;
  // A process that was killed in mid-turn is still on record as working.
  const others = record.others.filter((other) => livenessOf(other, agent, system) !== "gone");
  const episode = { ...record, others };
  const liveness = livenessOf(episode, agent, system);
  if (liveness === "alive") {
    // The turn that it found unfinished may go on in the process that had the conversation first.
    const goesOn = episode.isCutOff && inOtherProcess(episode, system);
    return goesOn ? { ...episode, isCutOff: false } : episode;
  }
  const reading = { ...episode, isElsewhere: liveness === "elsewhere" };
  if (liveness !== "gone" && system.now - Date.parse(lastSeenAt) <= SILENCE_LIMIT_MS) {
    return reading;
  }
  return inOtherProcess(episode, system) ??
    { ...reading, state: "lost", since: lastSeenAt, isCutOff: isUnfinished(episode) };
}

/** A server's pid tells that its conversations are alive, but not where one is, or how to end it. */
function withOwnPid(episode: ListedEpisode, system: System): ListedEpisode {
  const { servesMany } = adapterOf(episode.agent)?.protocol ?? {};
  const command = servesMany && episode.pid && system.processes()?.get(episode.pid)?.command;
  return command && servesMany(command) ? { ...episode, pid: null } : episode;
}

/** How long a client's status may trail its hooks. */
const LAG_MS = 2000;

/** The episode, with whichever is the later word on its state: the hooks' or the client's. */
export function mergeStatus<T extends EpisodeRecord>(
  episode: T,
  status: ClientStatus | undefined,
  now: number,
): T {
  if (!status || !isLive(episode)) return episode;
  const { state, at, isCurrent } = status;
  // The client is idle too, until it takes the prompt that it was launched with.
  if (episode.state === "starting" && state === "idle") return episode;
  const since = Date.parse(episode.since ?? episode.lastSeenAt);
  // A turn that has ended stays so, though a tool that was cut short may report later.
  const endsTurn = state === "idle" && episode.state !== "waiting" && episode.turnAt;
  const recordedAt = endsTurn ? Date.parse(episode.turnAt!) : since;
  if (!(Math.max(at, isCurrent ? now - LAG_MS : 0) >= recordedAt)) return episode;
  const problem = state === "idle" ? status.problem ?? episode.problem : null;
  const asks = state === "waiting" ? status.asks ?? episode.asks : null;
  // A whole turn may have passed since, with no hook for its start.
  const isSame = state === episode.state && !(state === "idle" && at > since + LAG_MS);
  if (isSame) return { ...episode, asks, problem };
  const began = new Date(Math.min(now, Math.max(at, recordedAt))).toISOString();
  return { ...episode, state, since: began, asks, problem };
}

/** Puts a question to the episode's status reader. A file that it cannot read tells nothing. */
function ask<T>(
  episode: ListedEpisode,
  system: System,
  question: (statusReader: StatusReader, recorded: RecordedState) => T,
): T | undefined {
  const { agent, providerSession, transcript, state, pid, isElsewhere } = episode;
  const statusReader = adapterOf(agent)?.statusReader;
  if (!statusReader || !providerSession || !transcript) return undefined;
  return ifReadable(() =>
    question(statusReader, {
      providerSession,
      transcript,
      state,
      since: Date.parse(episode.since ?? episode.lastSeenAt),
      pid: isElsewhere || !isLive(episode) ? null : pid,
      dialogs: episode.dialogs.length,
      asks: episode.asks,
      hasSubagents: episode.running.length > 0,
      processes: system.processes,
    })
  );
}

function transcriptEndsOf({ agent, transcript }: ListedEpisode): TranscriptEnds | undefined {
  const format = adapterOf(agent)?.transcriptFormat;
  return format && transcript ? new TranscriptEnds(transcript, format) : undefined;
}

function oneLine(text: string, length: number): string {
  return clip(clip(text.trim(), 8 * length).replace(/\s+/g, " "), length);
}

/** Some clients pass on the API's whole answer, which has its cause last. */
function causeIn(problem: string): string {
  const { error } = objectOf(
    tryJson(problem.slice(problem.indexOf("{"), problem.lastIndexOf("}") + 1)),
  );
  const { code, message } = objectOf(error);
  return textOf(message) ? `${typeof code === "number" ? `${code} ` : ""}${message}` : problem;
}

export function withClientStatus(episode: ListedEpisode, system: System): ListedEpisode {
  const status = isLive(episode)
    ? ask(episode, system, (statusReader, recorded) => statusReader.state(recorded))
    : undefined;
  const problem = status?.problem && oneLine(causeIn(status.problem), MAX_DETAIL);
  const asks = status?.asks && oneLine(status.asks, MAX_DETAIL);
  return mergeStatus(episode, status && { ...status, asks, problem }, system.now);
}

/** A client may exit at a failed turn with no hook for that, and leave the cause in its own files. */
function withLastFailure(episode: ListedEpisode): ListedEpisode {
  const { turnAt, endedAt, isTurnOver, problem, exitCode } = episode;
  if (!turnAt || !endedAt || isTurnOver || problem || exitCode === 0) return episode;
  const status = ask(episode, lookAtSystem(), (reader, recorded) => reader.state(recorded));
  // The conversation's other episodes write to the same files.
  const isOwn = status && status.at >= Date.parse(turnAt) && status.at <= Date.parse(endedAt);
  return isOwn && status.problem
    ? { ...episode, problem: oneLine(causeIn(status.problem), MAX_DETAIL) }
    : episode;
}

/** The episode with its summary and location, which cost reads, and so are only for what is shown. */
export function summarised(listed: ListedEpisode): ListedEpisode {
  const episode = withLocation(withLastFailure(listed));
  if (episode.handedTo) return { ...episode, summary: `Handed over to ${episode.handedTo}` };
  const ends = transcriptEndsOf(episode);
  const text = ask(episode, lookAtSystem(), (reader, recorded) => reader.title?.(recorded)) ??
    ends?.title() ?? episode.title ?? ends?.firstPrompt();
  return { ...episode, summary: text ? oneLine(headlineOf(text), MAX_SUMMARY) : null };
}

export function lastReply(episode: ListedEpisode): string | undefined {
  return transcriptEndsOf(episode)?.lastReply();
}

/** An episode under its conversation's present name. A closed one keeps the name that it had. */
export function withName(
  stateDir: string,
  episode: EpisodeRecord,
  onProblem: OnProblem,
): ListedEpisode {
  if (episode.state === "closed" && episode.name !== null) return episode;
  const statusOf = (token: string | null) =>
    orReport(onProblem, () => nameStatusOf(stateDir, episode.agent, token, onProblem));
  const own = statusOf(episode.providerSession);
  // After `/clear` the name moves at the first prompt, but the job is the same at once.
  const status = episode.clearedFrom && !own?.names.length ? statusOf(episode.clearedFrom) : own;
  if (!status) return episode;
  const { names, handOver } = status;
  if (names.length) return { ...episode, name: names[0].name };
  const isLeft = handOver && (episode.turnAt ?? "") < handOver.at;
  // The limit that it ran into no longer needs anyone.
  return { ...episode, name: null, ...isLeft && { handedTo: handOver.agent, problem: null } };
}

/** For open episodes. One listing costs less than a failed read for each that has no name. */
function withNames(
  stateDir: string,
  open: ListedEpisode[],
  onProblem: OnProblem,
): ListedEpisode[] {
  const indexed = new Set(orReport(onProblem, () => filesIn(stateDir, NAME_INDEX)));
  const isIndexed = (e: ListedEpisode) => indexed.has(fileIn(stateDir, NAME_INDEX, keyOf(e)));
  return open.map((e) =>
    e.clearedFrom || isIndexed(e)
      ? withName(stateDir, e, onProblem)
      : { ...e, name: isOnlyLaunched(e) ? e.name : null }
  );
}

export function shown(episode: ListedEpisode): Episode {
  return publicEpisode(summarised(episode));
}
