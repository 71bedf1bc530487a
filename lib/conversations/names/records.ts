import * as z from "zod/mini";
import type { OnProblem } from "../../system/error.ts";
import { safeFileName } from "../../system/file_name.ts";
import { pooledLock } from "../../system/lock.ts";
import { openObject } from "../../system/schema.ts";
import { conversationKey } from "../../state/conversation.ts";
import { fileIn, type Folder, folderPath } from "../../state/folder.ts";
import { readRecord, recordKind, type RecordOf, unlessCorrupt } from "../../state/record.ts";

/** A name for a conversation. Times are ISO 8601, in UTC. */
export interface SessionRecord {
  /** Unique within the project, across all agents. */
  name: string;
  /** The project's directory. */
  project: string;
  /** The agent that the conversation belongs to. */
  agent: string;
  /** The provider session id, which resumes the conversation. */
  token: string;
  /** When the name was first bound. */
  created: string;
  /** When it was last bound. */
  updated: string;
}

/** `SessionRecord` explains the public fields. */
export const NAME = recordKind(1, (field) => {
  const { text, texts, optionalText, textOrNull, textsOrEmpty, numberOrZero } = field;
  const earlier = openObject({
    agent: text,
    token: text,
    /** It was left by `/clear`, and not by a hand-over. */
    wasCleared: z.optional(z.boolean()),
    /** When it was left. */
    at: optionalText,
  });
  return {
    name: text,
    project: text,
    agent: text,
    token: text,
    created: text,
    updated: text,
    cwd: textOrNull,
    /** The user's arguments for the agent. */
    args: textsOrEmpty,
    /** Those of a headless run, which replace `args` for headless runs only. */
    headlessArgs: z._default(z.nullable(texts), null),
    /** The conversations that the job had before this one, the first first. */
    earlier: z._default(z.array(earlier), () => []),
    handOvers: numberOrZero,
    /** When its job was merged. The name is then free, but leads to the job until it is used again. */
    mergedAt: textOrNull,
  };
});

export type NameRecord = RecordOf<typeof NAME>;
export type Earlier = NameRecord["earlier"][number];
export type NameKey = Pick<SessionRecord, "project" | "name">;

/** Where and how a conversation was launched. */
export type LaunchSettings = Pick<NameRecord, "cwd" | "args" | "headlessArgs">;

export const INDEX = recordKind(1, ({ text }) => ({
  names: z.array(openObject({ project: text, name: text })),
}));

/** One folder for each project. */
export const NAMES: Folder = {
  name: "names",
  suffix: ".json",
  subfolders: /^[^.]/,
  read: readName,
  expiry: {
    canDelete: (path, { retentionMs }) =>
      Date.now() - Date.parse(readLastUse(path)?.mergedAt ?? "") > retentionMs,
    lock: (stateDir, path) => nameLock(stateDir, readLastUse(path)!),
  },
};

/** The way from a conversation to its names, for a hook, which lists no folder. It is only a hint. */
export const NAME_INDEX: Folder = {
  name: "name-index",
  suffix: ".json",
  read: readIndex,
  expiry: { canDelete: (path, { stateDir }) => !isIndexInUse(stateDir, path), lock: indexLock },
};

export function publicName(
  { name, project, agent, token, created, updated }: NameRecord,
): SessionRecord {
  return { name, project, agent, token, created, updated };
}

export function projectFolder(stateDir: string, project: string): string {
  return `${folderPath(stateDir, NAMES)}/${safeFileName(project)}`;
}

export function namePath(stateDir: string, { project, name }: NameKey): string {
  return `${projectFolder(stateDir, project)}/${safeFileName(name)}.json`;
}

export function indexPath(stateDir: string, agent: string, token: string): string {
  return fileIn(stateDir, NAME_INDEX, conversationKey(agent, token));
}

export function indexLock(stateDir: string, path: string): string {
  return pooledLock(`${stateDir}/locks/name-index`, path.slice(stateDir.length));
}

export function nameLock(stateDir: string, { project, name }: NameKey): string {
  return pooledLock(`${stateDir}/locks/names`, `${project}\n${name}`);
}

/** What a name is bound to, or was until its job was merged. */
export function readLastUse(path: string): NameRecord | undefined {
  return readRecord(path, NAME);
}

export function readName(path: string): NameRecord | undefined {
  const record = readLastUse(path);
  return record?.mergedAt ? undefined : record;
}

function readIndex(path: string): NameKey[] {
  return readRecord(path, INDEX)?.names ?? [];
}

/** What the names know of a conversation. */
export interface NameStatus {
  /** Those that it has now, the last to be bound first. */
  names: NameRecord[];
  /** To which agent it has handed one over, and when. */
  handOver?: { agent: string; at: string };
}

/** A corrupt name is skipped, so that it holds up neither the conversation nor its other names. */
export function nameStatusOf(
  stateDir: string,
  agent: string,
  token: string | null,
  onProblem?: OnProblem,
): NameStatus {
  const keys =
    token?.trim() && unlessCorrupt(() => readIndex(indexPath(stateDir, agent, token)), onProblem) ||
    [];
  const records = keys.flatMap((key) =>
    unlessCorrupt(() => readName(namePath(stateDir, key)), onProblem) ?? []
  );
  const isThis = (each: Earlier) => each.agent === agent && each.token === token;
  const [handOver] = records.flatMap((record) => {
    const left = record.earlier.find(isThis);
    return left?.at && !left.wasCleared ? { agent: record.agent, at: left.at } : [];
  });
  return { names: records.filter(isThis), handOver };
}

export function namesOf(
  stateDir: string,
  agent: string,
  token: string | null,
  onProblem?: OnProblem,
): NameRecord[] {
  return nameStatusOf(stateDir, agent, token, onProblem).names;
}

/** Whether an index file still leads to a name that its conversation has, or has handed over. Throws if that cannot be told. */
export function isIndexInUse(stateDir: string, path: string): boolean {
  return readIndex(path).flatMap((key) => readName(namePath(stateDir, key)) ?? [])
    .flatMap((record) => [record, ...record.earlier.filter(({ wasCleared }) => !wasCleared)])
    .some(({ agent, token }) => indexPath(stateDir, agent, token) === path);
}
