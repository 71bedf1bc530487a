// Puts the files into a worktree that git has made empty.
import { findCheckout } from "../../git/checkout.ts";
import { exists, listDir, readText, remove } from "../../system/files.ts";
import { someOf } from "../../system/text.ts";
import type { Tree } from "../../git/admin.ts";
import { encodeNames } from "../../git/file_names.ts";
import type { Git } from "../../git/git.ts";
import type { Repository } from "../clone/repository.ts";
import { FILTER_KEYS } from "./admin_files.ts";
import { copyPlain, filesBelow } from "./private_files.ts";
import { readIndexEntries } from "./snapshot.ts";
import { sourcesOf } from "./include.ts";

/** git-crypt looks for its keys in each worktree's own git dir. */
export async function copyFilterKeys(repository: Repository, { admin }: Tree): Promise<void> {
  const dirs = (await sourcesOf(repository)).flatMap((dir) => findCheckout(dir)?.gitDir ?? []);
  const from = [repository.commonDir, ...dirs].find((dir) => exists(`${dir}/${FILTER_KEYS}`));
  if (!from || exists(`${admin}/${FILTER_KEYS}`)) return;
  for (const file of filesBelow(`${from}/${FILTER_KEYS}`)) {
    copyPlain(from, admin, `${FILTER_KEYS}/${file}`);
  }
}

/** After `git-crypt unlock` elsewhere, git fails in a tree that lacks the key and is still encrypted. */
export async function unlockLate(repository: Repository, tree: Tree): Promise<void> {
  const hasKeys = ({ admin }: Pick<Tree, "admin">) => exists(`${admin}/${FILTER_KEYS}`);
  if (hasKeys(tree) || !hasKeys({ admin: repository.commonDir }) || !exists(tree.path)) return;
  const git = repository.git.at(tree);
  const raw = git.with("filter.git-crypt.clean=").with("filter.git-crypt.required=false");
  const [all, edited] = await Promise.all(
    ["--cached", "--modified"].map((which) =>
      raw.list(["ls-files", "-z", which, "--", ":(attr:filter=git-crypt)"])
    ),
  );
  await copyFilterKeys(repository, tree);
  const files = all.filter((file) => !edited.includes(file) && exists(`${tree.path}/${file}`));
  // Git would take them for up to date.
  for (const file of files) remove(`${tree.path}/${file}`);
  await git.run(["checkout-index", "--index", "-z", "--stdin"], { input: encodeNames(files) });
  if (files.length) repository.note(`Decrypted ${someOf(files)} in ${tree.path}`);
}

/** It changes the repository's config, so it needs the repository's lock. */
export async function makeSparse(git: Git, tree: Tree, folders: string[]): Promise<void> {
  if (!folders.length) return;
  const input = folders.map((folder) => `${folder.replace(/^\.?\//, "")}\n`).join("");
  await git.in(tree.path).run(["sparse-checkout", "set", "--cone", "--stdin"], { input });
}

// Git's own shell runs it, with the output in a file: a job that the hook leaves in the background
// then holds none of the caller's pipes.
const RUN_HOOK = `!unset GIT_DIR GIT_WORK_TREE; exec >"$CLEAT_LOG" 2>&1 </dev/null
set -- "$(git rev-parse HEAD)"; set -- "$(echo "$1" | tr 1-9a-f 000000000000000)" "$1" 1
git hook run --ignore-missing post-checkout -- "$@"`;

/** Runs the post-checkout hook as `git worktree add` does, but a failure only gets a note. */
async function runHook({ git, note }: Repository, tree: Tree): Promise<void> {
  const [hook, configured] = await Promise.all([
    git.run(["rev-parse", "--path-format=absolute", "--git-path", "hooks/post-checkout"]),
    git.in(tree.path).ask(["config", "--get-regexp", "^hook\\."]),
  ]);
  if (!exists(hook) && !configured) return;
  const log = `${tree.admin}/cleat-hook.log`;
  const { code } = await git.in(tree.path).with(`alias.cleat-hook=${RUN_HOOK}`)
    .attempt(["cleat-hook"], { env: { CLEAT_LOG: log } });
  if (code === 0) return;
  const said = readText(log)?.trim().split("\n").slice(-3).join(" ").slice(-300);
  note(`The post-checkout hook exited with status ${code}${said ? `: ${said}` : ""}. See ${log}`);
}

export async function checkOut(repository: Repository, tree: Tree): Promise<void> {
  await repository.git.in(tree.path).run(["reset", "-q", "--hard", "--no-recurse-submodules"]);
  await runHook(repository, tree);
}

export async function mentionEmptySubmodules({ git, note }: Repository, tree: Tree): Promise<void> {
  if (!exists(`${tree.path}/.gitmodules`)) return;
  const empty = (await readIndexEntries(git.at(tree))).filter(({ isSubmodule, tag, file }) =>
    isSubmodule && tag !== "S" && !listDir(`${tree.path}/${file}`).length
  ).map(({ file }) => file);
  if (!empty.length) return;
  note(
    `These submodules are empty: ${
      someOf(empty)
    }. To fill them: git submodule update --init --recursive`,
  );
}
