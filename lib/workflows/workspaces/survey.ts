import { type Episode, publicEpisode } from "../../episodes/episode.ts";
import { asCleatError, CleatError, type OnProblem } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { isInside } from "../../base/path.ts";
import { treeAt } from "../../workspaces/git/admin.ts";
import type { Claim } from "../../workspaces/claim.ts";
import { namespaceOf } from "../../workspaces/identity.ts";
import { claimAt, countUnpushed, isDirty, lastUse, listWorktrees } from "../../workspaces/list.ts";
import { mergeStatus } from "../../workspaces/git/merged.ts";
import { NOTHING_REMOVED, type Removal, removeWorkspace } from "../../workspaces/save/remove.ts";
import type { Repository } from "../../workspaces/git/repository.ts";
import { checkSavable } from "../../workspaces/save/unsavable.ts";
import { checkVacant, liveEpisodes, placesOf } from "./occupants.ts";

/** One worktree of a repository, cleat's or not. */
export interface WorktreeStatus {
  /** Its folder. */
  path: string;
  /** Its workspace name, or `null` if cleat did not make it. */
  name: string | null;
  /** Its namespace, or `null` if cleat did not make it. */
  namespace: string | null;
  /** What is checked out, or `null` when detached. */
  branch: string | null;
  /** Its folder has been deleted. */
  missing: boolean;
  /** It has uncommitted changes or untracked files. */
  dirty: boolean;
  /** How many of its commits no remote has. Without a remote, how many the main checkout lacks. */
  unpushed: number;
  /** The live episodes inside it. */
  occupants: Episode[];
  /** When it was last used, in ISO 8601. */
  lastUsedAt: string;
}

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
}

export async function survey(
  repository: Repository,
  onProblem: OnProblem,
): Promise<WorktreeStatus[]> {
  const worktrees = await listWorktrees(repository);
  const live = liveEpisodes(repository.stateDir, onProblem);
  // One worktree may lie inside another, and then the inner one counts.
  const innermostFirst = worktrees.map(({ path }) => path).sort((a, b) => b.length - a.length);
  const homeOf = (place: string) => innermostFirst.find((path) => isInside(place, path));
  const or = <T>(fallback: T) => (error: unknown) => (onProblem(asCleatError(error)), fallback);
  const statuses: WorktreeStatus[] = [];
  for (const worktree of worktrees) {
    const { path, branch } = worktree;
    const claim = await claimAt(repository, path).catch(or(undefined));
    const occupants = live.filter((e) => placesOf(e).some((place) => homeOf(place) === path)).map(
      publicEpisode,
    );
    const [dirty, unpushed, used] = await Promise.all([
      isDirty(repository, path).catch(or(true)),
      countUnpushed(repository, worktree).catch(or(0)),
      lastUse(repository, path, claim).catch(or(0)),
    ]);
    statuses.push({
      path,
      name: claim?.identity.workspaceName ?? null,
      namespace: claim ? namespaceOf(claim.identity) : null,
      branch,
      missing: !exists(path),
      dirty,
      unpushed,
      occupants,
      lastUsedAt: new Date(Math.max(used, ...occupants.map((e) => Date.parse(e.lastSeenAt))))
        .toISOString(),
    });
  }
  return statuses;
}

async function checkPrunable(
  repository: Repository,
  claim: Claim,
  { merged, olderThanMs }: PruneOptions,
): Promise<void> {
  const { git, stateDir } = repository;
  const { path, base, branch } = claim;
  const keep = (reason: string) => new CleatError("kept", reason);
  checkVacant(stateDir, path);
  if (
    olderThanMs !== undefined && Date.now() - await lastUse(repository, path, claim) < olderThanMs
  ) throw keep("used recently");
  if (!merged) return;
  if (await isDirty(repository, path)) throw keep("has uncommitted work");
  const tips = [
    await git.commitOf(`refs/heads/${branch}`),
    exists(path) && await git.in(path).commitOf("HEAD"),
  ];
  for (const tip of new Set(tips)) {
    if (tip && !await mergeStatus(git, tip, base)) throw keep("not merged");
  }
}

export async function prune(repository: Repository, options: PruneOptions): Promise<Pruned[]> {
  const results: Pruned[] = [];
  const guard = (claim: Claim) => checkPrunable(repository, claim, options);
  const attempt = async (path: string): Promise<Removal> => {
    const claim = await claimAt(repository, path);
    if (!claim) throw new CleatError("not_ours", "not made by cleat");
    if (!options.dryRun) return await removeWorkspace(repository, claim.slot, guard);
    await guard(claim);
    if (exists(path)) await checkSavable(repository.git, treeAt(repository.commonDir, path)!);
    return { ...NOTHING_REMOVED, removed: true };
  };
  for (
    const { path } of (await listWorktrees(repository)).filter(({ path }) =>
      path !== repository.main
    )
  ) {
    results.push(
      await attempt(path).then(
        (removal) => ({ ...removal, path, reason: removal.removed ? null : "already gone" }),
        (error) => ({ ...NOTHING_REMOVED, path, reason: asCleatError(error).message }),
      ),
    );
  }
  return results;
}
