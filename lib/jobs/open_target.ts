// What `open` makes of its `<job>`. It takes every form that the other commands take, but any other
// text is a new name. So a bare name never reaches into another project.
import type { Conversations } from "../conversations/conversations.ts";
import type { ListedEpisode } from "../conversations/episodes/episode.ts";
import { folderName, JobText, placeOf } from "../conversations/job_name.ts";
import { findByIdOrTitle, findEnded, findJob } from "../conversations/lookup.ts";
import { type NameKey, type NameRecord, namesOf } from "../conversations/names/records.ts";
import { findStored } from "../conversations/transcripts.ts";
import { basename } from "../system/path.ts";
import { findTree } from "./find_workspace.ts";

export interface OpenTarget {
  /** The name to open. A conversation that has none comes without. */
  key?: NameKey;
  /** The job's conversation, unless it starts anew. */
  episode?: ListedEpisode;
  /** The job that had the name until it was merged. */
  merged?: NameRecord;
  /** A workspace in which the job has had no conversation yet. */
  tree?: string;
}

/** Anything shorter is a name, though many ids begin with it. */
const SHORTEST_ID = 5;
/** Only for what is as long as a client's id are the clients' own stores searched. */
const CLIENT_ID = /^(?=.*\d)[\w-]{24,}$/;

async function findConversation(
  known: Conversations,
  wanted: JobText,
): Promise<ListedEpisode | undefined> {
  const { text } = wanted;
  const found = (text.length >= SHORTEST_ID ? findByIdOrTitle(known, text) : undefined) ??
    (CLIENT_ID.test(text) ? await findStored(text) : undefined);
  return found && known.latest(found);
}

function targetOf({ stateDir }: Conversations, episode: ListedEpisode): OpenTarget {
  const [record] = namesOf(stateDir, episode.agent, episode.providerSession);
  return { key: record && { project: record.project, name: record.name }, episode };
}

/** `undefined` for a name that is new in `inProject`, by default the user's. */
export async function findOpenTarget(
  known: Conversations,
  text: string,
  inProject?: string,
): Promise<OpenTarget | undefined> {
  const wanted = new JobText(text, known.cwd, { isBareNameHere: true, project: inProject });
  const { project, record, episode } = findJob(known, wanted) ?? {};
  if (record) {
    const key = { project: record.project, name: record.name };
    return record.mergedAt ? { key, merged: record } : { key, episode };
  }
  // A launch has its name before the first prompt binds it.
  if (episode?.name) {
    const { tree } = placeOf(episode.cwd!);
    return { key: { project: project!, name: episode.name }, episode, tree };
  }
  const found = episode ?? await findConversation(known, wanted);
  if (found) return targetOf(known, found);

  const isQualified = !!wanted.place || text.includes("/");
  const ended = isQualified ? findEnded(known, wanted) : undefined;
  // A name that was forgotten is free for a new conversation.
  if (ended && ended.name !== text) return targetOf(known, ended);
  const { tree } = findTree(known.stateDir, wanted) ?? {};
  if (!tree) return undefined;
  const isFolderName = !wanted.place && folderName(text) === basename(tree);
  return {
    key: { project: placeOf(tree).project, name: isFolderName ? text : basename(tree) },
    tree,
  };
}
