import * as z from "zod/mini";
import { safeFileName } from "../base/file_name.ts";
import { exists } from "../base/files.ts";
import { pooledLock } from "../base/lock.ts";
import { type Codec, corruptRecord, json, readRecord } from "../state/record.ts";
import { lazy, type Schema } from "../base/schema.ts";
import type { EpisodeRecord, EpisodeState, Opening } from "./episode.ts";
import { isEpisodeId, monthOfId } from "./episode_id.ts";
import { ProviderSessionId } from "./provider_session_id.ts";

/** What finds an episode. A blank or `null` id finds the hand episode, whatever the agent. */
export interface Conversation {
  agent: string;
  providerSession: string | null;
}

export function idOf({ providerSession }: Conversation): ProviderSessionId {
  return new ProviderSessionId(providerSession ?? "");
}

/** Unique to a conversation, and safe as a file name. */
export function keyOf(conversation: Conversation): string {
  const id = idOf(conversation);
  return id.isHand ? "hand" : safeFileName(conversation.agent, id.value);
}

/** Ids that could share a file in `sessions-open` share a lock. */
export function lockOf(dir: string, conversation: Conversation): string {
  return pooledLock(`${dir}/locks/episodes`, idOf(conversation).storeKey.toLowerCase());
}

export function activityPath(dir: string, key: string): string {
  return `${dir}/activity/${key}.json`;
}

/** An empty file that lets `resume` find an interrupted episode without reading all history. */
export function interruptedPath(dir: string, key: string): string {
  return `${dir}/interrupted/${key}`;
}

export function closedPath(dir: string, id: string): string {
  return `${dir}/sessions/${monthOfId(id)}/${id}.yaml`;
}

/** Closing commits when this file exists, whatever the other records still say. */
export function hasClosed(dir: string, id: string): boolean {
  return exists(closedPath(dir, id));
}

const fields = lazy(() => {
  const text = z.string();
  const optional = z.nullable(text);
  const opening = {
    id: text,
    agent: text,
    providerSession: optional,
    cwd: optional,
    startedAt: text,
    continues: optional,
    pid: z.nullable(z.number()),
    relinkedFrom: optional,
  };
  return { text, optional, opening };
});

const openingSchema: Schema<Opening> = lazy(() => z.object(fields().opening));

const episodeSchema: Schema<EpisodeRecord> = lazy(() => {
  const { text, optional, opening } = fields();
  return z.object({
    ...opening,
    // The states are an open set.
    state: text as z.ZodMiniType<EpisodeState>,
    name: optional,
    title: optional,
    lastSeenAt: text,
    endedAt: optional,
    endReason: optional,
    launchDir: optional,
    prompted: z.boolean(),
    waitingIn: optional,
    clearedFrom: optional,
    subagents: z.array(z.object({ id: text, cwd: text })),
  });
});

/** The id becomes a path, so a record with a strange one is corrupt. */
function withValidId<T extends Opening>(path: string, record: T | undefined): T | undefined {
  if (record && !isEpisodeId(record.id)) throw corruptRecord(path, '"id" is not an episode id');
  return record;
}

export function readOpening(path: string, yaml: Codec): Opening | undefined {
  return withValidId(path, readRecord(path, openingSchema, yaml));
}

/** Reads an activity record, or with the YAML codec a closed episode. */
export function readEpisode(path: string, codec = json): EpisodeRecord | undefined {
  return withValidId(path, readRecord(path, episodeSchema, codec));
}
