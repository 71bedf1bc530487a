import * as v from "valibot";
import { tolerate } from "../base/error.ts";
import { safeFileName } from "../base/file_name.ts";
import { exists, remove } from "../base/files.ts";
import { lazy, type Schema } from "../base/schema.ts";
import { fileIn, filesIn, type Folder } from "../state/folder.ts";
import {
  orSetAside,
  readRecord,
  type RecordKind,
  unlessCorrupt,
  writeRecord,
} from "../state/record.ts";
import type { Claim } from "./claim.ts";
import type { Repository } from "./git/repository.ts";
import type { Slot } from "./layout.ts";

/** What this machine knows about a workspace beyond its claim. It changes under the workspace's lock. */
export interface Binding {
  /** The claim's commit. Any other claim in the slot makes this record a leftover. */
  claim: string;
  changeId: string;
  path: string;
  /** Its clone's main checkout. Earlier releases did not note it. */
  main: string | null;
  /** This machine made the workspace, and no caller has been told so yet. */
  isNew: boolean;
  usedAt: string;
  remote: string | null;
  /** It had a remote, and was retired from here. */
  isRetired: boolean;
  /** The branch that it was last merged into. */
  mergedInto: string | null;
  /** Its latest merges: the job's commit, and the one for the target. Only git knows which landed. */
  landings: { job: string; landing: string }[];
  /** The remote's commit that the worktree builds on. */
  remoteHead: string | null;
  /** Commits that were pushed with no answer, and so may be on the remote. */
  unanswered: string[];
}

const schema: Schema<Binding> = lazy(() => {
  const text = v.string();
  return v.looseObject({
    claim: text,
    changeId: text,
    path: text,
    main: v.nullable(text),
    isNew: v.boolean(),
    usedAt: text,
    remote: v.nullable(text),
    isRetired: v.boolean(),
    mergedInto: v.nullable(text),
    landings: v.array(v.looseObject({ job: text, landing: text })),
    remoteHead: v.nullable(text),
    unanswered: v.array(text),
  });
});

const UNUSED = {
  main: null,
  isNew: false,
  usedAt: "1970-01-01T00:00:00.000Z",
  remote: null,
  isRetired: false,
  mergedInto: null,
  landings: [],
  remoteHead: null,
  unanswered: [],
} satisfies Partial<Binding>;

const BINDING: RecordKind<Binding> = { format: 1, defaults: UNUSED, schema };

export const BINDINGS: Folder = { name: "workspaces", suffix: ".json", read: readBinding };

function bindingPath(
  { stateDir, commonDir }: Pick<Repository, "stateDir" | "commonDir">,
  slot: Slot,
): string {
  return fileIn(stateDir, BINDINGS, safeFileName(commonDir, slot));
}

/** A fleet's job has a copy in the clone, so that it publishes under any state dir. */
function copyPath({ commonDir }: Repository, slot: Slot): string {
  return `${commonDir}/cleat/fleet/${safeFileName(slot)}.json`;
}

function readBinding(path: string): Binding | undefined {
  return readRecord(path, BINDING);
}

function setAsideCorrupt(repository: Repository, slot: Slot): void {
  for (const path of [bindingPath(repository, slot), copyPath(repository, slot)]) {
    orSetAside(path, () => readBinding(path), ({ message }) => repository.note(message));
  }
}

/** The slot's latest binding, whichever claim that is for. A corrupt one counts as absent. */
export function storedBinding(repository: Repository, slot: Slot): Binding | undefined {
  const [own, copy] = [bindingPath, copyPath].map((of) =>
    unlessCorrupt(() => readBinding(of(repository, slot)))
  );
  // An earlier release that finds no binding of its own writes one that knows no remote.
  const isBlank = own?.claim === copy?.claim && !own?.remote && !!copy?.remote;
  return copy && (!own || isBlank || own.usedAt <= copy.usedAt) ? copy : own;
}

/** The claim's binding, or a blank one if there is none. */
export function bindingFor(repository: Repository, { id, slot, identity, path }: Claim): Binding {
  const stored = storedBinding(repository, slot);
  if (stored?.claim === id) return stored;
  return { claim: id, changeId: identity.changeId, path, ...UNUSED };
}

export function amendBinding(
  repository: Repository,
  claim: Claim,
  change: Partial<Binding>,
): Binding {
  setAsideCorrupt(repository, claim.slot);
  const binding = {
    ...bindingFor(repository, claim),
    ...change,
    path: claim.path,
    main: repository.main,
    usedAt: new Date().toISOString(),
  };
  const copy = copyPath(repository, claim.slot);
  if (binding.remote || binding.unanswered.length || exists(copy)) {
    writeRecord(copy, BINDING, binding, { durable: true });
  }
  writeRecord(bindingPath(repository, claim.slot), BINDING, binding, { durable: true });
  return binding;
}

export function dropBinding(repository: Repository, slot: Slot): void {
  setAsideCorrupt(repository, slot);
  remove(copyPath(repository, slot));
  remove(bindingPath(repository, slot));
}

/** Brings a binding along from where the git dir was. */
export function carryBinding(repository: Repository, slot: Slot, formerCommonDir: string): void {
  const from = bindingPath({ ...repository, commonDir: formerCommonDir }, slot);
  const binding = formerCommonDir !== repository.commonDir &&
    unlessCorrupt(() => readBinding(from));
  if (!binding) return;
  setAsideCorrupt(repository, slot);
  const { main } = repository;
  writeRecord(bindingPath(repository, slot), BINDING, { ...binding, main }, { durable: true });
  if (!exists(formerCommonDir)) remove(from);
}

/** The bindings of every clone that can be read. */
export function knownBindings(stateDir: string): Binding[] {
  return filesIn(stateDir, BINDINGS).flatMap((path) =>
    tolerate(() => {}, () => readBinding(path)) ?? []
  );
}
