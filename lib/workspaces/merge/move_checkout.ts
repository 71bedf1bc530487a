// Moves a checkout to another commit, with its branch: all of it, or nothing. A merge moves the job
// this way before its check, and then the target.
//
// `git merge --ff-only` leaves half the files behind on a full disk, and all of them staged if the
// ref is then refused, where the user's next commit takes them along. So this holds the index's
// lock throughout, writes the files, moves the ref, and only then shows the new index.
import { contentsOf, walk } from "../../system/disk.ts";
import { Failure, ifReadable } from "../../system/error.ts";
import { exists, fileInfo, readText, remove } from "../../system/files.ts";
import { readProcessTable } from "../../system/processes.ts";
import { someOf } from "../../system/text.ts";
import { sleep } from "../../system/time.ts";
import type { Tree } from "../../git/admin.ts";
import { encodeNames, withParents } from "../../git/file_names.ts";
import { type Git, type GitOutput, withoutSecrets } from "../../git/git.ts";
import { unmarked } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { readIndexEntries, untrackedAt } from "../tree/snapshot.ts";

export interface Move {
  /** What is checked out: a branch's full name, or `HEAD` if that is detached. */
  ref: string;
  from: string;
  to: string;
}

const INDEX_WAIT_MS = 5000;
const FILES_PER_CALL = 100;
const [INDEX_BUSY, HAS_MOVED, HALF_DONE] = [75, 76, 77];

// Git's own shell runs it in a session of its own, so that it finishes even if cleat is killed. From
// the first file on, a failure leaves the lock and the plan for `mend`.
const SCRIPT = `!trap '' PIPE HUP INT TERM
work=$1 ref=$2 from=$3 to=$4 index=\${1%/*}/index
on() { file=$1; shift; GIT_INDEX_FILE=$work/$file git -c core.hooksPath=/dev/null "$@"; }
(set -C; : >"$index.lock") || exit ${INDEX_BUSY}
trap 'rm -rf "$work" "$index.lock"' EXIT
echo cleat >>"$index.lock" && rm -rf "$work" && mkdir "$work" || exit 1
[ "$(git symbolic-ref -q HEAD || echo HEAD) $(git rev-parse HEAD)" = "$ref $from" ] || exit ${HAS_MOVED}
cp -p "$index" "$work/index" || exit 1
on index update-index -q --refresh >/dev/null
on index read-tree -n -m -u "$from" "$to" && on wanted read-tree --no-sparse-checkout "$to" || exit 1
# This proves that the old files can be written again, and keeps the room for them.
on index checkout-index --ignore-skip-worktree-bits -z --stdin --prefix="$work/room/" || exit 1
echo "$ref $from $to" >"$work/plan" || exit 1
trap - EXIT
said=$(on index read-tree -m -u "$from" "$to" 2>&1) || failed=1
case $said in *"unable to unlink"*) failed=1 ;; esac
[ -z "$failed" ] || { printf '%s\\n' "$said" >&2; exit ${HALF_DONE}; }
git update-ref -m "cleat merge" "$ref" "$to" "$from" && mv -f "$work/index" "$index" || exit ${HALF_DONE}
git -c core.hooksPath=/dev/null update-ref ORIG_HEAD "$from"
rm -rf "$work" "$index.lock"
exit 0`;

function workFolder({ admin }: Tree): string {
  return `${admin}/cleat-moving`;
}

export function targetDirty(problem: string, fix: string, retryable = false): Failure {
  return new Failure("target_dirty", `${problem}, so nothing was merged`, { fix, retryable });
}

function inTheWay({ path }: Tree, files: string[]): Failure {
  return targetDirty(
    `Local changes in ${path} are in the way: ${someOf(files)}`,
    "Commit, stash or move them",
  );
}

/** Each file that a move changes, with git's letter: added, deleted, modified or of another type. */
type Changes = { kind: string; file: string }[];

async function changesOf(git: Git, { from, to }: Move): Promise<Changes> {
  const flags = ["-r", "-z", "--no-renames", "--name-status", "--ignore-submodules=none"];
  const fields = await git.list(["diff-tree", ...flags, from, to]);
  return fields.flatMap((kind, i) => i % 2 ? [] : { kind, file: fields[i + 1] });
}

