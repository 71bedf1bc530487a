import { asFailure, type OnProblem } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { isInside } from "../../base/path.ts";
import { type Episode, publicEpisode } from "../../episodes/episode.ts";
import type { Claim } from "../../workspaces/claim.ts";
import { treeAt } from "../../workspaces/git/admin.ts";
import { mergeStatus } from "../../workspaces/git/merged.ts";
import type { Repository } from "../../workspaces/git/repository.ts";
import { namespaceOf } from "../../workspaces/identity.ts";
import { claimAt, countUnpushed, isDirty, lastUse, listWorktrees } from "../../workspaces/list.ts";
import { NOTHING_REMOVED, type Removal, removeWorkspace } from "../../workspaces/save/remove.ts";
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
  const or = <T>(fallback: T) => (error: unknown) => (onProblem(asFailure(error)), fallback);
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

/** Why the filters leave a workspace alone, if they do. */
async function reasonToKeep(
  repository: Repository,
  claim: Claim,
  { merged, olderThanMs }: PruneOptions,
): Promise<string | undefined> {
  const { git, stateDir } = repository;
  const { path, base, branch } = claim;
  checkVacant(stateDir, path);
  if (
    olderThanMs !== undefined && Date.now() - await lastUse(repository, path, claim) < olderThanMs
  ) return "used recently";
  if (!merged) return undefined;
  if (await isDirty(repository, path)) return "has uncommitted work";
  const tips = [
    await git.commitOf(`refs/heads/${branch}`),
    exists(path) && await git.in(path).commitOf("HEAD"),
  ];
  for (const tip of new Set(tips)) {
    if (tip && !await mergeStatus(git, tip, base)) return "not merged";
  }
}

async function pruneOne(
  repository: Repository,
  path: string,
  options: PruneOptions,
): Promise<Pruned> {
  const kept = (reason: string): Pruned => ({ ...NOTHING_REMOVED, path, reason });
  try {
    const claim = await claimAt(repository, path);
    if (!claim) return kept("not made by cleat");
    let reason: string | undefined;
    const mayGo = async (claim: Claim) => {
      reason = await reasonToKeep(repository, claim, options);
      return reason === undefined;
    };
    if (!options.dryRun) {
      const removal = await removeWorkspace(repository, claim.slot, mayGo);
      return removal.removed ? { ...removal, reason: null } : kept(reason ?? "already gone");
    }
    if (!await mayGo(claim)) return kept(reason!);
    if (exists(path)) await checkSavable(repository.git, treeAt(repository.commonDir, path)!);
    return { ...NOTHING_REMOVED, removed: true, path, reason: null };
  } catch (error) {
    return kept(asFailure(error).message);
  }
}

export async function prune(repository: Repository, options: PruneOptions): Promise<Pruned[]> {
  const others = (await listWorktrees(repository)).filter(({ path }) => path !== repository.main);
  return await Array.fromAsync(others, ({ path }) => pruneOne(repository, path, options));
}
