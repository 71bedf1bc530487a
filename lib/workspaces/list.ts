import { placesOf, readConversations } from "../conversations/conversations.ts";
import { type Episode, isLive, publicEpisode } from "../conversations/episodes/episode.ts";
import { withLocation } from "../conversations/location.ts";
import { pathOf, type Tree, treeAt } from "../git/admin.ts";
import { targetsFor } from "../git/merged.ts";
import { asFailure, type OnProblem, tolerate } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { isInside } from "../system/path.ts";
import { namespaceOf } from "./clone/identity.ts";
import type { Repository } from "./clone/repository.ts";
import { chooseTarget, readBranches, targetOf } from "./clone/target.ts";
import {
  claimAt,
  countUnpushed,
  lastUse,
  listWorktrees,
  type Worktree,
} from "./clone/worktrees.ts";
import { NO_PROGRESS, type Overlap, overlapsOf, progressOf } from "./progress.ts";
import { portOf } from "./tree/ports.ts";
import { isSetupDue } from "./tree/setup.ts";
import { uncommittedIn } from "./tree/snapshot.ts";

/** One worktree of a repository, cleat's or not. */
export interface WorktreeStatus {
  /** Its repository's main checkout. */
  project: string;
  /** Its folder. */
  path: string;
  /** Its workspace name, or `null` if cleat did not make it. */
  name: string | null;
  /** Its namespace, or `null` if cleat did not make it. */
  namespace: string | null;
  /** Its job's id, or `null` if cleat did not make it. */
  changeId: string | null;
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
  /** The branch that it would be merged into, if there is one. */
  target: string | null;
  /** How many of its commits the target lacks. */
  ahead: number;
  /** How many of the target's commits it lacks. */
  behind: number;
  /** It has commits of its own, and they have landed, by a squash or a rebase too. */
  merged: boolean;
  /** The other workspaces that change the same files. */
  overlaps: Overlap[];
  /** The first of its ten ports, if it has any. */
  port: number | null;
  /** The live episodes inside it. */
  occupants: Episode[];
  /** When it was last used, in ISO 8601. */
  lastUsedAt: string;
}

const AT_ONCE = 8;

/** `strays` are the trees that git has on record where they were before a move. */
export async function survey(
  repository: Repository,
  strays: Tree[],
  onProblem: OnProblem,
): Promise<WorktreeStatus[]> {
  const { git, main, commonDir, stateDir } = repository;
  const [recorded, branches, mainLines, remoteRef] = await Promise.all([
    listWorktrees(repository),
    readBranches(git),
    targetsFor(git, []),
    git.run(["for-each-ref", "--count=1", "refs/remotes"]),
  ]);
  const moved = new Map(strays.map((tree) => [pathOf(tree.admin), tree]));
  const worktrees = recorded.map((worktree) => ({ ...worktree, ...moved.get(worktree.path) }));
  const live = readConversations(stateDir, onProblem).open.filter(isLive);
  // One worktree may lie inside another, and then the inner one counts.
  const innermostFirst = worktrees.map(({ path }) => path).sort((a, b) => b.length - a.length);
  const homeOf = (place: string) => innermostFirst.find((path) => isInside(place, path));
  const or = <T>(fallback: T) => (error: unknown) => {
    onProblem(asFailure(error));
    return fallback;
  };

  const look = async (worktree: Worktree) => {
    const { path, branch, head } = worktree;
    const claim = await claimAt(repository, path).catch(or(undefined));
    const occupants = live.filter((e) => placesOf(e).some((place) => homeOf(place) === path)).map(
      (e) => publicEpisode(withLocation(e)),
    );
    const usual = path === main ? undefined : chooseTarget(branches, branch);
    const target = claim ? tolerate(onProblem, () => targetOf(repository, branches, claim)) : usual;
    const lines = mainLines.filter((commit) => commit !== head || !!claim);
    const [changed, unpushed, { files, ...progress }] = await Promise.all([
      uncommittedIn(repository, worktree, claim ? "all" : "normal").catch(or(undefined)),
      countUnpushed(repository, worktree, !!remoteRef).catch(or(0)),
      progressOf(git, worktree, claim, target, lines).catch(or(NO_PROGRESS)),
    ]);
    const used = tolerate(onProblem, () => lastUse(repository, path, changed ?? [], claim)) ??
      lastUse(repository, path, []);
    const tree = claim && treeAt(commonDir, path);
    const status = {
      project: main,
      path,
      name: claim?.identity.workspaceName ?? null,
      namespace: claim ? namespaceOf(claim.identity) : null,
      changeId: claim?.identity.changeId ?? null,
      branch,
      missing: !exists(path),
      dirty: changed?.length !== 0,
      needsSetup: !!tree && isSetupDue(tree),
      unpushed,
      target: target?.name ?? null,
      ...progress,
      port: (tree && portOf(stateDir, tree)) ?? null,
      occupants,
      lastUsedAt: new Date(Math.max(used, ...occupants.map((e) => Date.parse(e.lastSeenAt))))
        .toISOString(),
    };
    return { status, files: claim ? [...files, ...changed ?? []] : [] };
  };

  const rows: Awaited<ReturnType<typeof look>>[] = [];
  const queue = worktrees.entries();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const [i, worktree] of queue) rows[i] = await look(worktree);
  }));
  const overlaps = overlapsOf(
    rows.map(({ status, files }) => ({ name: status.name ?? "", files })),
  );
  return rows.map(({ status }, i) => ({ ...status, overlaps: overlaps[i] }));
}
