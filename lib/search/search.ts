// `find`. There is no index: each conversation is rejected on its raw bytes, or read.
import type { Adapter } from "../agents/adapter.ts";
import type { Transcript } from "../agents/transcript.ts";
import { type Word, wordOf } from "../agents/word.ts";
import { withoutFraming } from "../conversations/brief.ts";
import { readConversations } from "../conversations/conversations.ts";
import { isLive } from "../conversations/episodes/episode.ts";
import { keyOf } from "../conversations/episodes/records.ts";
import { namesOf } from "../conversations/names/records.ts";
import { type Stored, storedBy } from "../conversations/transcripts.ts";
import { belongingTo } from "../git/tree_paths.ts";
import { skipProblem } from "../state/record.ts";
import { type OnProblem, quoted, tolerate, usage } from "../system/error.ts";
import { clip } from "../system/text.ts";

const MAX_WORD = 200;
const MAX_WORDS = 32;
const [BEFORE, SNIPPET] = [30, 160];
const PROGRESS_MS = 2000;

export interface Query {
  words: string[];
  adapters: readonly Adapter[];
  project?: string;
  /** In epoch milliseconds. */
  since?: number;
  limit: number;
}

export interface SearchHit {
  agent: string;
  providerSession: string;
  name: string | null;
  title: string | null;
  cwd: string | null;
  updatedAt: string;
  live: boolean;
  snippet: string;
}

function snippetAt(text: string, index: number): string {
  const from = Math.max(0, index - BEFORE);
  const lead = text.slice(from, index).replace(from ? /^\S*\s|^[\udc00-\udfff]/ : /^/, "");
  const rest = clip(text.slice(index), SNIPPET - lead.length);
  const end = index + rest.length < text.length ? "…" : "";
  return `${from ? "…" : ""}${lead}${rest}${end}`.replace(/\s+/g, " ").trim();
}

function snippetOf(transcript: Transcript, word: Word): string | undefined {
  for (const { kind, text } of transcript.entries(word)) {
    if (!["user", "assistant", "title"].includes(kind)) continue;
    const composed = withoutFraming(text).normalize();
    const index = composed.search(word.inText);
    if (index >= 0) return snippetAt(composed, index);
  }
}

/** The text around the first word, if the conversation has them all. */
function match(transcript: Transcript, words: Word[]): string | undefined {
  if (!words.every((word) => transcript.mayHold(word))) return undefined;
  const snippet = snippetOf(transcript, words[0]);
  return snippet && words.slice(1).every((word) => snippetOf(transcript, word))
    ? snippet
    : undefined;
}

function wordsIn(given: string[]): Word[] {
  const words = given.flatMap((each) => each.split(/\s+/)).filter(Boolean);
  if (!words.length) throw usage("Give a word to search for");
  if (words.length > MAX_WORDS) throw usage(`Give at most ${MAX_WORDS} words`);
  const long = words.find((word) => word.length > MAX_WORD);
  if (long) throw usage(`${quoted(long)} is over ${MAX_WORD} characters`);
  // The longest is likely the rarest, and so rejects the most.
  return words.sort((a, b) => b.length - a.length).map(wordOf);
}

/** The newest conversations that have all the words, and whether there are more. */
export async function search(
  stateDir: string,
  { words: given, adapters, project, since = -Infinity, limit }: Query,
  onProblem: OnProblem,
  onProgress: (done: number, all: number) => void,
): Promise<{ findings: SearchHit[]; hasMore: boolean }> {
  const words = wordsIn(given);
  const stored = (await Promise.all(adapters.map((each) => storedBy(each, onProblem)))).flat()
    .filter(({ transcript }) => transcript.writtenAt >= since)
    .sort((a, b) => b.transcript.writtenAt - a.transcript.writtenAt);
  const live = new Set(readConversations(stateDir, skipProblem).open.filter(isLive).map(keyOf));
  const belongs = belongingTo(project);

  const examine = ({ agent, transcript }: Stored): SearchHit | undefined => {
    const snippet = match(transcript, words);
    const outline = snippet && transcript.outline();
    if (!outline || transcript.updatedAt() < since) return;
    const providerSession = transcript.id;
    const names = tolerate(onProblem, () => namesOf(stateDir, agent, providerSession)) ?? [];
    // A name follows its project through a move.
    if (!names.some((each) => each.project === project) && !belongs(outline.cwd)) return;
    return {
      agent,
      providerSession,
      name: names[0]?.name ?? null,
      title: outline.title,
      cwd: outline.cwd,
      updatedAt: new Date(transcript.updatedAt()).toISOString(),
      live: live.has(keyOf({ agent, providerSession })),
      snippet,
    };
  };

  const findings: SearchHit[] = [];
  let reportedAt = performance.now();
  for (const [done, each] of stored.entries()) {
    if (findings[limit] && each.transcript.writtenAt < Date.parse(findings[limit - 1].updatedAt)) {
      break;
    }
    const found = tolerate(onProblem, () => examine(each));
    if (found) {
      const place = findings.findLastIndex(({ updatedAt }) => updatedAt >= found.updatedAt) + 1;
      findings.splice(place, 0, found);
    }
    if (performance.now() - reportedAt < PROGRESS_MS) continue;
    reportedAt = performance.now();
    onProgress(done + 1, stored.length);
  }
  return { findings: findings.slice(0, limit), hasMore: findings.length > limit };
}
