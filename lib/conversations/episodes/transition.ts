import type { BootInfo } from "../../system/boot.ts";
import {
  type EpisodeRecord,
  fromOpening,
  isLive,
  isUnfinished,
  mailboxLeftBy,
  type OtherProcess,
  turnEndLeftBy,
} from "./episode.ts";
import type { EpisodeEvent } from "./event.ts";
import { goesOnForAfter, MAX_SUBAGENTS, turnAfter } from "./turn.ts";

/** The episode that an event closed, and the one that is open after it. Neither: no change. */
export interface Transition {
  closed?: EpisodeRecord;
  open?: EpisodeRecord;
}

const MAX_OTHERS = 4;

/** An agent that ends by itself may have had its turn dismissed with no hook, so only these cut one off. */
const FROM_OUTSIDE = [
  "interrupted",
  "lost",
  "stopped",
  "timeout",
  "superseded",
  "merged",
  "removed",
];

/**
 * The whole life of an episode. `last` is the conversation's latest episode, open or closed.
 * Events double, go missing and come late, so applying one twice changes nothing more.
 */
export function transition(
  last: EpisodeRecord | undefined,
  event: EpisodeEvent,
  now: string,
  mintId: () => string,
): Transition {
  const isOpen = last !== undefined && last.state !== "closed";
  if (event.kind === "end") {
    if (!isOpen || event.subagent) return {};
    // The end of a headless run's turn may stand for the end of the run.
    if (event.isOwnEnd && goesOnForAfter(last, event).length) return { open: last };
    return end(last, event, now);
  }
  if (!isOpen) {
    return !event.opensNothing && opens(last, event)
      ? { open: begin(last, event, now, mintId()) }
      : {};
  }
  if (!supersedes(last, event)) return { open: advance(last, event, now) };
  return {
    closed: close(last, { boundName: event.boundName, reason: "superseded" }, now),
    open: begin(last, event, now, mintId()),
  };
}

function end(last: EpisodeRecord, event: EpisodeEvent, now: string): Transition {
  if (last.others.some(({ pid }) => pid === event.pid)) {
    const others = last.others.map((other): OtherProcess =>
      other.pid === event.pid ? { ...other, state: "closed" } : other
    );
    return { open: { ...last, others } };
  }
  const isHungUp = last.hadTerminal && event.hasTerminal === false;
  const reason = last.isStopping ? "stopped" : isHungUp ? "interrupted" : event.reason;
  return { closed: close({ ...last, lastSeenAt: later(last, now) }, { ...event, reason }, now) };
}

function opens(
  last: EpisodeRecord | undefined,
  { kind, source, subagent, pid, sentBackWith }: EpisodeEvent,
): boolean {
  if (sentBackWith) return true;
  if (!last) return kind === "start" || kind === "prompt" || kind === "tool";
  if (last.others.some((other) => other.pid === pid && isLive(other))) return true;
  return !subagent && (kind === "prompt" || (kind === "start" && source !== "compact"));
}

function supersedes({ pid }: EpisodeRecord, event: EpisodeEvent): boolean {
  const isResume = event.kind === "start" && event.source === "resume";
  return isResume && pid !== null && event.pid !== undefined && event.pid !== pid;
}

/** An episode's times never run backwards, whatever the clock does. */
function later(episode: EpisodeRecord, now: string): string {
  return now > episode.lastSeenAt ? now : episode.lastSeenAt;
}

export function close(
  episode: EpisodeRecord,
  { reason, boundName: name = episode.name }: Pick<EpisodeEvent, "reason" | "boundName">,
  now: string,
): EpisodeRecord {
  const endedAt = later(episode, now);
  return {
    ...episode,
    state: "closed",
    name,
    endedAt,
    endReason: reason ?? "end",
    isCutOff: FROM_OUTSIDE.includes(reason ?? "") ? isUnfinished(episode) : episode.isCutOff,
    subagents: [],
    running: [],
    asks: null,
    dialogs: [],
  };
}

