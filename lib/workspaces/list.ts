import { placesOf, readConversations } from "../conversations/conversations.ts";
import { type Episode, isLive, publicEpisode } from "../conversations/episodes/episode.ts";
import { withLocation } from "../conversations/location.ts";
import { pathOf, type Tree, treeAt } from "../git/admin.ts";
import { type OnProblem, tolerate } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { dirname } from "../system/path.ts";
import { namespaceOf } from "./clone/identity.ts";
import type { Repository } from "./clone/repository.ts";
import { lastUse, listWorktrees } from "./clone/worktrees.ts";
import { type Overlap, overlapsOf, readProgress } from "./progress.ts";
import { portOf } from "./tree/ports.ts";
import { isSetupDue } from "./tree/setup.ts";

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
  /** How many of its own commits no remote has. Without a remote, how many the main checkout lacks. */
  unpushed: number;
  /** The branch that it would be merged into, if there is one. */
  target: string | null;
  /** How many of its commits the target lacks. */
  ahead: number;
  /** How many of the target's commits it lacks. */
  behind: number;
  /** It has commits of its own, and they have landed, by a squash or a rebase too. */
  merged: boolean;
  /** The files in which its work, committed or not, conflicts with the target, or `null` if cleat cannot tell. */
  conflicts: string[] | null;
  /** The other workspaces that change the same files. */
  overlaps: Overlap[];
  /** The first of its ten ports, if it has any. */
  port: number | null;
  /** The live episodes inside it. */
  occupants: Episode[];
  /** When it was last used, in ISO 8601. */
  lastUsedAt: string;
}

/** The live episodes by the worktree that they are in. Where one lies inside another, the inner one counts. */
function occupantsOf(
  stateDir: string,
  paths: string[],
  onProblem: OnProblem,
): Map<string, Episode[]> {
  const found = new Map(paths.map((path) => [path, [] as Episode[]]));
  const homeOf = (place: string): Episode[] | undefined =>
    found.get(place) ?? (dirname(place) === place ? undefined : homeOf(dirname(place)));
  for (const episode of readConversations(stateDir, onProblem).open.filter(isLive)) {
    for (const home of new Set(placesOf(episode).map(homeOf))) {
      home?.push(publicEpisode(withLocation(episode)));
    }
  }
  return found;
}

/** `strays` are the trees that git has on record where they were before a move. */
export async function survey(
  repository: Repository,
  strays: Tree[],
  onProblem: OnProblem,
): Promise<WorktreeStatus[]> {
  const { main, commonDir, stateDir } = repository;
  const moved = new Map(strays.map((tree) => [pathOf(tree.admin), tree]));
  const worktrees = (await listWorktrees(repository))
    .map((worktree) => ({ ...worktree, ...moved.get(worktree.path) }));
  const rows = await readProgress(repository, worktrees, onProblem);
  const inside = occupantsOf(stateDir, worktrees.map(({ path }) => path), onProblem);
  const overlaps = overlapsOf(rows.map(({ claim, files, uncommitted }) => ({
    name: claim?.identity.workspaceName ?? "",
    files: claim ? [...files, ...uncommitted ?? []] : [],
  })));
  return rows.map((row, i) => {
    const { path, branch, claim, uncommitted, unpushed, ahead, behind, merged, conflicts } = row;
    const occupants = inside.get(path)!;
    const used = tolerate(onProblem, () => lastUse(repository, path, uncommitted ?? [], claim)) ??
      lastUse(repository, path, []);
    const tree = claim && treeAt(commonDir, path);
    return {
      project: main,
      path,
      name: claim?.identity.workspaceName ?? null,
      namespace: claim ? namespaceOf(claim.identity) : null,
      changeId: claim?.identity.changeId ?? null,
      branch,
      missing: !exists(path),
      dirty: uncommitted?.length !== 0,
      needsSetup: !!tree && isSetupDue(tree),
      unpushed,
      target: row.target?.name ?? null,
      ahead,
      behind,
      merged,
      conflicts,
      port: (tree && portOf(stateDir, tree)) ?? null,
      occupants,
      lastUsedAt: new Date(Math.max(used, ...occupants.map((e) => Date.parse(e.lastSeenAt))))
        .toISOString(),
      overlaps: overlaps[i],
    };
  });
}
