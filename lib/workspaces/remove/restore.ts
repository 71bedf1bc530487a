// `ensure --restore` from a ref: for a checkpoint, and for a removal whose trash entry has expired.
import { Failure } from "../../system/error.ts";
import { exists, remove, writeAtomic } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import type { Claim } from "../clone/claim.ts";
import type { Tree } from "../../git/admin.ts";
import type { Repository } from "../clone/repository.ts";
import { refs, restoreCommand } from "../clone/layout.ts";
import { requireSetup } from "../tree/setup.ts";
import { isWhole, type RemovalRecord, whyNotWhole, writeEntry } from "./record.ts";
import { SETTINGS } from "../tree/admin_files.ts";
import { exactFolder, keptAdminFolder } from "../tree/kept.ts";
import { restoreAdminFiles, restoreExact, restoreKept } from "./restore_kept.ts";
import { restoreLfs } from "../tree/kept_lfs.ts";
import { setAside } from "../tree/saved_refs.ts";
import {
  type Contents,
  hideAgain,
  isClean,
  isSameContents,
  knownSnapshot,
  noteSnapshot,
  readContents,
  readSnapshot,
  replaceContents,
  type Snapshot,
} from "../tree/snapshot.ts";

/** What a restore knows of a tree and of the snapshot that it is to get. */
export interface RestoreFacts {
  /** This call made the folder, so nobody works in it. */
  isFresh: boolean;
  /** It has nothing uncommitted. */
  isBlank: boolean;
  isAtSameCommit: boolean;
  holdsSnapshot: boolean;
  /** The snapshot was made from this tree, or restored into it before. */
  knowsSnapshot: boolean;
}

export function decideRestore(
  facts: RestoreFacts,
): "leave" | "files_only" | "replace" | "conflict" {
  const { isFresh, isBlank, isAtSameCommit, holdsSnapshot, knowsSnapshot } = facts;
  const hasMovedOn = !isFresh && !(isBlank && isAtSameCommit);
  if (hasMovedOn && knowsSnapshot) return "leave";
  if (holdsSnapshot) return "files_only";
  return isBlank || isFresh ? "replace" : "conflict";
}

async function replaceWith(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  now: Contents,
  snapshot: Snapshot,
  isFresh: boolean,
): Promise<void> {
  const { git, note } = repository;
  await setAside(repository, claim, now);
  // The content may be gone from LFS's store, and the exact copies are laid over the pointers.
  const hasExact = snapshot.kept && exists(exactFolder(repository, snapshot.kept));
  await replaceContents(
    hasExact ? git.with("lfs.skipdownloaderrors=true") : git,
    tree,
    now,
    snapshot,
    isFresh,
  );
  await hideAgain(git.at(tree), snapshot);
  const branch = snapshot.branch?.replace("refs/heads/", "");
  const isBack = !branch || (await git.commitOf(snapshot.branch!) === snapshot.head &&
    (await git.in(tree.path).withoutHooks().attempt(["switch", "-q", "--end-of-options", branch]))
        .code === 0);
  if (!isBack) note(describeDetached(branch!));
}

export function describeDetached(branch: string): string {
  return `${branch} has moved or is in use, so the work is back on a detached HEAD. ` +
    `To combine the two: git stash -u && git switch ${branch} && git stash pop`;
}

function sayMissing(repository: Repository, entry: RemovalRecord): void {
  if (isWhole(repository, entry)) return;
  const { stage, missing, deleted, submodules, wasSparse } = entry;
  const hasExpired = stage !== "whole";
  const ignored = hasExpired
    ? [missing, someOf(deleted)].filter(Boolean).join(", ")
    : "files that were not kept";
  const parts = [
    ignored && `the ignored ${ignored}`,
    submodules.length && `the submodule checkouts ${someOf(submodules.map(({ path }) => path))}`,
    wasSparse && "the sparse checkout's patterns",
    "empty folders, file times and the index flags of unchanged files",
  ];
  const cause = hasExpired
    ? "Its trash entry has expired"
    : `Its tree cannot be moved back (${whyNotWhole(repository, entry)})`;
  repository.note(
    `${cause}, so this is what was saved. Missing: ${parts.filter(Boolean).join("; ")}`,
  );
}

