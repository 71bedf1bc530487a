import { Failure } from "../../base/error.ts";
import { exists, listDir } from "../../base/files.ts";
import { lockReason, type Tree } from "../git/admin.ts";
import type { Git } from "../git/git.ts";

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  BISECT_LOG: "bisect",
};

/** The folders at or below `dir` that are repositories. It follows no link. */
function* repositoriesIn(dir: string): Generator<string> {
  const entries = [...Deno.readDirSync(dir)];
  if (entries.some(({ name }) => name === ".git")) return yield dir;
  for (const { name, isDirectory } of entries) {
    if (isDirectory) yield* repositoriesIn(`${dir}/${name}`);
  }
}

/** Why a checkout holds a repository, or work in a submodule, that would go with it. */
async function nestedWork(git: Git): Promise<string | undefined> {
  const entries = await git.list(["ls-files", "-z", "--stage"]);
  const submodules = entries.filter((entry) => entry.startsWith("160000 "))
    .map((entry) => `${git.dir}/${entry.slice(entry.indexOf("\t") + 1)}`);
  for (const { name, isDirectory } of Deno.readDirSync(git.dir)) {
    const found = isDirectory && name !== ".git" &&
      repositoriesIn(`${git.dir}/${name}`).find((dir) => !submodules.includes(dir));
    if (found) return `${found} is a repository of its own. Move it away or delete it`;
  }
  for (const dir of submodules.filter((each) => listDir(each).length)) {
    if (!exists(`${dir}/.git`)) {
      return `${dir} holds files, but is a submodule that was never set up. Move them away`;
    }
    const inner = git.in(dir);
    if (
      await inner.run([
        "status",
        "--porcelain",
        "--untracked-files=normal",
        "--ignore-submodules=none",
      ])
    ) {
      return `the submodule ${dir} has changes. Commit and push them`;
    }
    if (await inner.run(["rev-list", "-1", "HEAD", "--all", "--not", "--remotes", "--tags"])) {
      return `the submodule ${dir} has commits that no remote has. Push them`;
    }
    const deeper = await nestedWork(inner);
    if (deeper) return deeper;
  }
}

/** Refuses a tree that holds something which no ref can. */
export async function checkSavable(main: Git, tree: Tree): Promise<void> {
  const git = main.in(tree.path);
  const lock = lockReason(tree);
  if (lock !== undefined) {
    throw new Failure(
      "locked",
      `${tree.path} is locked${lock && ` (${lock})`}`,
      { fix: "Run `git worktree unlock` first" },
    );
  }
  const operation = Object.entries(OPERATIONS).find(([file]) => exists(`${tree.admin}/${file}`))
    ?.[1];
  const cause = operation
    ? `a ${operation} is under way. Finish or abort it`
    : await git.run(["ls-files", "--unmerged"])
    ? "it has conflicts. Resolve them"
    : await nestedWork(git);
  if (cause) throw new Failure("cannot_save", `Cannot save all of ${tree.path}: ${cause}`);
}
