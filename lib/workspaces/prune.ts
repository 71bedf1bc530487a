// Removal in bulk, of only what is finished.
import { type Conversations, placesOf, readConversations } from "../conversations/conversations.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { treeAt } from "../git/admin.ts";
import { inTurns } from "../git/batch.ts";
import { branchRef, compare } from "../git/merged.ts";
import { skipProblem } from "../state/record.ts";
import { changedSince } from "../system/disk.ts";
import { asFailure, tolerate, unlessBug } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { isInside } from "../system/path.ts";
import { isSamePath } from "../system/platform.ts";
import { type Claim, readClaim } from "./clone/claim.ts";
import { readClaims } from "./clone/all_claims.ts";
import type { WorkspaceKey } from "./clone/layout.ts";
import { branchNow, ownCommits, readReflogs } from "./clone/reflog.ts";
import type { Repository } from "./clone/repository.ts";
import { namedTargets, readBranches } from "./clone/target.ts";
import { lastUse, listWorktrees } from "./clone/worktrees.ts";
import { checkVacantAmong } from "./occupants.ts";
import { branchReflogs, hasCommit } from "./progress.ts";
import { ifWorkspaceIsFree } from "./remove/finish.ts";
import { judgeBranch, release } from "./remove/release.ts";
import { NOTHING_REMOVED, type Removal, removeWorkspace } from "./remove/remove.ts";
import { checkSavable } from "./remove/unsavable.ts";
import { uncommittedIn } from "./tree/snapshot.ts";

/** Which workspaces to prune. With neither filter, all that can be removed. */
export interface PruneOptions {
  /** Only clean ones whose commits are merged, by a squash or a rebase too. */
  merged?: boolean;
  /** Only those unused for this many milliseconds. */
  olderThanMs?: number;
  /** Decide, and remove nothing. */
  dryRun?: boolean;
}

/** What pruning did with one worktree. In a dry run, `removed` tells what it would do. */
export interface Pruned extends Removal {
  /** Why it was kept. */
  reason: string | null;
  /** Its tree had gone before, and this cleared the branch and the refs that were left. */
  wasLeftover: boolean;
}

/** All workspaces are looked at together, so their git calls take turns. */
const inTurn = inTurns();

/** Tells why a workspace does not count as merged. */
type MergeTest = (claim: Claim) => Promise<string | undefined>;

/** Reads the history once for all of `claims`. */
async function mergeTestFor(repository: Repository, claims: Claim[]): Promise<MergeTest> {
  const { git, commonDir } = repository;
  const [worktrees, { local }] = await Promise.all([listWorktrees(repository), readBranches(git)]);
  const heads = new Map(worktrees.filter(hasCommit).map(({ path, head }) => [path, head]));
  const headAt = (path: string) =>
    heads.get(path) ?? [...heads].find(([each]) => isSamePath(each, path))?.[1];
  const jobs = new Map(
    await Promise.all(claims.map(async (claim) => {
      const known = local.get(claim.branch);
      const { name, tip } = known
        ? { name: known.name, tip: known.commit }
        : await inTurn(() => branchNow(git, claim));
      const head = exists(claim.path) ? headAt(claim.path) : undefined;
      const tips = [...new Set([tip, head])].filter((id) => id !== undefined)
        .filter((id) => id !== claim.base);
      const targets = tolerate(skipProblem, () => namedTargets(repository, claim)) ?? [];
      return [claim.key, { ref: branchRef(name), head, tips, targets }] as const;
    })),
  );
  const all = [...jobs.values()];
  const { isMerged } = await compare(
    git,
    all.flatMap(({ tips }) => tips),
    all.flatMap(({ targets }) => targets.map(branchRef)),
  );
  const reflogOf = branchReflogs(git);

  return async (claim) => {
    const { path } = claim;
    const { ref, head, tips } = jobs.get(claim.key)!;
    if ((await inTurn(() => uncommittedIn(repository, { path }))).length) {
      return "has uncommitted work";
    }
    if (!tips.length) return "has no commits";
    for (const id of tips) {
      if (!await isMerged(id, [ref], namedTargets(repository, claim))) return "not merged";
    }
    const log = await reflogOf(ref);
    if (claim.givenBranch || ownCommits(log, claim).size) return undefined;
    // Its commits may have been made on a detached HEAD.
    const tree = head && treeAt(commonDir, path);
    const headLog = tree ? await inTurn(() => readReflogs(git.at(tree), "HEAD")) : [];
    return log.length + headLog.length && !ownCommits(headLog, claim).size
      ? "has no commits"
      : undefined;
  };
}

