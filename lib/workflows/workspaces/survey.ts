import { asFailure, type OnProblem } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { isInside } from "../../base/path.ts";
import { type Episode, publicEpisode } from "../../episodes/episode.ts";
import { treeAt } from "../../workspaces/git/admin.ts";
import type { Repository } from "../../workspaces/git/repository.ts";
import { namespaceOf } from "../../workspaces/identity.ts";
import { claimAt, countUnpushed, isDirty, lastUse, listWorktrees } from "../../workspaces/list.ts";
import { isSetupDue } from "../../workspaces/setup.ts";
import { liveEpisodes, placesOf } from "./occupants.ts";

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
  /** Its set-up has failed, or has not finished. */
  needsSetup: boolean;
  /** How many of its commits no remote has. Without a remote, how many the main checkout lacks. */
  unpushed: number;
  /** The live episodes inside it. */
  occupants: Episode[];
  /** When it was last used, in ISO 8601. */
  lastUsedAt: string;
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
  const or = <T>(fallback: T) => (error: unknown) => {
    onProblem(asFailure(error));
    return fallback;
  };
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
    const tree = claim && treeAt(repository.commonDir, path);
    statuses.push({
      path,
      name: claim?.identity.workspaceName ?? null,
      namespace: claim ? namespaceOf(claim.identity) : null,
      branch,
      missing: !exists(path),
      dirty,
      needsSetup: !!tree && isSetupDue(tree),
      unpushed,
      occupants,
      lastUsedAt: new Date(Math.max(used, ...occupants.map((e) => Date.parse(e.lastSeenAt))))
        .toISOString(),
    });
  }
  return statuses;
}
