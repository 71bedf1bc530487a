// What a user means by `<job>`. `Conversations.find` is the way in, and tries these in order:
//
// 1. `findJob`: a name or a workspace, alone, after its project or as a path.
// 2. `findByIdOrTitle`: an id as any table prints it, the agent's own id, or a title.
// 3. `findEnded`: a name or a workspace that only recent history still knows.
//
// The project that the user is in wins over the others, and there a running job over an ended one.
// What is still ambiguous is refused with the choices.
import { adapters } from "../agents/all.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, type OnProblem, quoted } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { someOf } from "../system/text.ts";
import { DAY_MS } from "../system/time.ts";
import { type EpisodeRecord, isLive, type ListedEpisode } from "./episodes/episode.ts";
import { isEpisodeId, isShortId, shortId } from "./episodes/episode_id.ts";
import {
  closedBefore,
  closedIds,
  lastClosedOf,
  listClosed,
  openRecordOf,
  readClosed,
} from "./episodes/query.ts";
import { activityPath, type Conversation, keyOf } from "./episodes/records.ts";
import { jobOf, type JobText, type Place, placeOf, qualified } from "./job_name.ts";
import { namesakesOf } from "./names/bind.ts";
import { namePath, type NameRecord, readLastUse } from "./names/records.ts";

/** The part of a reading of the conversations that a search needs. */
interface Known {
  stateDir: string;
  onProblem: OnProblem;
  open: ListedEpisode[];
  interrupted: EpisodeRecord[];
}

/** A job, with its name's record and its latest episode. It has at least one of the two. */
export interface Job {
  project: string;
  record?: NameRecord;
  episode?: ListedEpisode;
}

/** A conversation's open episode, or else its last closed one. */
export function latestOf(
  { stateDir, open, onProblem }: Known,
  conversation: Conversation,
): ListedEpisode | undefined {
  return open.find((episode) => keyOf(episode) === keyOf(conversation)) ??
    lastClosedOf(stateDir, conversation, onProblem);
}

function ambiguous(text: string, jobs: Job[]): Failure {
  const choices = jobs.map(({ project, record, episode }) =>
    episode
      ? `${shortId(episode.id)} (${episode.agent} in ${episode.cwd ?? project})`
      : `${qualified(project, record!.name)} (${record!.agent} in ${project})`
  );
  return new Failure("ambiguous", `${quoted(text)} could be ${jobs.length} jobs`, {
    fix: `Give one of these: ${someOf(choices)}`,
  });
}

/** The one job that is meant. In each project, a job of an earlier tier hides those of the later. */
function choose(wanted: JobText, tiers: Job[][]): Job | undefined {
  const projects = new Set(wanted.nearest(tiers.flat()).map(({ project }) => project));
  const best = [...projects].flatMap((project) =>
    tiers.map((tier) => tier.filter((job) => job.project === project)).find(({ length }) => length)!
  );
  const running = best.filter(({ episode }) => episode && isLive(episode) && !episode.handedTo);
  const jobs = running.length ? running : best;
  if (jobs.length > 1) throw ambiguous(wanted.text, jobs);
  return jobs[0];
}

function placed(episodes: ListedEpisode[]): (Place & { episode: ListedEpisode })[] {
  return episodes.flatMap((episode) => episode.cwd ? { ...placeOf(episode.cwd), episode } : []);
}

/** A name moves at the first prompt after `/clear`, but is meant for the new conversation at once. */
function jobOfName(known: Known, record: NameRecord): Job {
  const { project, agent, token } = record;
  const own = latestOf(known, { agent, providerSession: token });
  const isHeir = (each: EpisodeRecord) =>
    each.agent === agent && each.clearedFrom === token && each.startedAt >= (own?.startedAt ?? "");
  const episode = own && isLive(own)
    ? own
    : known.open.find(isHeir) ?? known.interrupted.find(isHeir) ?? own;
  return { project, record, episode: episode && { ...episode, name: record.name } };
}

function namesMeant({ stateDir }: Known, wanted: JobText): NameRecord[] {
  const { project, text } = wanted;
  // A damaged record in the user's own project is an error, and no reason to look elsewhere.
  if (project) readLastUse(namePath(stateDir, { project, name: text }));
  return wanted.names.flatMap((name) => namesakesOf(stateDir, name))
    .filter(({ project, name }) => wanted.isName(project, name));
}