export function begin(
  last: EpisodeRecord | undefined,
  event: EpisodeEvent,
  now: string,
  id: string,
): EpisodeRecord {
  const { agent, cleared } = event;
  const providerSession = event.providerSession.trim() ? event.providerSession : null;
  // Hand episodes share a file and nothing else.
  const before = providerSession === null ? undefined : last;
  const episode = fromOpening({
    id,
    agent,
    providerSession,
    cwd: event.cwd ?? before?.launchDir ?? null,
    startedAt: now,
    continues: (before ?? cleared)?.id ?? null,
    pid: null,
    relinkedFrom: null,
  });
  return advance(
    {
      ...episode,
      title: before?.title ?? null,
      name: before?.name ?? null,
      prompted: before?.prompted || event.source === "resume",
      isCutOff: before !== undefined && isUnfinished(before),
      earlierTurnEnd: before ? turnEndLeftBy(before) : null,
      clearedFrom: cleared?.clearedFrom ?? cleared?.providerSession ?? null,
      mailbox: cleared?.mailbox ?? (before && mailboxLeftBy(before)) ?? event.id ?? id,
      sentBack: before?.sentBack ?? [],
      transcript: before?.transcript ?? null,
      others: before ? othersBeside(before, event.pid) : [],
    },
    event,
    now,
  );
}

/** The processes that may still have the conversation once `pid` has taken it up. */
function othersBeside(episode: EpisodeRecord, pid: EpisodeEvent["pid"]): OtherProcess[] {
  const { id, state, cwd, lastSeenAt, stamp } = episode;
  const isLeft = episode.pid !== null && episode.pid !== pid && state !== "closed";
  const left = isLeft ? [{ id, pid: episode.pid, stamp, state, cwd, lastSeenAt }] : [];
  return [...episode.others.filter((other) => other.pid !== pid), ...left].slice(-MAX_OTHERS);
}

/** The boot information belongs to the pid. A hook that is written with the library brings none. */
function bootInfoAfter({ pid, stamp }: EpisodeRecord, event: EpisodeEvent): BootInfo | null {
  if (pid !== null && !event.pid) return stamp;
  return event.stamp ?? (event.pid === pid && event.kind !== "start" ? stamp : null);
}

/** Some clients hand the text of `keepGoing` to the prompt hook, as if the user had typed it. */
function isSentBack({ sentBack }: EpisodeRecord, { prompt }: EpisodeEvent): boolean {
  return sentBack.some(({ text }) => prompt?.includes(text));
}

function sentBackAfter(episode: EpisodeRecord, event: EpisodeEvent): EpisodeRecord["sentBack"] {
  const { kind, subagent, prompt, hook = "", sentBackWith: text } = event;
  if (text) return [...episode.sentBack, { hook, text }];
  if (event.bringsMessage) return [];
  const isNewPrompt = kind === "prompt" && !subagent && prompt !== undefined;
  return isNewPrompt && !isSentBack(episode, event) ? [] : episode.sentBack;
}

function advance(episode: EpisodeRecord, event: EpisodeEvent, now: string): EpisodeRecord {
  const isPrompt = event.kind === "prompt" && !event.subagent;
  const cwd = (event.subagent ? undefined : event.cwd) ?? episode.cwd;
  return {
    ...episode,
    ...turnAfter(episode, event, later(episode, now)),
    name: event.boundName === undefined ? episode.name : event.boundName,
    title: event.title ?? episode.title,
    cwd,
    lastSeenAt: later(episode, now),
    launchDir: episode.launchDir ?? cwd,
    pid: event.pid ?? episode.pid ?? event.launchedPid ?? null,
    stamp: bootInfoAfter(episode, event),
    others: event.pid ? othersBeside(episode, event.pid) : episode.others,
    isStopping: episode.isStopping && !isPrompt,
    hadTerminal: episode.hadTerminal || event.hasTerminal === true,
    transcript: (event.subagent ? undefined : event.transcript) ?? episode.transcript,
    prompted: episode.prompted || isPrompt || event.kind === "tool",
    clearedFrom: isPrompt ? null : episode.clearedFrom,
    subagents: subagentsAfter(episode, event),
    takesMessages: episode.takesMessages || event.takesMessages === true,
    sentBack: sentBackAfter(episode, event),
    typedAt: isPrompt && event.isTyped && !isSentBack(episode, event)
      ? later(episode, now)
      : episode.typedAt,
  };
}

function subagentsAfter(
  episode: EpisodeRecord,
  { subagent, cwd, kind }: EpisodeEvent,
): EpisodeRecord["subagents"] {
  if (!subagent) return episode.subagents;
  const others = episode.subagents.filter(({ id }) => id !== subagent);
  if (kind === "stop" || !cwd || cwd === episode.cwd) return others;
  const known = episode.subagents.find(({ id }) => id === subagent);
  return [...others, { ...known, id: subagent, cwd }].slice(-MAX_SUBAGENTS);
}
