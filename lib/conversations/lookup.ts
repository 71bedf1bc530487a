// Which episode a user means by a text. `Conversations.find` is the way in.
import { adapters } from "../agents/all.ts";
import { projectOf } from "../git/checkout.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, type OnProblem, quoted } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { directoryIfAny } from "../system/path.ts";
import { DAY_MS } from "../system/time.ts";
import type { EpisodeRecord, ListedEpisode } from "./episodes/episode.ts";
import { isEpisodeId, isShortId, shortId } from "./episodes/episode_id.ts";
import {
  closedBefore,
  closedIds,
  lastClosedOf,
  openRecordOf,
  readClosed,
} from "./episodes/query.ts";
import { activityPath, type Conversation, keyOf } from "./episodes/records.ts";
import { jobOf } from "./job_name.ts";
import { namePath, type NameRecord, readName } from "./names/records.ts";

/** The part of a reading of the conversations that a search needs. */
interface Known {
  stateDir: string;
  onProblem: OnProblem;
  open: ListedEpisode[];
  interrupted: EpisodeRecord[];
}

/** The episode with that name, id, part of an id, agent's own id or title, tried in this order. */
export function findRecorded(known: Known, text: string): ListedEpisode | undefined {
  return findByName(known, text) ?? findById(known, text) ?? findByConversation(known, text) ??
    findByTitle(known, text);
}

/** A conversation's open episode, or else its last closed one. */
export function latestOf(
  { stateDir, open, onProblem }: Known,
  conversation: Conversation,
): ListedEpisode | undefined {
  return open.find((episode) => keyOf(episode) === keyOf(conversation)) ??
    lastClosedOf(stateDir, conversation, onProblem);
}

function findByName(known: Known, name: string): ListedEpisode | undefined {
  const cwd = directoryIfAny();
  const here = cwd && readName(namePath(known.stateDir, { project: projectOf(cwd), name }));
  if (here) return latestOf(known, { agent: here.agent, providerSession: here.token });
  // `ls` shows the names of other projects too.
  const found = known.open.filter((episode) =>
    episode.name === name || (episode.name && jobOf(episode) === name)
  );
  if (found.length < 2) return found[0];
  throw new Failure(
    "ambiguous",
    `Several projects have the name ${quoted(name)}`,
    { fix: "Give the episode's id" },
  );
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
    const message = `Several episodes ${short.length ? "end" : "start"} with ${quoted(text)}`;
    throw new Failure("ambiguous", message, { fix: "Give more of the id" });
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
    fix: "Give the episode's id",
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
