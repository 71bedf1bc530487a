// What an agent has last said, whole, from its client's own store.
import type { TranscriptEntry } from "../agents/transcript.ts";
import { Failure, type OnProblem, quoted } from "../system/error.ts";
import { sleep } from "../system/time.ts";
import type { Conversations } from "./conversations.ts";
import { isOnlyLaunched, type ListedEpisode } from "./episodes/episode.ts";
import type { Conversation } from "./episodes/records.ts";
import { markSeen } from "./episodes/seen.ts";
import { placeOf } from "./job_name.ts";
import { namePath, readLastUse } from "./names/records.ts";
import { noTranscript, transcriptOf } from "./transcripts.ts";

/** What an agent has said. */
export interface Answer {
  /** All of it. */
  text: string;
  /** When, in ISO 8601, or `null` if the client does not store that. */
  at: string | null;
}

/** A client may tell its hooks that a turn is over before it has stored the answer. */
const LAG_MS = 5000;
/** Until then, a remark from the middle of the turn may look like the answer. */
const FLUSH_MS = 500;
const CHECK_MS = 100;

interface Reading {
  isStored: boolean;
  answer?: Answer;
  /** No prompt, command or edit has come after the answer. */
  isLast?: boolean;
}

async function read(
  stateDir: string,
  { agent, providerSession: id }: Conversation,
  onProblem: OnProblem,
): Promise<Reading> {
  const transcript = id && await transcriptOf(stateDir, agent, id, onProblem);
  if (!transcript) return { isStored: false };
  let said: TranscriptEntry | undefined;
  let isLast = false;
  for (const entry of transcript.entries()) {
    if (entry.kind === "assistant") said = entry;
    if (entry.kind !== "title") isLast = entry === said;
  }
  return { isStored: true, answer: said && { text: said.text, at: said.at }, isLast };
}

function answersTurn({ answer, isLast }: Reading, turnAt: string | null): boolean {
  if (!answer || !isLast) return false;
  return !answer.at || !turnAt || Date.parse(answer.at) >= Date.parse(turnAt);
}

/** The answer of a run that began at `since` and has exited. */
export async function answerSince(
  stateDir: string,
  conversation: Conversation,
  since: string,
  onProblem: OnProblem,
): Promise<Answer | undefined> {
  const reading = await read(stateDir, conversation, onProblem);
  return answersTurn(reading, since) ? reading.answer : undefined;
}

/** Gives the client of a turn that has just ended the time to store its answer. */
async function readSettled(
  { stateDir, onProblem }: Conversations,
  episode: ListedEpisode,
): Promise<Reading> {
  const { state, turnAt, problem, since, lastSeenAt } = episode;
  const mayLag = state === "idle" && turnAt !== null && !problem;
  // The clock may have been set back since.
  const endedAt = Math.min(Date.parse(since ?? lastSeenAt), Date.now());
  for (;; await sleep(CHECK_MS)) {
    const age = Date.now() - endedAt;
    const reading = await read(stateDir, episode, onProblem);
    if (!mayLag || !(age < LAG_MS)) return reading;
    if (age >= FLUSH_MS && answersTurn(reading, turnAt)) return reading;
  }
}

/** The job's conversations before a hand-over or `/clear`, the latest first. */
function conversationsBefore(stateDir: string, episode: ListedEpisode): Conversation[] {
  const { agent, name, cwd, providerSession, clearedFrom } = episode;
  const record = name && cwd &&
    readLastUse(namePath(stateDir, { project: placeOf(cwd).project, name }));
  if (!record) return clearedFrom ? [{ agent, providerSession: clearedFrom }] : [];
  const all = [...record.earlier, record];
  const own = all.findIndex(({ token }) => token === providerSession);
  // Until its first prompt a successor is not on the record. Nor is a new job that reuses a merged name.
  const isSuccessor = !record.mergedAt && (!!clearedFrom || episode.state === "starting");
  const before = own >= 0 ? all.slice(0, own) : isSuccessor ? all : [];
  return before.map(({ agent, token }) => ({ agent, providerSession: token })).reverse();
}

/** `cleat last`. It marks the turn as seen. */
export async function lastAnswer(
  conversations: Conversations,
  which: string,
  note: (message: string) => void,
): Promise<Answer> {
  const { stateDir, onProblem } = conversations;
  const episode = conversations.latest(await conversations.find(which));
  const { agent, providerSession, state, turnAt } = episode;
  const reading = await readSettled(conversations, episode);
  // An earlier agent's answer must not pass for one that has been deleted.
  const isUnused = isOnlyLaunched(episode) || !episode.prompted || state === "working";
  if (!reading.isStored && !isUnused) throw noTranscript(agent, providerSession);
  let { answer } = reading;
  for (const earlier of answer ? [] : conversationsBefore(stateDir, episode)) {
    answer ??= (await read(stateDir, earlier, onProblem)).answer;
  }
  if (!answer) {
    throw new Failure("no_answer", `${quoted(which)} has given no answer`, {
      fix: "`cleat show` says whether it is still working, or how it ended",
    });
  }
  if (["starting", "working", "waiting"].includes(state)) {
    note(`${quoted(which)} is still ${state}, so this is only what it has last said`);
  } else if (!answersTurn(reading, turnAt)) {
    note(`The last turn of ${quoted(which)} has no answer, so this is what it said before`);
  }
  markSeen(stateDir, episode, onProblem);
  return answer;
}
