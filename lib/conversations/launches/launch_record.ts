import * as z from "zod/mini";
import type { EventKind } from "../../state/conversation.ts";
import { fileIn, filesIn, type Folder, type Sweeping } from "../../state/folder.ts";
import {
  ifIntact,
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  writeRecord,
} from "../../state/record.ts";
import { bootSchema } from "../../system/boot.ts";
import { safeFileName } from "../../system/file_name.ts";
import { exists, remove } from "../../system/files.ts";
import { type Liveness, livenessOf, lookAtSystem, type System } from "../../system/liveness.ts";
import { pooledLock, withLock } from "../../system/lock.ts";
import { basename } from "../../system/path.ts";
import { openEnum, openObject } from "../../system/schema.ts";

/** Holds the id of the launch record. The variable, the folder and some fields have older names. */
export const LAUNCH_VARIABLE = "CLEAT_TICKET";

/** One launch of an agent. The launcher and the agent's hooks talk through it. */
export const LAUNCH = recordKind(1, (field) => {
  const { text, texts, number, textOrNull, numberOrNull, textsOrEmpty, flagOrFalse } = field;
  return {
    agent: text,
    /** The name to bind, if any. */
    key: z.nullable(openObject({ project: text, name: text })),
    cwd: text,
    /** What the name is to keep. */
    args: texts,
    headlessArgs: z._default(z.nullable(texts), null),
    isHeadless: flagOrFalse,
    /** The agent was given its first prompt as an argument. */
    hasPrompt: flagOrFalse,
    /** The id of the launch's row in `ls`. A new conversation's first episode takes it over. */
    episodeId: textOrNull,
    /** The conversation of the first event, and when that came. */
    first: textOrNull,
    firstAt: textOrNull,
    /** The conversation that is being resumed. No other may take the name. */
    resumes: z.nullable(text),
    /** The conversation of another agent that hands the name over at the first prompt. */
    replaces: textOrNull,
    createdAt: text,
    launcherPid: number,
    childPid: numberOrNull,
    /** The first process whose hook came with this launch's id. Any other is a nested agent. */
    ownerPid: numberOrNull,
    /** The kinds of event that have come, up to the first prompt. */
    seen: z._default(z.array(openEnum<EventKind>()), () => []),
    /** The conversation of the first prompt. No later one can take the name. */
    redeemedBy: textOrNull,
    /** The conversation of the latest prompt. */
    current: textOrNull,
    /** The one before that. */
    previous: textOrNull,
    /** The follower that gets the names, once it has had a prompt. */
    heir: textOrNull,
    /** The latest conversations that the agent began in place of an earlier one, as by `/clear`. */
    followers: textsOrEmpty,
    stamp: z._default(z.nullable(bootSchema()), null),
    /** The prompt was an argument, and no event will tell of it. */
    bindsAtStart: flagOrFalse,
    /** The launcher was told to stop, so the end that follows is not the user's. */
    interrupted: flagOrFalse,
  };
});

export type LaunchRecord = RecordOf<typeof LAUNCH>;

export const LAUNCHES: Folder = {
  name: "tickets",
  suffix: ".json",
  read: readLaunch,
  expiry: { canDelete },
};

/** The conversation that the launched agent is in, as far as is known, or else what its row has for one. */
export function conversationOf(launch: LaunchRecord): string | null {
  return launch.current ?? launch.redeemedBy ?? launch.resumes ?? launch.first ?? launch.episodeId;
}

/** What has become of the launched agent, or of the launcher until it has started one. */
export function livenessOfLaunch(launch: LaunchRecord, system: System): Liveness {
  const { agent, childPid, launcherPid, createdAt: lastSeenAt, stamp } = launch;
  return livenessOf({ pid: childPid ?? launcherPid, lastSeenAt, stamp }, agent, system);
}

/** Whether a new job's agent has sent nothing, though it was given a prompt. Only the launch knows of such a job. */
export function isUnstarted({ hasPrompt, isHeadless, resumes, seen }: LaunchRecord): boolean {
  return hasPrompt && !isHeadless && resumes === null && !seen.length;
}

/** Forgets the jobs that were cut off before they had started. */
export function dropUnstarted(stateDir: string, isMeant: (launch: LaunchRecord) => boolean): void {
  for (const path of filesIn(stateDir, LAUNCHES)) {
    const launch = ifIntact(() => readLaunch(path));
    if (!launch || !isUnstarted(launch) || !isMeant(launch)) continue;
    if (livenessOfLaunch(launch, lookAtSystem()) === "gone") remove(path);
  }
}

/** Whether the launch was killed before it could tidy up. */
function canDelete(path: string, { processes, retentionMs }: Sweeping): boolean {
  const launch = readLaunch(path);
  if (!launch) return false;
  const liveness = livenessOfLaunch(launch, lookAtSystem());
  if (liveness === "alive") return false;
  if (liveness !== "gone" || isUnstarted(launch)) {
    return Date.now() - Date.parse(launch.createdAt) > retentionMs;
  }
  return ![launch.childPid, launch.ownerPid].some((pid) => processes?.has(pid ?? -1));
}

export function launchPath(stateDir: string, id: string): string {
  return fileIn(stateDir, LAUNCHES, safeFileName(id));
}

export function readLaunch(path: string): LaunchRecord | undefined {
  return readRecord(path, LAUNCH);
}

function launchLock(stateDir: string, path: string): string {
  return pooledLock(`${stateDir}/locks/tickets`, basename(path));
}

/** Changes a launch record under its lock, if it still exists, and resolves to the result. */
export function amendLaunch(
  stateDir: string,
  path: string,
  change: (launch: LaunchRecord) => Partial<LaunchRecord> | Promise<Partial<LaunchRecord>>,
): Promise<LaunchRecord | undefined> {
  return withLock(launchLock(stateDir, path), async () => {
    const old = orSetAside(path, () => readLaunch(path));
    const launch = old && { ...old, ...await change(old) };
    if (launch) writeRecord(path, LAUNCH, launch);
    return launch;
  });
}

/** For the launcher and its agent's hooks, which are the record's writers. */
export async function launchOrSetAside(
  stateDir: string,
  path: string,
): Promise<LaunchRecord | undefined> {
  return ifIntact(() => readLaunch(path)) ??
    (exists(path) ? await amendLaunch(stateDir, path, () => ({})) : undefined);
}

/** The launches that have not tidied up, newest first. */
export function listLaunches(stateDir: string): LaunchRecord[] {
  return filesIn(stateDir, LAUNCHES)
    .flatMap((path) => ifIntact(() => readLaunch(path)) ?? [])
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}
