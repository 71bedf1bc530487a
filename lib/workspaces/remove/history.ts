// Commits that only a worktree's own refs and reflog hold, or a branch that is about to go.
import type { Tree } from "../../git/admin.ts";
import { writeCommit } from "../../git/commit.ts";
import type { Git } from "../../git/git.ts";
import { readReflogs } from "../clone/reflog.ts";
import type { Repository } from "../clone/repository.ts";
import { refs, type WorkspaceKey } from "../clone/layout.ts";
import { saveCommit } from "../tree/saved_refs.ts";
import { stagedTree } from "../tree/snapshot.ts";

/** The fewest commits from which all that would be lost can be reached. */
async function strayTips(git: Git, commits: string[], doomed?: string): Promise<string[]> {
  const holders = [
    ...doomed ? [`--exclude=${doomed}`] : [],
    "--branches",
    "--remotes",
    "--tags",
    "--glob=refs/cleat/saved/*",
  ];
  const input = [...new Set(commits)].map((id) => `${id}\n`).join("");
  const args = ["rev-list", "--parents", "--ignore-missing", "--stdin", "--not", ...holders, "--"];
  const stray = input ? (await git.lines(args, { input })).map((line) => line.split(" ")) : [];
  const parents = new Set(stray.flatMap(([, ...above]) => above));
  return stray.map(([id]) => id).filter((id) => !parents.has(id));
}

async function ownRefs(git: Git): Promise<string[]> {
  return await git.lines([
    "rev-list",
    "--no-walk",
    "--ignore-missing",
    "HEAD",
    "--glob=refs/worktree/*",
    "--glob=refs/bisect/*",
    "--",
  ]);
}

/** Git's gc does not look into the trash, so this ref stands in for the tree until it is saved. */
export async function holdObjects(
  { git: main }: Repository,
  key: WorkspaceKey,
  tree: Tree,
): Promise<void> {
  const git = main.at(tree);
  const [own, log, index] = await Promise.all([
    ownRefs(git),
    readReflogs(git, "HEAD"),
    stagedTree(main, tree),
  ]);
  const tips = await strayTips(main, [...own, ...log.map(({ commit }) => commit)]);
  await main.updateRefs(
    `update ${refs.moving(key)} ${await writeCommit(main, index, tips, "moving")}`,
  );
}

/**
 * Saves what would be lost with the tree and the branch `doomed`: as the parents of one commit,
 * whose message is the reflogs. Resolves to its ref, or to `null` if other refs hold everything.
 */
export async function saveHistory(
  repository: Repository,
  key: WorkspaceKey,
  tree: Tree | undefined,
  doomed?: { name: string; tip: string },
): Promise<string | null> {
  const git = tree ? repository.git.at(tree) : repository.git;
  const logged = [...tree ? ["HEAD"] : [], ...doomed ? [`refs/heads/${doomed.name}`] : []];
  if (!logged.length) return null;
  const [own, log] = await Promise.all([tree ? ownRefs(git) : [], readReflogs(git, ...logged)]);
  const commits = [...doomed ? [doomed.tip] : [], ...own, ...log.map(({ commit }) => commit)];
  const tips = await strayTips(repository.git, commits, doomed?.name);
  if (!tips.length) return null;
  // The first parent is what most people come for.
  tips.sort((a, b) => commits.indexOf(a) - commits.indexOf(b));
  const body = log.map(({ commit, ref, time, message }) =>
    `${commit} ${ref}@{${time}} ${message}\n`
  ).join("");
  const id = await writeCommit(repository.git, `${tips[0]}^{tree}`, tips, "history", body);
  return await saveCommit(repository, { key }, id);
}
