import { checkConversation } from "../../state/conversation.ts";
import { directoriesOf, filesIn, isStray } from "../../state/folder.ts";
import { ifIntact, orReport, orSetAside, readRecord, writeRecord } from "../../state/record.ts";
import { Failure, hasCode, type OnProblem, quoted } from "../../system/error.ts";
import { safeFileName } from "../../system/file_name.ts";
import { exists, listDir, remove, syncDir } from "../../system/files.ts";
import { withLock, withLocks } from "../../system/lock.ts";
import { dirname, realPath, resolve } from "../../system/path.ts";
import { compareText } from "../../system/text.ts";
import { copyPath } from "./copies.ts";
import {
  type Earlier,
  INDEX,
  indexLock,
  indexPath,
  type LaunchSettings,
  NAME,
  type NameKey,
  nameLock,
  namePath,
  type NameRecord,
  NAMES,
  namesOf,
  projectFolder,
  readLastUse,
  readName,
} from "./records.ts";

const MAX_NAME_LENGTH = 1024;

export function checkName(name: string): void {
  if (name.trim() && name.length <= MAX_NAME_LENGTH) return;
  throw new Failure(
    "invalid_name",
    `${quoted(name)} is no name`,
    { fix: `Use 1 to ${MAX_NAME_LENGTH} characters, not all blank` },
  );
}

export function conflict({ name, agent }: NameRecord): Failure {
  return new Failure(
    "session_conflict",
    `The name ${quoted(name)} belongs to ${agent}`,
    {
      fix:
        "Add --hand-over to `cleat open` to move the job to the other agent, or choose another name",
    },
  );
}

/** Under the name's lock. The index goes first, since a stale entry in it does no harm. */
function write(stateDir: string, record: NameRecord): Promise<NameRecord> {
  const { agent, token, project, name } = record;
  const path = indexPath(stateDir, agent, token);
  return withLock(indexLock(stateDir, path), () => {
    const index = orSetAside(path, () => readRecord(path, INDEX));
    const isThis = (key: NameKey) => key.name === name && key.project === project;
    const others = index?.names.filter((key) => !isThis(key) && exists(namePath(stateDir, key))) ??
      [];
    const names = [index?.names.find(isThis) ?? { project, name }, ...others];
    writeRecord(path, INDEX, { ...index, names }, { durable: true });
    writeRecord(namePath(stateDir, record), NAME, record, { durable: true });
    return record;
  });
}

export interface BindRequest extends NameKey, Partial<LaunchSettings> {
  agent: string;
  token: string;
  /** The job goes on from the name's last conversation. Only a hand-over may change the agent. */
  follows?: "hand-over" | "clear" | "relink";
}

const MAX_EARLIER = 20;

function earlierFor(
  old: NameRecord | undefined,
  { agent, token, follows }: BindRequest,
): Earlier[] {
  if (!old || old.token === token || follows === "relink") return old?.earlier ?? [];
  if (!follows) {
    // It is another job now, or one that has gone back.
    return old.earlier.slice(
      0,
      Math.max(0, old.earlier.findIndex((each) => each.agent === agent && each.token === token)),
    );
  }
  const all = [...old.earlier, {
    agent: old.agent,
    token: old.token,
    wasCleared: follows === "clear",
    at: new Date().toISOString(),
  }];
  return all.toSpliced(1, all.length - MAX_EARLIER);
}

/**
 * Binds a name. With `expected`, it does so only while the name holds that token, or with `null`
 * none, and otherwise resolves to the record that is in the way.
 */
export function bindName(
  stateDir: string,
  binding: BindRequest,
  expected?: string | null,
): Promise<NameRecord | undefined> {
  const { name, project, agent, token } = binding;
  checkName(name);
  checkConversation(agent, token);
  if (!token.trim()) throw new Failure("usage", "Cannot bind a name to a blank session id");
  return withLock(nameLock(stateDir, binding), () => {
    const path = namePath(stateDir, binding);
    const old = orSetAside(path, () => readName(path));
    if (expected !== undefined && (old?.token ?? null) !== expected) return old;
    const left = old?.agent === agent ? undefined : old;
    const isBack = old?.earlier.some((each) => each.agent === agent && each.token === token);
    if (left && binding.follows !== "hand-over" && !isBack) throw conflict(left);
    const now = new Date().toISOString();
    const { created = now } = old ?? {};
    const { cwd = old?.cwd ?? null, args = left ? [] : old?.args ?? [] } = binding;
    const headlessArgs = binding.headlessArgs ?? (left ? null : old?.headlessArgs) ?? null;
    return write(stateDir, {
      ...old,
      name,
      project,
      agent,
      token,
      created,
      updated: now > created ? now : created,
      cwd,
      args,
      headlessArgs,
      earlier: earlierFor(old, binding),
      handOvers: (old?.handOvers ?? 0) + (left ? 1 : 0),
      mergedAt: null,
    });
  });
}

