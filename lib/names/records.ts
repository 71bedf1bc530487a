import * as z from "zod/mini";
import { safeFileName } from "../base/file_name.ts";
import { readRecord } from "../state/record.ts";
import { lazy, type Schema } from "../base/schema.ts";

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

/** Where and how a conversation was launched. */
export interface LaunchSettings {
  cwd: string | null;
  args: string[];
}

export type NameRecord = SessionRecord & LaunchSettings;
export type NameKey = Pick<SessionRecord, "project" | "name">;

const nameSchema: Schema<NameRecord> = lazy(() => {
  const text = z.string();
  return z.object({
    name: text,
    project: text,
    agent: text,
    token: text,
    created: text,
    updated: text,
    cwd: z.nullable(text),
    args: z.array(text),
  });
});

const indexSchema = lazy(() =>
  z.object({ names: z.array(z.object({ project: z.string(), name: z.string() })) })
);

export function publicName(
  { name, project, agent, token, created, updated }: NameRecord,
): SessionRecord {
  return { name, project, agent, token, created, updated };
}

export function projectFolder(dir: string, project: string): string {
  return `${dir}/names/${safeFileName(project)}`;
}

export function namePath(dir: string, { project, name }: NameKey): string {
  return `${projectFolder(dir, project)}/${safeFileName(name)}.json`;
}

/** The way from a conversation to its names, for a hook, which lists no folder. It is only a hint. */
export function indexPath(dir: string, agent: string, token: string): string {
  return `${dir}/name-index/${safeFileName(agent, token)}.json`;
}

export function readName(path: string): NameRecord | undefined {
  return readRecord(path, nameSchema);
}

export function readIndex(path: string): NameKey[] {
  return readRecord(path, indexSchema)?.names ?? [];
}

/** The names that a conversation has now, the last to be bound first. */
export function namesOf(dir: string, agent: string, token: string | null): NameRecord[] {
  if (!token?.trim()) return [];
  return readIndex(indexPath(dir, agent, token))
    .flatMap((key) => readName(namePath(dir, key)) ?? [])
    .filter((record) => record.agent === agent && record.token === token);
}
