import { readText } from "../../lib/base/files.ts";

export const ensure = (box, ...args) => box.json(["workspace", "ensure", ...args]);

/** A repository with an ignored `.env` that `.worktreeinclude` names. */
export async function repoWithEnv(box, files = {}) {
  await box.initRepo({
    "a.txt": "a\n",
    "b.txt": "b\n",
    ".gitignore": ".env\n*.log\nbuild/\n",
    ".worktreeinclude": ".env\n",
    ...files,
  });
  box.write(".env", "KEY=main", 0o600);
}

/** Leaves staged, modified, deleted and untracked work in a tree. */
export async function makeMess(box, dir) {
  box.write(`${dir}/a.txt`, "staged");
  await box.git(["add", "a.txt"], dir);
  box.write(`${dir}/a.txt`, "modified");
  box.remove(`${dir}/b.txt`);
  box.write(`${dir}/new dir/é.txt`, "untracked");
}

/** All that git and a user can see of a tree. */
export async function stateOf(box, dir) {
  const views = [["rev-parse", "HEAD"], ["status", "--porcelain", "--branch", "-uall"], ["diff"], [
    "diff",
    "--cached",
  ]];
  return [
    ...await Array.fromAsync(views, (args) => box.git(args, dir)),
    readText(`${dir}/new dir/é.txt`),
  ];
}
