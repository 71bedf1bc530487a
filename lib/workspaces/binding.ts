import * as z from "zod/mini";
import { safeFileName } from "../base/file_name.ts";
import { lazy, type Schema } from "../base/schema.ts";
import { fileIn, type Folder } from "../state/folder.ts";
import { readRecord, type RecordKind, writeRecord } from "../state/record.ts";
import type { Claim } from "./claim.ts";
import type { Repository } from "./git/repository.ts";
import type { Slot } from "./layout.ts";

/** What this machine knows about a workspace beyond its claim. It changes under the workspace's lock. */
export interface Binding {
  /** The claim's commit. Any other claim in the slot makes this record a leftover. */
  claim: string;
  changeId: string;
  path: string;
  /** This machine made the workspace, and no caller has been told so yet. */
  isNew: boolean;
  usedAt: string;
  remote: string | null;
  /** The remote's commit that the worktree builds on. */
  remoteHead: string | null;
  /** Commits that were pushed with no answer, and so may be on the remote. */
  unanswered: string[];
}

const schema: Schema<Binding> = lazy(() => {
  const text = z.string();
  return z.looseObject({
    claim: text,
    changeId: text,
    path: text,
    isNew: z.boolean(),
    usedAt: text,
    remote: z.nullable(text),
    remoteHead: z.nullable(text),
    unanswered: z.array(text),
  });
});

const UNUSED = {
  isNew: false,
  usedAt: "1970-01-01T00:00:00.000Z",
  remote: null,
  remoteHead: null,
  unanswered: [],
} satisfies Partial<Binding>;

const BINDING: RecordKind<Binding> = { format: 1, defaults: UNUSED, schema };

export const BINDINGS: Folder = { name: "workspaces", suffix: ".json", read: readBinding };

export function bindingPath({ stateDir, commonDir }: Repository, slot: Slot): string {
  return fileIn(stateDir, BINDINGS, safeFileName(commonDir, slot));
}

export function readBinding(path: string): Binding | undefined {
  return readRecord(path, BINDING);
}

/** The claim's binding, or a blank one if the state dir has none. */
export function bindingFor(repository: Repository, { id, slot, identity, path }: Claim): Binding {
  const stored = readBinding(bindingPath(repository, slot));
  if (stored?.claim === id) return stored;
  return { claim: id, changeId: identity.changeId, path, ...UNUSED };
}

export function amendBinding(
  repository: Repository,
  claim: Claim,
  change: Partial<Binding>,
): Binding {
  const binding = { ...bindingFor(repository, claim), ...change, usedAt: new Date().toISOString() };
  writeRecord(bindingPath(repository, claim.slot), BINDING, binding, { durable: true });
  return binding;
}