function filesOf(changes: Changes, kinds = "ADMT"): string[] {
  return changes.filter(({ kind }) => kinds.includes(kind)).map(({ file }) => file);
}

/** Gives the files that a move has written what the index has. A later edit stays, unless `isFresh`. */
async function takeBack(git: Git, tree: Tree, move: Move, isFresh: boolean): Promise<void> {
  const env = { GIT_INDEX_FILE: `${workFolder(tree)}/wanted` };
  const [changes, entries, unlike] = await Promise.all([
    changesOf(git, move),
    readIndexEntries(git),
    git.list(["ls-files", "-z", "--modified"], { env }),
  ]);
  const [others, gone] = [new Set(unlike), new Set(filesOf(changes, "D"))];
  const infoOf = (file: string) => ifReadable(() => fileInfo(`${tree.path}/${file}`));
  const written = filesOf(changes).filter((file) =>
    isFresh || !infoOf(file) || !(others.has(file) || gone.has(file))
  );
  const known = new Map(entries.map((entry) => [entry.file, entry]));
  const clean = async (paths: string[]) => {
    for (let i = 0; i < paths.length; i += FILES_PER_CALL) {
      const some = paths.slice(i, i + FILES_PER_CALL).map((path) => `:(literal)${path}`);
      await git.attempt(["clean", "-q", "-f", "-d", "-x", "--", ...some]);
    }
  };
  const added = written.filter((file) => !known.has(file));
  const isFolder = (path: string) => infoOf(path)?.isDirectory;
  await clean(added.filter((file) => isFolder(file) === false));
  const isEmpty = (folder: string) =>
    walk(`${tree.path}/${folder}`).every(({ entries }) =>
      entries?.every((entry) => entry.isDirectory)
    );
  await clean(
    [...new Set(added.flatMap(withParents))].filter((path) => isFolder(path) && isEmpty(path)),
  );
  // A sparse checkout lacks some on purpose.
  const old = written.filter((file) => known.has(file) && !/s/i.test(known.get(file)!.tag));
  await git.attempt(["checkout-index", "-f", "-z", "--stdin"], { input: encodeNames(old) });
}

/** Finishes a move whose ref has moved, and takes any other back. Its script must have ended. */
async function mend(repository: Repository, tree: Tree, isFresh: boolean): Promise<void> {
  const git = unmarked(repository.git).in(tree.path).withoutHooks();
  const [work, lock] = [workFolder(tree), `${tree.admin}/index.lock`];
  const [ref, from, to] = readText(`${work}/plan`)?.trim().split(" ") ?? [];
  const isLocked = readText(lock) === "cleat\n";
  remove(`${work}/room`, { recursive: true });
  // While the lock is ours no commit can run, so these are what a killed git has left.
  const killed = to && isLocked && !isFresh
    ? [`${tree.admin}/HEAD`, `${repository.commonDir}/${ref}`]
    : [];
  for (const path of killed) if (exists(`${path}.lock`)) remove(`${path}.lock`);
  const hasLanded = !!to && await git.commitOf("HEAD") === to;
  if (to && !hasLanded) await takeBack(git, tree, { ref, from, to }, isFresh);
  if (isLocked) remove(lock);
  if (hasLanded) await git.run(["read-tree", "-i", "-m", from, to]);
  remove(work, { recursive: true });
}

/** Waits for a git command in the checkout, and mends what a move that was killed has left there. */
export async function settleCheckout(repository: Repository, tree: Tree): Promise<void> {
  const [work, lock] = [workFolder(tree), `${tree.admin}/index.lock`];
  const hasEnded = () =>
    readProcessTable(true)?.values().every(({ command }) => !command.includes(work));
  for (const deadline = Date.now() + INDEX_WAIT_MS; exists(lock) || exists(work); await sleep(50)) {
    const isOurs = (readText(lock) ?? "cleat\n") === "cleat\n";
    if (isOurs && hasEnded()) {
      if (exists(work)) repository.note(`Mending ${tree.path}, where a merge was killed`);
      return await mend(repository, tree, false);
    }
    if (Date.now() < deadline) continue;
    const fix = `Let it finish. If none is running, delete ${exists(lock) ? lock : work}`;
    throw targetDirty(`A git command is at work in ${tree.path}`, fix, true);
  }
}

