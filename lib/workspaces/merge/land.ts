// Moves a branch to another commit, together with the checkout that has it: all of it, or nothing.
// A merge moves the job this way before its check, and then the target.
import { findCheckout } from "../../base/checkout.ts";
import { Failure, tolerate } from "../../base/error.ts";
import { exists, readText } from "../../base/files.ts";
import { realPath } from "../../base/path.ts";
import { someOf } from "../../base/text.ts";
import { sleep } from "../../base/time.ts";
import { adminFolders, type Tree } from "../git/admin.ts";
import { encodeNames } from "../git/file_names.ts";
import { type Git, type GitOutput, withoutSecrets } from "../git/git.ts";
import { unmarked } from "../git/locks.ts";
import type { Repository } from "../git/repository.ts";
import { type Branch, readBranches } from "../job/target.ts";
import { untrackedAt } from "../save/snapshot.ts";
import { operationIn } from "../save/unsavable.ts";

export interface Move {
  /** What is checked out: a branch's full name, or `HEAD` if that is detached. */
  ref: string;
  from: string;
  to: string;
}

const INDEX_WAIT_MS = 5000;
const [INDEX_BUSY, HAS_MOVED] = [75, 76];

// `git merge --ff-only` leaves half the files behind on a full disk, and all of them staged if the
// ref is then refused, where the user's next commit takes them along. This holds the index's lock
// throughout, and shows the new index only once the ref has moved. Git's own shell runs it in a
// session of its own, so that it finishes even if cleat is killed.
const MOVE_CHECKOUT = `!trap '' PIPE HUP INT TERM
index=$MOVE_ADMIN/index work=$MOVE_ADMIN/cleat-moving
on() { file=$1; shift; GIT_INDEX_FILE=$work/$file git -c core.hooksPath=/dev/null "$@"; }
is_placed() {
  [ "$(git symbolic-ref -q HEAD || echo HEAD) $(git rev-parse HEAD)" = "$MOVE_REF $MOVE_FROM" ]
}
(set -C; : >"$index.lock") || exit ${INDEX_BUSY}
trap 'rm -rf "$work" "$index.lock"' EXIT
is_placed || exit ${HAS_MOVED}
rm -rf "$work"; mkdir "$work" && cp -p "$index" "$work/new" || exit 1
on new update-index -q --refresh >/dev/null
on new read-tree -n -m -u "$MOVE_FROM" "$MOVE_TO" && cp -p "$work/new" "$work/back" &&
  before=$(on back write-tree) && on back read-tree -i -m "$MOVE_FROM" "$MOVE_TO" &&
  after=$(on back write-tree) || exit 1
# This proves that the old files can be written again, and keeps the room for them.
on new checkout-index --ignore-skip-worktree-bits -z --stdin --prefix="$work/room/" || exit 1
said=$(on new read-tree -m -u "$MOVE_FROM" "$MOVE_TO" 2>&1) || failed=1
case $said in *"unable to unlink"*) failed=1 ;; esac
if [ -n "$failed" ]; then printf '%s\\n' "$said" >&2
elif git update-ref -m "cleat merge" "$MOVE_REF" "$MOVE_TO" "$MOVE_FROM" ||
  [ "$(git rev-parse HEAD)" = "$MOVE_TO" ]; then
  mv -f "$work/new" "$index" || exit 1
  git -c core.hooksPath=/dev/null update-ref ORIG_HEAD "$MOVE_FROM"
  exit 0
fi
rm -rf "$work/room" "$work/new"
on back read-tree --reset -u "$after" "$before" 2>/dev/null
is_placed || exit ${HAS_MOVED}
exit 1`;

function refuse(problem: string, fix: string, retryable = false): Failure {
  return new Failure("target_dirty", `${problem}, so nothing was merged`, { fix, retryable });
}

function inTheWay({ path }: Tree, files: string[]): Failure {
  return refuse(
    `Local changes in ${path} are in the way: ${someOf(files)}`,
    "Commit, stash or move them",
  );
}

/** Waits for a git command in the checkout, which may be the move of a merge that was killed. */
export async function waitForIndex({ path, admin }: Tree): Promise<void> {
  const lock = `${admin}/index.lock`;
  for (const deadline = Date.now() + INDEX_WAIT_MS; exists(lock); await sleep(20)) {
    if (Date.now() < deadline) continue;
    const fix = `Let it finish. If none is running, delete ${lock}`;
    throw refuse(`A git command is at work in ${path}`, fix, true);
  }
}

function changedFiles(git: Git, { from, to }: Move, filter: string): Promise<string[]> {
  const names = ["-z", "--no-renames", "--name-only", `--diff-filter=${filter}`];
  return git.list(["diff-tree", "-r", ...names, from, to]);
}

/** The files with local changes that the move would overwrite, ignored ones too. */
async function filesInTheWay(git: Git, move: Move): Promise<string[]> {
  const [changed, added, status, unlike] = await Promise.all([
    changedFiles(git, move, "a"),
    changedFiles(git, move, "A"),
    git.list(["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all"]),
    git.list(["diff-index", "--cached", "-z", "--no-renames", "--name-only", move.to, "--"]),
  ]);
  const [touched, pending] = [new Set([...changed, ...added]), new Set(unlike)];
  // What is staged just as `to` has it is no obstacle.
  const edited = status.filter((line) => line[1] !== " " || pending.has(line.slice(3)))
    .map((line) => line.slice(3)).filter((file) => touched.has(file));
  return [...new Set([...edited, ...await untrackedAt(git, added)])];
}

async function checkFiles({ git }: Repository, tree: Tree, move: Move): Promise<void> {
  const files = await filesInTheWay(git.in(tree.path), move);
  if (files.length) throw inTheWay(tree, files);
}

