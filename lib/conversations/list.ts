// Open episodes as they are now: what the hooks recorded, and what other signs add to that.
import { objectOf } from "../agents/common/client_files.ts";
import { textOf } from "../agents/common/payload.ts";
import { TranscriptEnds } from "../agents/common/transcript_ends.ts";
import { adapterOf } from "../agents/all.ts";
import type { RecordedState, StatusReader } from "../agents/status.ts";
import { ifReadable, type OnProblem, tolerate } from "../system/error.ts";
import { lookAtSystem, type System } from "../system/liveness.ts";
import { tryJson } from "../system/schema.ts";
import { clip, compareText } from "../system/text.ts";
import { type Episode, isLive, type ListedEpisode, publicEpisode } from "./episodes/episode.ts";
import { listOpen } from "./episodes/query.ts";
import { keyOf, lastRecordOf } from "./episodes/records.ts";
import { mergeStatus } from "./merge_status.ts";
import { listLaunches, livenessOfLaunch } from "./launches/launch_record.ts";
import { MAX_DETAIL } from "../state/conversation.ts";
import { headlineOf } from "./brief.ts";

const MAX_SUMMARY = 200;

/** Puts a question to the episode's status reader. A file that it cannot read tells nothing. */
function ask<T>(
  episode: ListedEpisode,
  system: System,
  question: (statusReader: StatusReader, heard: RecordedState) => T,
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

export function witnessed(episode: ListedEpisode, system: System): ListedEpisode {
  const said = isLive(episode)
    ? ask(episode, system, (statusReader, heard) => statusReader.state(heard))
    : undefined;
  const problem = said?.problem && oneLine(causeIn(said.problem), MAX_DETAIL);
  const asks = said?.asks && oneLine(said.asks, MAX_DETAIL);
  return mergeStatus(episode, said && { ...said, asks, problem }, system.now);
}

/** The episode with its summary, which costs reads, and so is only for what is shown. */
export function summarised(episode: ListedEpisode): ListedEpisode {
  if (episode.handedTo) return { ...episode, summary: `Handed over to ${episode.handedTo}` };
  const ends = transcriptEndsOf(episode);
  const text = ask(episode, lookAtSystem(), (reader, recorded) => reader.title?.(recorded)) ??
    ends?.title() ?? episode.title ?? ends?.firstPrompt();
  return { ...episode, summary: text ? oneLine(headlineOf(text), MAX_SUMMARY) : null };
}

export function lastReply(episode: ListedEpisode): string | undefined {
  return transcriptEndsOf(episode)?.lastReply();
}

/** Some agents say nothing before their first prompt. Until then the launch tells that they are back. */
function justResumed(stateDir: string, system: System, onProblem?: OnProblem): ListedEpisode[] {
  return listLaunches(stateDir).flatMap((ticket) => {
    const { agent, resumes: providerSession, seen, childPid: pid, createdAt } = ticket;
    if (!providerSession || seen.length || !pid || livenessOfLaunch(ticket, system) !== "alive") {
      return [];
    }
    const last = tolerate(
      onProblem,
      () => lastRecordOf(stateDir, { agent, providerSession }),
    );
    const unended = { endedAt: null, endReason: null, problem: null };
    return last
      ? {
        ...last,
        ...unended,
        state: "idle" as const,
        pid,
        since: createdAt,
        lastSeenAt: createdAt,
        stamp: ticket.stamp,
        isStandIn: true,
      }
      : [];
  });
}

/** Every open episode, oldest first. */
export function presentEpisodes(stateDir: string, onProblem?: OnProblem): ListedEpisode[] {
  const system = lookAtSystem();
  const open = listOpen(stateDir, onProblem, system).map((episode) => witnessed(episode, system));
  const live = new Set(open.filter(isLive).map(keyOf));
  const back = justResumed(stateDir, system, onProblem).filter((episode) =>
    !live.has(keyOf(episode))
  );
  if (!back.length) return open;
  const byKey = new Map([...open, ...back].map((episode) => [keyOf(episode), episode]));
  return [...byKey.values()].sort((a, b) => compareText(a.id, b.id));
}

/** One episode that was found on its own, as the list would show it. */
export function shownAlone(stateDir: string, episode: ListedEpisode): Episode {
  const system = lookAtSystem();
  const back = isLive(episode)
    ? undefined
    : justResumed(stateDir, system, () => {}).find(({ id }) => id === episode.id);
  return shown(back ? { ...back, name: episode.name } : witnessed(episode, system));
}

export function shown(episode: ListedEpisode): Episode {
  return publicEpisode(summarised(episode));
}
