// Whether a branch's work has landed. After a squash or a rebase the target has other commits, so
// the proof is by content: both sides are compared with the commit where they parted, and each edit
// of the branch must be one of the target's, on the same lines of the same file. It only reads.
import { Changes, type Edit, type FileChange, type Version } from "./changes.ts";
import type { Git } from "./git.ts";
import { History } from "./history.ts";

/** Where finished work lands, besides the main checkout's branch. */
const TARGETS = [
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "refs/heads/main",
  "refs/heads/master",
];

/** A test for whether an edit is one of `edits`. */
function isAmong(edits: Edit[]): (edit: Edit) => boolean {
  const keyOf = ({ first, last, text }: Edit) => `${first} ${last} ${text}`;
  const keys = new Set(edits.map(keyOf));
  return (edit) => keys.has(keyOf(edit));
}

/** Whether the target has made a file's edits. It may have changed those lines again, but not back. */
async function hasEdits(
  changes: Changes,
  { file, from, to }: FileChange,
  now: Version,
  fork: string,
  target: string,
): Promise<boolean> {
  if (now.id === to.id && now.mode === to.mode) return true;
  const [own, theirs] = await Promise.all([to, now].map((each) => changes.edits(from, each)));
  const isThere = isAmong(theirs);
  const missing = own.filter((edit) => !isThere(edit));
  if (!missing.length) return true;
  const isChangedAgain = (edit: Edit) =>
    theirs.some(({ first, last }) => first - 0.5 <= edit.last && edit.first <= last + 0.5);
  if (!missing.every(isChangedAgain) || !file.isWellFormed()) return false;
  for (const earlier of await changes.onTheWay(fork, target, file)) {
    if (missing.every(isAmong(await changes.edits(from, earlier.to)))) return true;
  }
  return false;
}

/**
 * The files in which the target has an edit that the branch once made and has taken back, as when
 * the branch went on after a squash. Git's own merge would leave such an edit standing. `earlier` is
 * a former tip of the branch.
 */
export async function takenBack(
  changes: Changes,
  fork: string,
  tip: string,
  target: string,
  earlier?: string,
): Promise<string[]> {
  const [theirs, steps, former] = await Promise.all([
    changes.between(fork, target),
    changes.onTheWay(fork, tip),
    earlier ? changes.between(earlier, tip).then((found) => found.values()) : [],
  ]);
  const suspects = [...steps, ...former].filter(({ file, from }) =>
    theirs.has(file) && from.id !== theirs.get(file)!.from.id
  );
  if (!suspects.length) return [];
  const own = await changes.between(fork, tip);
  const found = new Set<string>();
  for (const { file, from: once } of suspects) {
    if (found.has(file)) continue;
    const change = theirs.get(file)!;
    const [then, now, there] = await Promise.all(
      [once, own.get(file)?.to ?? change.from, change.to].map((version) =>
        changes.edits(change.from, version)
      ),
    );
    const [isKept, isThere] = [isAmong(now), isAmong(there)];
    if (then.some((edit) => isThere(edit) && !isKept(edit))) found.add(file);
  }
  return [...found];
}

/** Whether one of `targets` holds the commits of `tip` or their changes. `history` has them all. */
async function holds(
  history: History,
  changes: Changes,
  tip: string,
  targets: string[],
): Promise<boolean> {
  const hasContent = async (target: string) => {
    const fork = history.fork(tip, target);
    if (!fork || fork === target) return false;
    const [own, theirs] = await Promise.all([tip, target].map((to) => changes.between(fork, to)));
    if (!own.size || ![...own.keys()].every((file) => theirs.has(file))) return false;
    for (const [file, change] of own) {
      if (!await hasEdits(changes, change, theirs.get(file)!.to, fork, target)) return false;
    }
    // A single commit has nothing of its own to take back.
    return history.isOnlyParent(fork, tip) ||
      !(await takenBack(changes, fork, tip, target)).length;
  };
  if (targets.some((target) => history.fork(tip, target) === tip)) return true;
  for (const target of new Set(targets)) if (await hasContent(target)) return true;
  return false;
}

/** Whether one of the commits `targets` holds the commits of `tip` or their changes. */
export async function isHeldBy(git: Git, tip: string, targets: string[]): Promise<boolean> {
  return await holds(await History.read(git, [tip], targets), new Changes(git), tip, targets);
}

/** One reading of a repository, which answers for many tips. */
export interface Comparison {
  history: History;
  changes: Changes;
  /** The commits of the branches that were read, by their full names. */
  commits: Map<string, string>;
  /** Whether a real branch or one named in `more`, other than the refs in `own`, holds the work of `tip`. */
  isMerged(tip: string, own: string[], more: string[]): Promise<boolean>;
}

/** `refs` are the full names of the branches that will be asked about, besides the usual targets. */
export async function compare(git: Git, tips: string[], refs: string[]): Promise<Comparison> {
  const format = "--format=%(refname) %(objectname)";
  // A detached HEAD holds nothing for long.
  const checkedOut = await git.ask(["symbolic-ref", "-q", "HEAD"]);
  const usual = [...checkedOut ? [checkedOut] : [], ...TARGETS];
  const wanted = [...new Set([...refs, ...usual])];
  const lines = await git.lines(["for-each-ref", format, ...wanted]);
  const commits = new Map(lines.map((line) => line.split(" ") as [string, string]));
  const commitsOf = (names: string[]) => names.flatMap((ref) => commits.get(ref) ?? []);
  const history = await History.read(git, tips, commitsOf(wanted));
  const changes = new Changes(git);
  const isMerged = (tip: string, own: string[], more: string[]) => {
    const names = [...more.map(branchRef), ...usual].filter((ref) => !own.includes(ref));
    return holds(history, changes, tip, commitsOf(names));
  };
  return { history, changes, commits, isMerged };
}

export function branchRef(name: string): string {
  return `refs/heads/${name}`;
}

/** `Comparison.isMerged`, for one tip. */
export async function isMerged(
  git: Git,
  tip: string,
  own: string[],
  more: string[],
): Promise<boolean> {
  return await (await compare(git, [tip], more.map(branchRef))).isMerged(tip, own, more);
}
