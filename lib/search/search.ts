// `cleat find`: searches the conversations in the clients' own stores. There is no index.
//
// 1. Each client's store lists its conversations, and they are taken newest first.
// 2. A conversation whose raw bytes lack a term is rejected unparsed. Most end here.
// 3. In the rest, only the lines with a term are parsed, to see that a prompt, a reply or the title
//    has it. Tools' output and rewound turns do not count.
// 4. The search stops once no older file can be among the newest hits. Headless runs, of which a
//    script leaves many, get only the rows that conversations leave free.
import type { Adapter } from "../agents/adapter.ts";
import type { Transcript } from "../agents/transcript.ts";
import { type SearchTerm, searchTermOf } from "../agents/search_term.ts";
import { withoutFraming } from "../conversations/brief.ts";
import { readConversations } from "../conversations/conversations.ts";
import { isLive } from "../conversations/episodes/episode.ts";
import { keyOf, lastRecordOf } from "../conversations/episodes/records.ts";
import { namesOf } from "../conversations/names/records.ts";
import { type Stored, storedBy } from "../conversations/transcripts.ts";
import { belongingTo, type Project } from "../git/tree_paths.ts";
import { ifIntact, skipProblem } from "../state/record.ts";
import { type OnProblem, quoted, tolerate, usage } from "../system/error.ts";
import { clip, compareText } from "../system/text.ts";

const MAX_WORD = 200;
const MAX_WORDS = 32;
const [BEFORE, SNIPPET] = [30, 160];
const PROGRESS_MS = 2000;

export interface Query {
  words: string[];
  adapters: readonly Adapter[];
  project?: Project;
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
  headless: boolean;
  snippet: string;
}

function snippetAt(text: string, index: number): string {
  const from = Math.max(0, index - BEFORE);
  const lead = text.slice(from, index).replace(from ? /^\S*\s|^[\udc00-\udfff]/ : /^/, "");
  const rest = clip(text.slice(index), SNIPPET - lead.length);
  const end = index + rest.length < text.length ? "…" : "";
  return `${from ? "…" : ""}${lead}${rest}${end}`.replace(/\s+/g, " ").trim();
}

function snippetOf(transcript: Transcript, term: SearchTerm): string | undefined {
  for (const { kind, text } of transcript.entries(term)) {
    if (!["user", "assistant", "title"].includes(kind)) continue;
    const composed = withoutFraming(text).normalize();
    const index = composed.search(term.inText);
    if (index >= 0) return snippetAt(composed, index);
  }
}

/** The text around the first term, if the conversation has them all. */
function match(transcript: Transcript, terms: SearchTerm[]): string | undefined {
  if (!terms.every((term) => transcript.mayContain(term))) return undefined;
  const snippet = snippetOf(transcript, terms[0]);
  return snippet && terms.slice(1).every((term) => snippetOf(transcript, term))
    ? snippet
    : undefined;
}

function termsIn(given: string[]): SearchTerm[] {
  const words = given.flatMap((each) => each.split(/\s+/)).filter(Boolean);
  if (!words.length) throw usage("Give a word to search for");
  if (words.length > MAX_WORDS) throw usage(`Give at most ${MAX_WORDS} words`);
  const long = words.find((word) => word.length > MAX_WORD);
  if (long) throw usage(`${quoted(long)} is over ${MAX_WORD} characters`);
  // The longest is likely the rarest, and so rejects the most.
  return words.sort((a, b) => b.length - a.length).map(searchTermOf);
}

/** The newest conversations that have all the words, and whether there are more. */
export async function search(
  stateDir: string,
  { words, adapters, project, since = -Infinity, limit }: Query,
  onProblem: OnProblem,
  onProgress: (done: number, all: number) => void,
): Promise<{ findings: SearchHit[]; hasMore: boolean }> {
  const terms = termsIn(words);
  const stored = (await Promise.all(adapters.map((each) => storedBy(each, onProblem)))).flat()
    .filter(({ transcript }) => transcript.writtenAt >= since)
    .sort((a, b) => b.transcript.writtenAt - a.transcript.writtenAt);
  const live = new Set(readConversations(stateDir, skipProblem).open.filter(isLive).map(keyOf));
  const belongs = belongingTo(project);

  const examine = ({ agent, transcript }: Stored): SearchHit | undefined => {
    const snippet = match(transcript, terms);
    const outline = snippet && transcript.outline();
    if (!outline || transcript.updatedAt() < since) return;
    const providerSession = transcript.id;
    const names = tolerate(onProblem, () => namesOf(stateDir, agent, providerSession)) ?? [];
    // A name follows its project through a move.
    if (!names.some((each) => each.project === project?.path) && !belongs(outline.cwd)) return;
    return {
      agent,
      providerSession,
      // A merged job's conversation keeps the name that it had.
      name: names[0]?.name ??
        ifIntact(() => lastRecordOf(stateDir, { agent, providerSession }))?.name ?? null,
      title: outline.title,
      cwd: outline.cwd,
      updatedAt: new Date(transcript.updatedAt()).toISOString(),
      live: live.has(keyOf({ agent, providerSession })),
      headless: transcript.isHeadless?.() ?? false,
      snippet,
    };
  };

  const newestFirst = (a: SearchHit, b: SearchHit) => compareText(b.updatedAt, a.updatedAt);
  const [conversations, runs]: SearchHit[][] = [[], []];
  const hasMore = () => conversations.length + runs.length > limit;
  let reportedAt = performance.now();
  for (const [done, each] of stored.entries()) {
    const last = conversations[limit - 1];
    if (last && hasMore() && each.transcript.writtenAt < Date.parse(last.updatedAt)) break;
    const found = tolerate(onProblem, () => examine(each));
    if (found) {
      const hits = found.headless ? runs : conversations;
      hits.splice(
        hits.findLastIndex(({ updatedAt }) => updatedAt >= found.updatedAt) + 1,
        0,
        found,
      );
    }
    if (performance.now() - reportedAt < PROGRESS_MS) continue;
    reportedAt = performance.now();
    onProgress(done + 1, stored.length);
  }
  const findings = [...conversations, ...runs].slice(0, limit).sort(newestFirst);
  return { findings, hasMore: hasMore() };
}