/** Git deletes a submodule's folder, with all that is in it, to put a file in its place. */
function submodulesInTheWay(git: Git, changes: Changes): string[] {
  const replaced = filesOf(changes, "DT").filter((file) =>
    ifReadable(() =>
      fileInfo(`${git.dir}/${file}`)?.isDirectory && contentsOf(`${git.dir}/${file}`).length
    )
  );
  const placed = filesOf(changes, "AT");
  return replaced.filter((folder) =>
    placed.some((file) => withParents(file).includes(folder) || withParents(folder).includes(file))
  ).map((folder) => `${folder}/`);
}

/** The files with local changes that the move would overwrite, ignored ones too. */
async function filesInTheWay(git: Git, move: Move, changes: Changes): Promise<string[]> {
  const [status, unlike, untracked] = await Promise.all([
    git.list(["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all"]),
    git.list(["diff-index", "--cached", "-z", "--no-renames", "--name-only", move.to, "--"]),
    untrackedAt(git, filesOf(changes, "A")),
  ]);
  const [touched, pending] = [new Set(filesOf(changes)), new Set(unlike)];
  // What is staged just as `to` has it is no obstacle.
  const edited = status.filter((line) => line[1] !== " " || pending.has(line.slice(3)))
    .map((line) => line.slice(3)).filter((file) => touched.has(file));
  return [...new Set([...edited, ...submodulesInTheWay(git, changes), ...untracked])];
}

/** Throws if local changes are in the way of a move. Resolves to what the move changes. */
export async function checkFiles(repository: Repository, tree: Tree, move: Move): Promise<Changes> {
  const git = repository.git.in(tree.path);
  const changes = await changesOf(git, move);
  const files = await filesInTheWay(git, move, changes);
  if (files.length) throw inTheWay(tree, files);
  return changes;
}

/** What git and its hooks have printed, a line each. */
export function linesOf({ stdout, stderr }: GitOutput): string[] {
  return withoutSecrets(`${stdout}\n${stderr}`).split(/[\r\n]+/).filter((line) => line.trim());
}

export function moveFailure(
  { ref }: Move,
  output: GitOutput,
  outcome = "nothing was merged",
): Failure {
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
  const { ref, from, to } = move;
  await settleCheckout(repository, tree);
  const changes = await checkFiles(repository, tree, move);
  const isThere = (file: string) => ifReadable(() => exists(`${tree.path}/${file}`));
  const output = await unmarked(git).with("submodule.recurse=false")
    .with(`alias.cleat-move=${SCRIPT}`).attempt(["cleat-move", workFolder(tree), ref, from, to], {
      input: encodeNames(filesOf(changes, "DMT").filter(isThere)),
      detached: true,
      isSilenceLimit: true,
    });
  if (output.code === HAS_MOVED) return false;
  if (output.code === INDEX_BUSY && /exist/i.test(output.stderr)) {
    return await moveCheckout(repository, tree, move);
  }
  if (output.code === HALF_DONE) await mend(repository, tree, true);
  // A signal has ended git, and the script may go on without it.
  else if (output.code > 1) await settleCheckout(repository, tree);
  const now = output.code === 0 ? to : await git.commitOf(ref);
  if (now === to) linesOf(output).forEach(repository.note);
  if (now !== from) return now === to;
  // An index flag hides these from `git status`.
  const hidden = output.stderr.match(/(?<=Entry ').*(?=' not uptodate)/g);
  if (hidden) throw inTheWay(tree, hidden);
  const left = await filesInTheWay(git, move, changes);
  throw left.length
    ? moveFailure(move, output, `nothing was merged, but ${someOf(left)} in ${tree.path} changed`)
    : moveFailure(move, output);
}
