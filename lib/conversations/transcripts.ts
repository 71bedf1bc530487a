// The conversations in the clients' own stores, whether or not cleat has ever heard of them.
import type { Adapter } from "../agents/adapter.ts";
import { adapterOf, adapters } from "../agents/all.ts";
import type { StoreLocation, Transcript } from "../agents/transcript.ts";
import { Failure, type OnProblem, quoted, tolerate } from "../system/error.ts";
import { type Env, processEnv } from "../system/platform.ts";
import { someOf } from "../system/text.ts";
import { EPISODE, type ListedEpisode } from "./episodes/episode.ts";
import { lastRecordOf } from "./episodes/records.ts";
import type { NameRecord } from "./names/records.ts";
import { newRecord, skipProblem } from "../state/record.ts";
import { configDirOf } from "../agents/config_file.ts";

const MIN_PREFIX = 8;

export interface Stored {
  agent: string;
  transcript: Transcript;
}

export function storeLocationOf(adapter: Adapter, env: Env = processEnv): StoreLocation {
  return { configDir: configDirOf(adapter, env), env };
}

/** A store that cannot be read is named, and counts as empty. */
export async function storedBy(
  adapter: Adapter,
  onProblem: OnProblem,
  env?: Env,
): Promise<Stored[]> {
  const store = (await adapter.transcripts?.())?.store;
  const all = tolerate(onProblem, () => store?.list(storeLocationOf(adapter, env), onProblem)) ??
    [];
  // Of two files with one id, one is a stub or an earlier copy.
  const byId = new Map(all.sort((a, b) => a.bytes - b.bytes).map((each) => [each.id, each]));
  return Array.from(byId.values(), (transcript) => ({ agent: adapter.name, transcript }));
}

/** The variable that had moved the client's folder when its hooks last told of the conversation. */
export function homeOnRecord(
  stateDir: string,
  { name: agent, launch }: Adapter,
  providerSession: string,
  onProblem: OnProblem,
): { variable: string; value: string; transcript: string } | undefined {
  const [variable, pattern] = launch.home ?? [];
  const transcript = variable &&
    tolerate(onProblem, () => lastRecordOf(stateDir, { agent, providerSession }))?.transcript;
  const value = transcript && transcript.match(pattern!)?.[1];
  return value ? { variable: variable!, value, transcript: transcript! } : undefined;
}

/** This process's environment, with the client's folder where it was then. */
export function envWith(moved: ReturnType<typeof homeOnRecord>): Env {
  return (name) => name === moved?.variable ? moved.value : processEnv(name);
}

export async function transcriptOf(
  stateDir: string,
  agent: string,
  id: string,
  onProblem: OnProblem,
): Promise<Transcript | undefined> {
  const adapter = adapterOf(agent);
  if (!adapter) return undefined;
  const moved = homeOnRecord(stateDir, adapter, id, onProblem);
  const problems: Parameters<OnProblem>[0][] = [];
  let report: OnProblem = (problem) => problems.push(problem);
  for (const env of moved ? [envWith(moved), processEnv] : [processEnv]) {
    const stored = await storedBy(adapter, (problem) => report(problem), env);
    const found = stored.find(({ transcript }) => transcript.id === id);
    if (!found) continue;
    // What is wrong with other conversations matters only if this one is not found.
    report = onProblem;
    return found.transcript;
  }
  new Map(problems.map((problem) => [problem.message, problem])).forEach((each) => onProblem(each));
}

export function noTranscript(agent: string, id: string | null): Failure {
  const adapter = adapterOf(agent);
  return new Failure(
    "no_transcript",
    adapter?.transcripts
      ? `${adapter.label} has no conversation ${quoted(id ?? "")}, and may have deleted it`
      : `cleat cannot read the conversations of ${adapter?.label ?? agent}`,
  );
}

/** A conversation that has no episode, in the shape of a closed one. Its id is the client's. */
function standIn({ agent, transcript }: Stored): ListedEpisode | undefined {
  const outline = transcript.outline();
  if (!outline) return undefined;
  const { id, path } = transcript;
  const lastSeenAt = new Date(transcript.updatedAt()).toISOString();
  const [first] = transcript.entries();
  return newRecord(EPISODE, {
    id,
    agent,
    providerSession: id,
    state: "closed",
    title: outline.title,
    cwd: outline.cwd,
    launchDir: outline.cwd,
    startedAt: first?.at ?? lastSeenAt,
    lastSeenAt,
    endedAt: lastSeenAt,
    transcript: path,
    prompted: true,
  });
}

/** The conversation in a client's store that the name is bound to, or else whose id begins so. */
export async function findStored(
  which: string,
  named?: NameRecord,
): Promise<ListedEpisode | undefined> {
  const isMeant = ({ agent, transcript: { id } }: Stored) =>
    named
      ? agent === named.agent && id === named.token
      : id === which || (which.length >= MIN_PREFIX && id.startsWith(which));
  const stored = await Promise.all(adapters.map((adapter) => storedBy(adapter, skipProblem)));
  const found = stored.flat().filter(isMeant).flatMap((each) => standIn(each) ?? []);
  if (named && !found.length) {
    throw new Failure("not_found", noTranscript(named.agent, named.token).problem);
  }
  if (found.length < 2) return found[0];
  throw new Failure("ambiguous", `Several conversations begin with ${quoted(which)}`, {
    fix: `Give more of the id: ${someOf(found.map(({ id }) => id), 4)}`,
  });
}