/** Why a workspace is left alone, if it is. Without `unmerged` the history is read anew. */
async function reasonToKeep(
  repository: Repository,
  claim: Claim,
  { merged, olderThanMs }: PruneOptions,
  conversations: Conversations,
  unmerged?: MergeTest,
): Promise<string | undefined> {
  const { path } = claim;
  const [waiting] = conversations.resumable.filter((e) =>
    placesOf(e).some((place) => isInside(place, path))
  );
  if (waiting) {
    return `\`cleat resume\` offers its ${waiting.agent} conversation (id ${shortId(waiting.id)})`;
  }
  if (olderThanMs !== undefined) {
    const since = Date.now() - olderThanMs;
    if (
      lastUse(repository, path, await inTurn(() => uncommittedIn(repository, { path })), claim) >
        since
    ) {
      return "used recently";
    }
    const file = exists(path) ? changedSince(path, since) : undefined;
    if (file) return `used recently (${file})`;
  }
  if (!merged) return undefined;
  return await (unmerged ?? await mergeTestFor(repository, [claim]))(claim);
}

function kept(path: string, reason: string): Pruned {
  return { ...NOTHING_REMOVED, path, reason, wasLeftover: false };
}

/** Decides again under the workspace's lock, by a new reading. */
async function removeIfFinished(
  repository: Repository,
  { key, path }: Claim,
  options: PruneOptions,
  look: () => Conversations,
): Promise<Pruned> {
  let reason: string | undefined;
  const removal = await removeWorkspace(repository, key, {
    checkVacant: (path) => checkVacantAmong(look(), path),
    async mayGo(claim) {
      reason = await reasonToKeep(repository, claim, options, look());
      return reason === undefined;
    },
  });
  return removal.removed
    ? { ...removal, reason: null, wasLeftover: false }
    : kept(path, reason ?? "already gone");
}

/** A workspace that was removed before its work was merged has left its branch and its claim. */
async function clearLeftovers(
  repository: Repository,
  options: PruneOptions,
  look: () => Conversations,
  keys: WorkspaceKey[],
): Promise<Pruned[]> {
  const cleared: Pruned[] = [];
  for (const key of keys) {
    const clear = async (locked: Repository) => {
      const claim = await readClaim(locked, key);
      if (!claim || treeAt(locked.commonDir, claim.path) || exists(claim.path)) return;
      const { path } = claim;
      if (await reasonToKeep(locked, claim, { ...options, merged: false }, look())) return;
      if (!(await judgeBranch(locked, claim)).isFinished) return;
      const { history = null, keptBranch = null } = options.dryRun
        ? {}
        : await release(locked, claim);
      const removal = {
        ...NOTHING_REMOVED,
        removed: true,
        path,
        keptBranch,
        savedHistory: history,
      };
      cleared.push({ ...removal, reason: null, wasLeftover: true });
    };
    // Even taking the lock would be a write.
    if (!options.dryRun) await ifWorkspaceIsFree(repository, key, clear);
    else await clear(repository).catch((error) => repository.note(asFailure(error).message));
  }
  return cleared;
}

export async function prune(repository: Repository, options: PruneOptions): Promise<Pruned[]> {
  const read = () => readConversations(repository.stateDir, skipProblem);
  const conversations = read();
  const look = options.dryRun ? () => conversations : read;
  const [worktrees, claims] = await Promise.all([
    listWorktrees(repository),
    readClaims(repository),
  ]);
  const paths = worktrees.map(({ path }) => path).filter((path) => path !== repository.main);
  // A claim that cannot be read is its worktree's reason, below.
  const ours = paths.flatMap((path) => tolerate(skipProblem, () => claims.at(path)) ?? []);
  // If one of them spoils the shared reading, each gets its own, and only that one stays.
  const unmerged = options.merged
    ? await mergeTestFor(repository, ours).catch(unlessBug)
    : undefined;

  // One reading picks out those that may go, and serves a whole dry run.
  const pick = async (path: string): Promise<Pruned | Claim> => {
    const claim = claims.at(path);
    if (!claim) return kept(path, "not made by cleat");
    const processes = checkVacantAmong(conversations, path);
    const reason = await reasonToKeep(repository, claim, options, conversations, unmerged);
    if (reason) return kept(path, reason);
    if (!options.dryRun) return claim;
    const { git, commonDir } = repository;
    if (exists(path)) await inTurn(() => checkSavable(git, treeAt(commonDir, path)!));
    return { ...NOTHING_REMOVED, removed: true, path, processes, reason: null, wasLeftover: false };
  };
  const keptFor = (path: string) => (error: unknown) => kept(path, asFailure(error).message);
  const picked = await Promise.all(paths.map((path) => pick(path).catch(keptFor(path))));
  const results = await Array.fromAsync(
    picked,
    (each) =>
      "removed" in each
        ? each
        : removeIfFinished(repository, each, options, look).catch(keptFor(each.path)),
  );
  if (!options.merged) return results;
  const withTree = new Set(ours.map(({ key }) => key));
  const others = claims.keys.filter((key) => !withTree.has(key));
  return [...results, ...await clearLeftovers(repository, options, look, others)];
}