/** What git and its hooks have printed, a line each. */
function linesOf({ stdout, stderr }: GitOutput): string[] {
  return withoutSecrets(`${stdout}\n${stderr}`).split(/[\r\n]+/).filter((line) => line.trim());
}

function moveFailure({ ref }: Move, output: GitOutput, outcome = "nothing was merged"): Failure {
  const said = linesOf(output).slice(0, 12).join(" ").replace(/\b(fatal|error): /g, "");
  return new Failure(
    "git_failed",
    `Cannot move ${ref.replace("refs/heads/", "")}, so ${outcome}: ${
      said.slice(0, 1000) || `exit status ${output.code}`
    }`,
    { retryable: /\.lock': File exists/.test(said) },
  );
}

/** Resolves to false if the checkout is not at `from` any more. */
export async function moveCheckout(
  repository: Repository,
  tree: Tree,
  move: Move,
): Promise<boolean> {
  const git = repository.git.in(tree.path);
  await waitForIndex(tree);
  const [replaced] = await Promise.all([
    changedFiles(git, move, "a"),
    checkFiles(repository, tree, move),
  ]);
  const isThere = (file: string) => tolerate(() => {}, () => exists(`${tree.path}/${file}`));
  const output = await unmarked(git).with("submodule.recurse=false")
    .with(`alias.cleat-move=${MOVE_CHECKOUT}`).attempt(["cleat-move"], {
      env: {
        MOVE_ADMIN: tree.admin,
        MOVE_REF: move.ref,
        MOVE_FROM: move.from,
        MOVE_TO: move.to,
      },
      input: encodeNames(replaced.filter(isThere)),
      detached: true,
      isSilenceLimit: true,
    });
  if (output.code === 0) linesOf(output).forEach(repository.note);
  if (output.code === 0 || output.code === HAS_MOVED) return output.code === 0;
  if (output.code === INDEX_BUSY && /exist/i.test(output.stderr)) {
    return await moveCheckout(repository, tree, move);
  }
  // An index flag hides these from `git status`.
  const hidden = output.stderr.match(/(?<=Entry ').*(?=' not uptodate)/g);
  if (hidden) throw inTheWay(tree, hidden);
  const left = await filesInTheWay(git, move);
  throw left.length
    ? moveFailure(move, output, `nothing was merged, but ${someOf(left)} in ${tree.path} changed`)
    : moveFailure(move, output);
}

/** Git names the git dir for a bare repository, and for the checkout of a separate git dir. */
async function checkoutOf(
  { git, main, commonDir }: Repository,
  { checkout }: Branch,
): Promise<Tree | undefined> {
  const path = checkout && realPath(checkout) === commonDir ? main : checkout;
  const admin = path && path !== commonDir && exists(`${path}/.git`) && findCheckout(path)?.gitDir;
  const isBare = admin === commonDir &&
    await git.run(["rev-parse", "--is-bare-repository"]) === "true";
  return admin && !isBare ? { path, admin } : undefined;
}

/** The target's checkout, if it has one. Throws if git is half way through something there. */
async function restingCheckout(repository: Repository, target: Branch): Promise<Tree | undefined> {
  const { git, commonDir } = repository;
  const isRebased = [commonDir, ...adminFolders(commonDir)].some((admin) =>
    ["rebase-merge", "rebase-apply"].some((folder) =>
      readText(`${admin}/${folder}/head-name`)?.trim() === `refs/heads/${target.name}`
    )
  );
  if (isRebased) throw refuse(`${target.name} is being rebased`, "Finish or abort that");
  const tree = await checkoutOf(repository, target);
  if (!tree) return undefined;
  await waitForIndex(tree);
  const operation = await operationIn(git, tree);
  if (operation) throw refuse(`A ${operation} is under way in ${tree.path}`, "Finish or abort it");
  return tree;
}

function moveOf({ name, commit }: Branch, to: string): Move {
  return { ref: `refs/heads/${name}`, from: commit, to };
}

/** Throws if the target cannot take `result` just now. */
export async function checkWay(
  repository: Repository,
  target: Branch,
  result: string,
): Promise<void> {
  const tree = await restingCheckout(repository, target);
  if (tree) await checkFiles(repository, tree, moveOf(target, result));
}

/** As after `git merge`, its failure undoes nothing. */
async function runPostMerge({ git, note }: Repository, { path }: Tree): Promise<void> {
  const output = await unmarked(git.in(path)).attempt(
    ["hook", "run", "--ignore-missing", "post-merge", "--", "0"],
    { isSilenceLimit: true },
  );
  linesOf(output).forEach(note);
  if (output.code) note(`The merge has landed, but the post-merge hook exited with ${output.code}`);
}

/** Moves the target to `result`. Resolves to false if the target has moved since it was read. */
export async function land(repository: Repository, old: Branch, result: string): Promise<boolean> {
  const { git, note } = repository;
  const target = (await readBranches(git)).local.get(old.name);
  if (target?.commit !== old.commit) return false;
  const tree = await restingCheckout(repository, target);
  const move = moveOf(target, result);
  if (tree) {
    if (!await moveCheckout(repository, tree, move)) return false;
    await runPostMerge(repository, tree);
    return true;
  }
  const args = ["update-ref", "-m", "cleat merge", move.ref, result, move.from];
  const output = await unmarked(git).attempt(args, { detached: true, isSilenceLimit: true });
  if (output.code === 0) linesOf(output).forEach(note);
  else if (await git.commitOf(move.ref) === move.from) throw moveFailure(move, output);
  return output.code === 0;
}
