// Removal in bulk, of only what is finished.
import { type Conversations, placesOf, readConversations } from "../conversations/conversations.ts";
import { shortId } from "../conversations/episodes/episode_id.ts";
import { treeAt } from "../git/admin.ts";
import { isMerged } from "../git/merged.ts";
import { skipProblem } from "../state/record.ts";
import { changedSince } from "../system/disk.ts";
import { asFailure } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { isInside } from "../system/path.ts";
import { lazy } from "../system/schema.ts";
import { type Claim, readClaim } from "./clone/claim.ts";
import { refs } from "./clone/layout.ts";
import { branchNow, ownCommits, readReflogs } from "./clone/reflog.ts";
import type { Repository } from "./clone/repository.ts";
import { namedTargets } from "./clone/target.ts";
import { claimAt, lastUse, listWorktrees } from "./clone/worktrees.ts";
import { checkVacantAmong } from "./occupants.ts";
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

/** Why a workspace does not count as merged. */
async function unmerged(repository: Repository, claim: Claim): Promise<string | undefined> {
  const { path, base } = claim;
  const tree = treeAt(repository.commonDir, path);
  const git = tree && exists(path) ? repository.git.at(tree) : repository.git;
  if ((await uncommittedIn(repository, { path })).length) return "has uncommitted work";
  const { name, tip } = await branchNow(repository.git, claim);
  const own = [`refs/heads/${name}`];
  const head = git === repository.git ? undefined : await git.commitOf("HEAD");
  const tips = [...new Set([tip, head])].filter((id) => id !== undefined);
  if (tips.every((id) => id === base)) return "has no commits";
  for (const id of tips) {
    if (id !== base && !await isMerged(repository.git, id, own, namedTargets(repository, claim))) {
      return "not merged";
    }
  }
  const log = await readReflogs(git, ...own, ...head ? ["HEAD"] : []);
  return !claim.givenBranch && log.length && !ownCommits(log, claim).size
    ? "has no commits"
    : undefined;
}

/** Why a workspace is left alone, if it is. */
async function reasonToKeep(
  repository: Repository,
  claim: Claim,
  { merged, olderThanMs }: PruneOptions,
  conversations: Conversations,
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
    if (lastUse(repository, path, await uncommittedIn(repository, { path }), claim) > since) {
      return "used recently";
    }
    const file = exists(path) ? changedSince(path, since) : undefined;
    if (file) return `used recently (${file})`;
  }
  return merged ? await unmerged(repository, claim) : undefined;
}

async function pruneOne(
  repository: Repository,
  path: string,
  options: PruneOptions,
  look: () => Conversations,
): Promise<Pruned> {
  const kept = (reason: string): Pruned => ({
    ...NOTHING_REMOVED,
    path,
    reason,
    wasLeftover: false,
  });
  try {
    const claim = await claimAt(repository, path);
    if (!claim) return kept("not made by cleat");
    let reason: string | undefined;
    const vacancy = (path: string) => checkVacantAmong(look(), path);
    const mayGo = async (claim: Claim) => {
      reason = await reasonToKeep(repository, claim, options, look());
      return reason === undefined;
    };
    if (!options.dryRun) {
      const removal = await removeWorkspace(repository, claim.key, {
        checkVacant: vacancy,
        mayGo,
      });
      return removal.removed
        ? { ...removal, reason: null, wasLeftover: false }
        : kept(reason ?? "already gone");
    }
    const processes = vacancy(path);
    if (!await mayGo(claim)) return kept(reason!);
    if (exists(path)) await checkSavable(repository.git, treeAt(repository.commonDir, path)!);
    return { ...NOTHING_REMOVED, removed: true, path, processes, reason: null, wasLeftover: false };
  } catch (error) {
    return kept(asFailure(error).message);
  }
}

/** A workspace that was removed before its work was merged has left its branch and its claim. */
async function clearLeftovers(
  repository: Repository,
  options: PruneOptions,
  look: () => Conversations,
): Promise<Pruned[]> {
  const prefix = refs.claim("");
  const claims = await repository.git.lines(["for-each-ref", "--format=%(refname)", prefix]);
  const cleared: Pruned[] = [];
  for (const key of claims.map((ref) => ref.slice(prefix.length))) {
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
  // One reading serves a whole dry run. A real run reads again for each workspace, under its lock.
  const look = options.dryRun ? lazy(read) : read;
  const others = (await listWorktrees(repository)).filter(({ path }) => path !== repository.main);
  return [
    ...await Array.fromAsync(others, ({ path }) => pruneOne(repository, path, options, look)),
    ...options.merged ? await clearLeftovers(repository, options, look) : [],
  ];
}