export function noteRestored({ admin }: Tree): void {
  writeAtomic(`${admin}/cleat-restored`, "");
}

/** After a checkpoint, a restore means that. */
export function forgetRestore({ admin }: Tree): void {
  remove(`${admin}/cleat-restored`);
}

/** Such a tree is the latest work itself, so a second restore leaves it alone. */
export function wasRestored(tree: Tree | undefined): boolean {
  return !!tree && exists(tree.path) && exists(`${tree.admin}/cleat-restored`);
}

/** Brings back what is left of `removal`, or else the latest checkpoint. */
export async function restore(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  isFresh: boolean,
  removal?: RemovalRecord,
): Promise<void> {
  const { git, note } = repository;
  const revision = removal ? removal.snapshot : refs.checkpoint(claim.key);
  const saved = revision ? await readSnapshot(git, revision) : undefined;
  const kept = saved?.kept ?? removal?.id;
  if (!saved && !removal?.hasWork) {
    const { workspaceName: name } = claim.identity;
    note(
      removal
        ? `${name} had no uncommitted work to restore`
        : `The trash has nothing to restore under the name ${name}. \`cleat workspace trash\` lists what it has`,
    );
    if (removal && isFresh) sayMissing(repository, removal);
    return;
  }
  const now = await readContents(git, tree);
  // One that has only ignored files must not take the tree back to an old commit.
  const snapshot = saved && !(saved.branch && await isClean(git, saved)) ? saved : undefined;
  const step = decideRestore({
    isFresh,
    isBlank: await isClean(git, now),
    isAtSameCommit: !snapshot || now.head === snapshot.head,
    holdsSnapshot: !snapshot || (isSameContents(now, snapshot) && now.branch === snapshot.branch),
    knowsSnapshot: !!saved && knownSnapshot(tree) === saved.id,
  });
  if (saved) await restoreLfs(repository, saved.id);
  if (step === "leave") return;
  if (step === "conflict") {
    throw new Failure("restore_conflict", `${tree.path} has changes of its own`, {
      fix: `Commit them, then run \`git stash apply ${saved!.id}\` there`,
    });
  }
  if (step === "replace") await replaceWith(repository, claim, tree, now, snapshot!, isFresh);
  let isAllBack = true;
  if (kept) {
    const hasIgnored = await restoreKept(repository, tree, kept);
    const left = restoreAdminFiles(repository, tree, kept);
    if (left.length) {
      note(
        `Did not put ${someOf(left)} back into ${tree.admin}. See ${
          keptAdminFolder(repository, kept)
        }`,
      );
    }
    const hasExact = restoreExact(
      repository,
      tree,
      kept,
      isFresh && (!!snapshot || now.head === removal?.head),
    );
    isAllBack = hasIgnored && hasExact && left.every((file) => SETTINGS.includes(file));
  }
  if (saved) noteSnapshot(tree, saved);
  if (!removal) return;
  noteRestored(tree);
  // An entry that still has its tree has more than came back.
  if (removal.stage === "expired" && isAllBack) {
    writeEntry(repository, removal, { wasRestored: true });
  }
  sayMissing(repository, removal);
  if (isFresh) requireSetup(tree, removal.setup);
}

/** Tells the caller of a plain `ensure` about work that the tree lacks. */
export async function mentionSavedWork(
  repository: Repository,
  claim: Claim,
  tree: Tree,
  isFresh: boolean,
  removal?: RemovalRecord,
): Promise<void> {
  const { git, note } = repository;
  const snapshot = await readSnapshot(git, refs.checkpoint(claim.key));
  const isPending = snapshot && (isFresh || snapshot.id !== knownSnapshot(tree));
  if (!isPending && !(isFresh && removal?.hasWork)) return;
  // Once the tree has commits of its own, its user has gone another way.
  if (!isFresh && await git.at(tree).commitOf("HEAD") !== snapshot!.head) return;
  note(
    `This workspace has saved work that is not in the tree. To get it back: ${
      restoreCommand(claim.path)
    }`,
  );
}
