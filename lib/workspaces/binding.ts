import * as z from "zod/mini";
import { safeFileName } from "../base/file_name.ts";
import { readRecord, writeRecord } from "../state/record.ts";
import { lazy, type Schema } from "../base/schema.ts";
import type { Claim } from "./claim.ts";
import type { Slot } from "./layout.ts";
import type { Repository } from "./git/repository.ts";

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
  return z.object({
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

export function bindingPath({ stateDir, commonDir }: Repository, slot: Slot): string {
  return `${stateDir}/workspaces/${safeFileName(commonDir, slot)}.json`;
}

export function readBinding(path: string): Binding | undefined {
  return readRecord(path, schema);
}

/** The claim's binding, or a blank one if the state dir has none. */
export function bindingFor(repository: Repository, { id, slot, identity, path }: Claim): Binding {
  const stored = readBinding(bindingPath(repository, slot));
  if (stored?.claim === id) return stored;
  const usedAt = new Date(0).toISOString();
  return {
    claim: id,
    changeId: identity.changeId,
    path,
    isNew: false,
    usedAt,
    remote: null,
    remoteHead: null,
    unanswered: [],
  };
}

export function amendBinding(
  repository: Repository,
  claim: Claim,
  change: Partial<Binding>,
): Binding {
  const binding = { ...bindingFor(repository, claim), ...change, usedAt: new Date().toISOString() };
  writeRecord(bindingPath(repository, claim.slot), binding, { durable: true });
  return binding;
}
