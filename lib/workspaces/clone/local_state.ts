import * as z from "zod/mini";
import { safeFileName } from "../../system/file_name.ts";
import { exists, remove } from "../../system/files.ts";
import { openObject } from "../../system/schema.ts";
import { fileIn, filesIn, type Folder } from "../../state/folder.ts";
import {
  ifIntact,
  newRecord,
  orSetAside,
  readRecord,
  recordKind,
  type RecordOf,
  unlessCorrupt,
  writeRecord,
} from "../../state/record.ts";
import type { Claim } from "./claim.ts";
import type { Repository } from "./repository.ts";
import type { WorkspaceKey } from "./layout.ts";

/** What this machine knows about a workspace beyond its claim. It changes under the workspace's lock. */
const LOCAL_STATE = recordKind(1, ({ text, textOrNull, textsOrEmpty, flagOrFalse }) => ({
  /** The claim's commit. Any other claim under the key makes this record a leftover. */
  claim: text,
  changeId: text,
  path: text,
  /** Its clone's main checkout. Earlier releases did not note it. */
  main: textOrNull,
  /** This machine made the workspace, and no caller has been told so yet. */
  isNew: flagOrFalse,
  usedAt: z._default(text, "1970-01-01T00:00:00.000Z"),
  remote: textOrNull,
  /** It had a remote, and was retired from here. */
  isRetired: flagOrFalse,
  /** The branch that it was last merged into. */
  mergedInto: textOrNull,
  /** Its latest merges: the job's commit, and the one for the target. Only git knows which landed. */
  landings: z._default(z.array(openObject({ job: text, landing: text })), () => []),
  /** The remote's commit that the worktree builds on. */
  remoteHead: textOrNull,
  /** Commits that were pushed with no answer, and so may be on the remote. */
  unanswered: textsOrEmpty,
}));

export type LocalWorkspaceState = RecordOf<typeof LOCAL_STATE>;

export const LOCAL_STATES: Folder = { name: "workspaces", suffix: ".json", read: readLocalState };

function localStatePath(
  { stateDir, commonDir }: Pick<Repository, "stateDir" | "commonDir">,
  key: WorkspaceKey,
): string {
  return fileIn(stateDir, LOCAL_STATES, safeFileName(commonDir, key));
}

/** A fleet's job has a copy in the clone, so that it publishes under any state dir. */
function copyPath({ commonDir }: Repository, key: WorkspaceKey): string {
  return `${commonDir}/cleat/fleet/${safeFileName(key)}.json`;
}

function readLocalState(path: string): LocalWorkspaceState | undefined {
  return readRecord(path, LOCAL_STATE);
}

function setAsideCorrupt(repository: Repository, key: WorkspaceKey): void {
  for (const path of [localStatePath(repository, key), copyPath(repository, key)]) {
    orSetAside(path, () => readLocalState(path), ({ message }) => repository.note(message));
  }
}

/** The workspace's latest local state, whichever claim that is for. A corrupt one counts as absent. */
export function storedLocalState(
  repository: Repository,
  key: WorkspaceKey,
): LocalWorkspaceState | undefined {
  const [own, copy] = [localStatePath, copyPath].map((of) =>
    unlessCorrupt(() => readLocalState(of(repository, key)))
  );
  return copy && (!own || own.usedAt <= copy.usedAt) ? copy : own;
}

/** The claim's local state, or a blank one if there is none. */
export function localStateOf(
  repository: Repository,
  { id, key, identity, path }: Claim,
): LocalWorkspaceState {
  const stored = storedLocalState(repository, key);
  if (stored?.claim === id) return stored;
  return newRecord(LOCAL_STATE, { claim: id, changeId: identity.changeId, path });
}

export function amendLocalState(
  repository: Repository,
  claim: Claim,
  change: Partial<LocalWorkspaceState>,
): LocalWorkspaceState {
  setAsideCorrupt(repository, claim.key);
  const state = {
    ...localStateOf(repository, claim),
    ...change,
    path: claim.path,
    main: repository.main,
    usedAt: new Date().toISOString(),
  };
  const copy = copyPath(repository, claim.key);
  if (state.remote || state.unanswered.length || exists(copy)) {
    writeRecord(copy, LOCAL_STATE, state, { durable: true });
  }
  writeRecord(localStatePath(repository, claim.key), LOCAL_STATE, state, { durable: true });
  return state;
}

export function dropLocalState(repository: Repository, key: WorkspaceKey): void {
  setAsideCorrupt(repository, key);
  remove(copyPath(repository, key));
  remove(localStatePath(repository, key));
}

/** Brings a local state along from where the git dir was. */
export function carryLocalState(
  repository: Repository,
  key: WorkspaceKey,
  formerCommonDir: string,
): void {
  const from = localStatePath({ ...repository, commonDir: formerCommonDir }, key);
  const state = formerCommonDir !== repository.commonDir &&
    unlessCorrupt(() => readLocalState(from));
  if (!state) return;
  setAsideCorrupt(repository, key);
  const { main } = repository;
  writeRecord(localStatePath(repository, key), LOCAL_STATE, { ...state, main }, {
    durable: true,
  });
  if (!exists(formerCommonDir)) remove(from);
}

/** The local states of every clone that can be read. */
export function knownLocalStates(stateDir: string): LocalWorkspaceState[] {
  return filesIn(stateDir, LOCAL_STATES).flatMap((path) =>
    ifIntact(() => readLocalState(path)) ?? []
  );
}