export function findJob(known: Known, wanted: JobText): Job | undefined {
  const named = namesMeant(known, wanted).map((record) => jobOfName(known, record));
  const open = placed(known.open);
  const launched = open.filter(({ project, episode }) =>
    episode.state === "starting" && episode.name && wanted.isName(project, episode.name)
  );
  return choose(wanted, [
    // During a hand-over the name is still bound to the agent that it leaves.
    launched,
    named.filter(({ record }) => !record!.mergedAt),
    open.filter(({ project, episode }) =>
      wanted.isPrinted(jobOf(episode)!) || (episode.name && wanted.isName(project, episode.name))
    ),
    open.filter((place) => wanted.isTree(place)),
    named.filter(({ record }) => record!.mergedAt),
  ]);
}

/** How far back `findEnded` looks. An older conversation is still found by its id. */
const RECENT = 500;

export function findEnded(known: Known, wanted: JobText): ListedEpisode | undefined {
  const found = placed(listClosed(known.stateDir, RECENT, skipProblem)).filter((job) =>
    wanted.isTree(job) || (job.episode.name && wanted.isName(job.project, job.episode.name))
  );
  const latest = Map.groupBy(found, ({ project }) => project).values().map(([first]) => first);
  return choose(wanted, [[...latest]])?.episode;
}

export function findByIdOrTitle(known: Known, text: string): ListedEpisode | undefined {
  return findById(known, text) ?? findByConversation(known, text) ?? findByTitle(known, text);
}

/** The ids that end in `short`. An open episode's hides those of history, which takes long to list. */
function idsEndingIn(stateDir: string, short: string, open: ListedEpisode[]): string[] {
  const isMeant = (id: string) => shortId(id) === short;
  const ids = open.map(({ id }) => id).filter(isMeant);
  return ids.length ? ids : closedBefore(stateDir, Date.now() + 366 * DAY_MS).filter(isMeant);
}

/** The one episode, open or closed, whose id starts with `text`, or has it as its short form. */
export function findById({ stateDir, open }: Known, text: string): ListedEpisode | undefined {
  if (!text) return undefined;
  const short = isShortId(text) ? idsEndingIn(stateDir, text, open) : [];
  const ids = new Set(
    short.length ? short : [
      ...open.map(({ id }) => id).filter((id) => id.startsWith(text)),
      ...closedIds(stateDir, text).take(2),
    ],
  );
  if (ids.size > 1) {
    const message = `Several ids ${short.length ? "end" : "start"} with ${quoted(text)}`;
    throw new Failure("ambiguous", message, { fix: `Give more of the id: ${someOf([...ids])}` });
  }
  const [id] = ids;
  return open.find((episode) => episode.id === id) ?? (id && readClosed(stateDir, id) || undefined);
}

function findByConversation(known: Known, providerSession: string): ListedEpisode | undefined {
  if (!providerSession.trim()) return undefined;
  const agents = new Set([
    ...known.open.map(({ agent }) => agent),
    ...adapters.map(({ name }) => name),
  ]);
  const found = [...agents].map((agent) => ({ agent, providerSession }))
    .filter((conversation) => exists(activityPath(known.stateDir, keyOf(conversation))))
    .flatMap((conversation) => latestOf(known, conversation) ?? []);
  if (found.length < 2) return found[0];
  const users = found.map(({ agent }) => agent).join(" and ");
  throw new Failure("ambiguous", `${users} both use ${quoted(providerSession)}`, {
    fix: `Give one of cleat's ids: ${someOf(found.map(({ id }) => shortId(id)))}`,
  });
}

/** The lists show a title where there is no name. */
function findByTitle({ open, interrupted }: Known, title: string): ListedEpisode | undefined {
  const found = [...open, ...interrupted].filter((episode) => episode.title === title);
  // An interrupted episode is also listed as open while it is being resumed.
  return new Set(found.map(({ id }) => id)).size === 1 ? found[0] : undefined;
}

/** For a command that needs cleat's own record. Of a conversation that only its client has stored, nothing tells whether it runs. */
export function checkRecorded(episode: ListedEpisode): ListedEpisode {
  if (isEpisodeId(episode.id)) return episode;
  throw new Failure(
    "not_found",
    `cleat has no record of the ${episode.agent} conversation ${quoted(episode.id)}`,
    { fix: "See `cleat ls` and `cleat log`" },
  );
}

/** Where a name's conversation began. */
export function directoryOf(stateDir: string, { agent, token, cwd, project }: NameRecord): string {
  if (cwd !== null) return cwd;
  const conversation = { agent, providerSession: token };
  const episode = openRecordOf(stateDir, conversation, skipProblem) ??
    lastClosedOf(stateDir, conversation, skipProblem);
  return episode?.launchDir ?? project;
}