/** Hands every name of one conversation to another of the same agent. */
export async function moveNames(
  stateDir: string,
  agent: string,
  from: string,
  to: string,
  follows: "clear" | "relink",
): Promise<void> {
  for (const { project, name } of namesOf(stateDir, agent, from).reverse()) {
    await bindName(stateDir, { project, name, agent, token: to, follows }, from);
  }
}

/** Resolves to whether there was a record. A corrupt one is set aside, and one of a newer release stays. */
export async function forgetName(stateDir: string, key: NameKey): Promise<boolean> {
  const path = namePath(stateDir, key);
  if (!exists(path)) return false;
  await withLock(nameLock(stateDir, key), () => {
    orReport((problem) => {
      if (hasCode(problem, "newer_format")) throw problem;
    }, () => orSetAside(path, () => readName(path)));
    remove(path);
    remove(dirname(copyPath(stateDir, key)), { recursive: true });
    syncDir(dirname(path));
  });
  return true;
}

/** Frees the name of a merged job, or with `null` gives it back. It leaves a name that has moved on. */
export function setMerged(
  stateDir: string,
  record: NameRecord,
  mergedAt: string | null,
): Promise<void> {
  return withLock(nameLock(stateDir, record), async () => {
    const old = readLastUse(namePath(stateDir, record));
    if (old?.token !== record.token) return;
    await write(stateDir, { ...old, mergedAt });
    if (mergedAt) remove(dirname(copyPath(stateDir, record)), { recursive: true });
  });
}

/** A project's names, in order. */
export function listNames(stateDir: string, project: string, onProblem: OnProblem): NameRecord[] {
  return listLastUses(stateDir, project, onProblem).filter(({ mergedAt }) => !mergedAt);
}

/** The same with the names of merged jobs. */
export function listLastUses(
  stateDir: string,
  project: string,
  onProblem: OnProblem,
): NameRecord[] {
  const folder = projectFolder(stateDir, project);
  return (orReport(onProblem, () => listDir(folder, ".json")) ?? [])
    .filter((file) => !isStray(file))
    .flatMap((file) => orReport(onProblem, () => readLastUse(`${folder}/${file}`)) ?? [])
    .sort((a, b) => compareText(a.name, b.name));
}

export function allNames(stateDir: string, onProblem: OnProblem): NameRecord[] {
  return filesIn(stateDir, NAMES).flatMap((path) =>
    orReport(onProblem, () => readName(path)) ?? []
  );
}

/** The records of a name in all projects, merged jobs' too, the last to be used first. */
export function namesakesOf(stateDir: string, name: string): NameRecord[] {
  return directoriesOf(stateDir, NAMES)
    .flatMap((folder) => ifIntact(() => readLastUse(`${folder}/${safeFileName(name)}.json`)) ?? [])
    .sort((a, b) => compareText(b.updated, a.updated));
}

/** Gives the place of a conversation's directory after its project has moved. */
type Moved = (old: string, project: string, cwd: string) => string;

/** Moves one name to another project, unless that has the name already. Resolves to whether it moved. */
function adoptName(
  stateDir: string,
  from: NameKey,
  project: string,
  moved: Moved,
): Promise<boolean> {
  const to = { project, name: from.name };
  return withLocks([nameLock(stateDir, from), nameLock(stateDir, to)], async () => {
    const old = readLastUse(namePath(stateDir, from));
    if (!old || exists(namePath(stateDir, to))) return false;
    const cwd = old.cwd && moved(old.project, project, old.cwd);
    await write(stateDir, { ...old, project, cwd });
    remove(namePath(stateDir, from));
    return true;
  });
}

/** Brings along the names of a project that has moved from `old`. */
export async function adoptNames(
  stateDir: string,
  old: string,
  project: string,
  moved: Moved,
  onProblem: OnProblem,
): Promise<{ adopted: string[]; skipped: string[] }> {
  const [adopted, skipped]: string[][] = [[], []];
  // The old path may now be a link to the new one.
  const places = new Set([resolve(old), realPath(old)]).difference(new Set([project]));
  for (const record of [...places].flatMap((place) => listLastUses(stateDir, place, onProblem))) {
    const hasMoved = await adoptName(stateDir, record, project, moved);
    if (!record.mergedAt) (hasMoved ? adopted : skipped).push(record.name);
  }
  return { adopted, skipped };
}
