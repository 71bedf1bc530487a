// Makes a checkpoint the fleet's latest, with no ignored file in it, and no edit that an index flag hides.
import { Failure, ifReadable } from "../../system/error.ts";
import { fileInfo } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import { amendLocalState, localStateOf } from "../clone/local_state.ts";
import type { Claim } from "../clone/claim.ts";
import type { Tree } from "../../git/admin.ts";
import { writeCommit } from "../../git/commit.ts";
import { encodeNames, withParents } from "../../git/file_names.ts";
import type { Git } from "../../git/git.ts";
import type { Repository } from "../clone/repository.ts";
import { refs } from "../clone/layout.ts";
import { saveCommit } from "../tree/saved_refs.ts";
import {
  type Contents,
  readContents,
  type Snapshot,
  withIndexCopy,
  writeSnapshot,
} from "../tree/snapshot.ts";
import { staleHead } from "./change.ts";
import { isRemote, readRemoteHead, swapRemoteHead } from "./remote.ts";

/** An earlier release noted a job's remote only in the state dir, which may be another one now. */
export async function checkRemoteIsKnown(repository: Repository, claim: Claim): Promise<void> {
  const { remote, isRetired } = localStateOf(repository, claim);
  if (remote && !await isRemote(repository, remote)) {
    throw new Failure(
      "unknown_remote",
      `The checkpoint is only in ${refs.checkpoint(claim.key)}: the remote ${remote} is gone`,
      {
        fix: "Run `ensure` with its new name as --remote, and then this again",
      },
    );
  }
  if (remote || isRetired) return;
  const traces = [refs.published(claim.key), `refs/cleat/fetched/*/${claim.key}`];
  if (!await repository.git.run(["for-each-ref", `--contains=${claim.id}`, ...traces])) return;
  throw new Failure(
    "unknown_remote",
    `The checkpoint is only in ${
      refs.checkpoint(claim.key)
    }: this state dir does not know the job's remote`,
    {
      fix:
        "Run `ensure` with --remote once, or for a job that is over `retire`, and then this again",
    },
  );
}

/** The untracked files of a snapshot that the remote's commit `earlier` did not have. */
async function newlyUntracked(git: Git, snapshot: Snapshot, earlier: string): Promise<string[]> {
  const added = (from: string) => git.changedFiles(from, snapshot.workTree, "--diff-filter=A");
  const [untracked, fresh] = await Promise.all([added(snapshot.indexTree), added(earlier)]);
  return [...new Set(untracked).intersection(new Set(fresh))];
}

/**
 * A file that the fleet has, and that only this clone's own settings hide, stays as it was published.
 * Left out, it would be deleted from every other worker's tree.
 */
async function withFleetsFiles(
  { git: main, note }: Repository,
  tree: Tree,
  shown: Contents,
  earlier: string | null,
): Promise<Contents> {
  const git = main.at(tree);
  const isThere = (file: string) =>
    file.isWellFormed() &&
    ifReadable(() => fileInfo(`${tree.path}/${file}`))?.isDirectory === false;
  const hidden = earlier && await git.commitOf(earlier)
    ? (await git.changedFiles(earlier, shown.workTree, "--diff-filter=D")).filter(isThere)
    : [];
  if (!hidden.length) return shown;
  const ignored = await git.list([
    "ls-files",
    "-z",
    "-oi",
    "--exclude-per-directory=.gitignore",
    "--directory",
  ]);
  const { stay = [], go = [] } = Object.groupBy(
    hidden,
    (file) =>
      withParents(file).some((path) => ignored.includes(path) || ignored.includes(`${path}/`))
        ? "go"
        : "stay",
  );
  if (go.length) note(`No longer published, since .gitignore names them: ${someOf(go, 20)}`);
  if (!stay.length) return shown;
  note(
    `Only this clone ignores these, so the remote keeps their last version until you delete them: ${
      someOf(stay, 20)
    }`,
  );
  const wanted = new Set(stay);
  const entries = (await git.list(["ls-tree", "-r", "-z", earlier!]))
    .filter((line) => wanted.has(line.slice(line.indexOf("\t") + 1)));
  return await withIndexCopy(tree, async (env) => {
    await git.run(["read-tree", "--no-sparse-checkout", shown.workTree], { env });
    await git.run(["update-index", "-z", "--index-info"], { env, input: encodeNames(entries) });
    return { ...shown, workTree: await git.run(["write-tree"], { env }) };
  });
}

/** Publishes the tree, if nobody else has since this machine last looked. `whole` is its checkpoint. */
export async function publish(
  repository: Repository,
  claim: Claim,
  remote: string,
  tree: Tree,
  whole: Snapshot,
): Promise<void> {
  const { git, note } = repository;
  const { remoteHead, unanswered } = localStateOf(repository, claim);
  const visible = await readContents(git, tree, { onlyShown: true });
  const shown = await withFleetsFiles(repository, tree, visible, remoteHead);
  const isWhole = shown.workTree === whole.workTree && !whole.flagged;
  const snapshot = isWhole ? whole : await writeSnapshot(git, shown);
  const isOurs = (head: string | null) =>
    head !== null && (head === remoteHead || unanswered.includes(head));
  const id = await writeCommit(
    git,
    snapshot.workTree,
    [claim.id, snapshot.id],
    `publish ${claim.branch}`,
  );
  const earlier = await readRemoteHead(repository, remote, claim.key);
  let head = earlier;
  if (isOurs(head)) amendLocalState(repository, claim, { unanswered: [...unanswered, id] });
  while (head !== id && isOurs(head)) {
    head = await swapRemoteHead(repository, remote, claim.key, head, id);
  }
  if (head !== id) {
    const cause = head
      ? "has a later checkpoint from another worker"
      : "was retired, or cannot be seen,";
    throw staleHead(claim, remote, cause, await saveCommit(repository, claim, whole.id));
  }
  await git.updateRefs(`update ${refs.published(claim.key)} ${id}`);
  amendLocalState(repository, claim, { remoteHead: id, unanswered: [] });

  const untracked = await newlyUntracked(git, snapshot, earlier!);
  if (untracked.length) note(`Published untracked files to ${remote}: ${someOf(untracked, 20)}`);
  const hidden = isWhole
    ? []
    : await git.changedFiles(shown.workTree, whole.workTree, "--diff-filter=d");
  if (hidden.length) note(`Did not publish what an index flag hides: ${someOf(hidden, 20)}`);
}
