// Whether a branch's work has landed. After a squash or a rebase the target has other commits, so
// the proof is by content: both sides are compared with the commit where they parted, and each edit
// of the branch must be one of the target's, on the same lines of the same file. It only reads.
import type { Git } from "./git.ts";

/** Where finished work lands, besides the main checkout's branch. */
const TARGETS = [
  "refs/remotes/origin/HEAD",
  "refs/remotes/origin/main",
  "refs/remotes/origin/master",
  "refs/heads/main",
  "refs/heads/master",
];

/** A file with a larger diff is compared as a whole, rather than being held in memory. */
const MAX_DIFF_BYTES = 32 * 1024 * 1024;

/** How many of the target's versions of one file are tried. Landed work is among the first. */
const MAX_VERSIONS = 100;

/** The commits of the branches that can hold `own`'s work. A detached HEAD holds nothing for long. */
export async function targetsFor(git: Git, own: string[], more: string[] = []): Promise<string[]> {
  const checkedOut = await git.ask(["symbolic-ref", "-q", "HEAD"]);
  const names = [
    ...more.map((name) => `refs/heads/${name}`),
    ...checkedOut ? [checkedOut] : [],
    ...TARGETS,
  ].filter((ref) => !own.includes(ref));
  return await git.lines(["rev-list", "--no-walk", "--ignore-missing", ...names, "--"]);
}

/** One state of a file. Both are zeros for a file that is not there. */
interface Version {
  mode: string;
  id: string;
}

interface FileChange {
  file: string;
  from: Version;
  to: Version;
}

/** What takes the place of the lines `first` to `last`. New lines go between two, as at 7.5. */
interface Edit {
  first: number;
  last: number;
  text: string;
}

async function readChanges(git: Git, args: string[], input?: string): Promise<FileChange[]> {
  const flags = ["-r", "-z", "--no-renames", "--no-commit-id", "--ignore-submodules=none"];
  const fields = await git.list(["diff-tree", ...flags, ...args], { input });
  return fields.flatMap((field, i) => {
    if (i % 2) return [];
    const [oldMode, mode, oldId, id] = field.slice(1).split(" ");
    return { file: fields[i + 1], from: { mode: oldMode, id: oldId }, to: { mode, id } };
  });
}

async function changesBetween(
  git: Git,
  from: string,
  to: string,
): Promise<Map<string, FileChange>> {
  return new Map((await readChanges(git, [from, to])).map((change) => [change.file, change]));
}

/** What each commit changes that comes after `from` and leads to `to`, oldest first. */
async function changesOnTheWay(
  git: Git,
  from: string,
  to: string,
  file?: string,
): Promise<FileChange[]> {
  const only = ["--", ...file === undefined ? [] : [`:(top,literal)${file}`]];
  const commits = await git.lines([
    "rev-list",
    "--reverse",
    "--ancestry-path",
    `${from}..${to}`,
    ...only,
  ]);
  const wanted = file === undefined ? commits : commits.slice(0, MAX_VERSIONS);
  return await readChanges(git, ["--stdin", ...only], wanted.map((id) => `${id}\n`).join(""));
}

async function editsBetween(git: Git, from: Version, to: Version): Promise<Edit[]> {
  const whole = [{ first: -1, last: Infinity, text: `${to.mode} ${to.id}` }];
  if (from.mode === to.mode && from.id === to.id) return [];
  if (![from, to].every(({ mode }) => mode.startsWith("100"))) return whole;
  const plain = ["--no-ext-diff", "--no-textconv", "--no-color", "--diff-algorithm=myers"];
  const args = ["diff", ...plain, "--text", "-U0", "--inter-hunk-context=0", from.id, to.id];
  const diff = await git.bytes(args, MAX_DIFF_BYTES);
  if (!diff) return whole;
  // Any single-byte encoding keeps all bytes apart.
  const [, ...hunks] = new TextDecoder("latin1").decode(diff).split(/(?<=\n)@@ -/);
  const edits = hunks.map((hunk) => {
    const [line, count = 1] = hunk.slice(0, hunk.indexOf(" ")).split(",").map(Number);
    const [first, last] = count ? [line, line + count - 1] : [line + 0.5, line + 0.5];
    return { first, last, text: hunk.slice(hunk.indexOf("\n")) };
  });
  return from.mode === to.mode ? edits : [{ first: -1, last: -1, text: to.mode }, ...edits];
}

/** A test for whether an edit is one of `edits`. */
function isAmong(edits: Edit[]): (edit: Edit) => boolean {
  const keyOf = ({ first, last, text }: Edit) => `${first} ${last} ${text}`;
  const keys = new Set(edits.map(keyOf));
  return (edit) => keys.has(keyOf(edit));
}

/** Whether the target has made a file's edits. It may have changed those lines again, but not back. */
async function hasEdits(
  git: Git,
  { file, from, to }: FileChange,
  now: Version,
  fork: string,
  target: string,
): Promise<boolean> {
  if (now.id === to.id && now.mode === to.mode) return true;
  const [own, theirs] = await Promise.all([to, now].map((each) => editsBetween(git, from, each)));
  const isThere = isAmong(theirs);
  const missing = own.filter((edit) => !isThere(edit));
  if (!missing.length) return true;
  const isChangedAgain = (edit: Edit) =>
    theirs.some(({ first, last }) => first - 0.5 <= edit.last && edit.first <= last + 0.5);
  if (!missing.every(isChangedAgain) || !file.isWellFormed()) return false;
  for (const earlier of await changesOnTheWay(git, fork, target, file)) {
    if (missing.every(isAmong(await editsBetween(git, from, earlier.to)))) return true;
  }
  return false;
}

/**
 * The files in which the target has an edit that the branch once made and has taken back, as when
 * the branch went on after a squash. Git's own merge would leave such an edit standing. `earlier` is
 * a former tip of the branch.
 */
export async function takenBack(
  git: Git,
  fork: string,
  tip: string,
  target: string,
  earlier?: string,
): Promise<string[]> {
  const [theirs, steps, former] = await Promise.all([
    changesBetween(git, fork, target),
    changesOnTheWay(git, fork, tip),
    earlier ? readChanges(git, [earlier, tip]) : [],
  ]);
  const suspects = [...steps, ...former].filter(({ file, from }) =>
    theirs.has(file) && from.id !== theirs.get(file)!.from.id
  );
  if (!suspects.length) return [];
  const own = await changesBetween(git, fork, tip);
  const found = new Set<string>();
  for (const { file, from: once } of suspects) {
    if (found.has(file)) continue;
    const change = theirs.get(file)!;
    const [then, now, there] = await Promise.all(
      [once, own.get(file)?.to ?? change.from, change.to].map((version) =>
        editsBetween(git, change.from, version)
      ),
    );
    const [isKept, isThere] = [isAmong(now), isAmong(there)];
    if (then.some((edit) => isThere(edit) && !isKept(edit))) found.add(file);
  }
  return [...found];
}

async function hasContent(git: Git, tip: string, target: string): Promise<boolean> {
  const fork = await git.ask(["merge-base", target, tip]);
  if (!fork) return false;
  const [own, theirs] = await Promise.all([tip, target].map((to) => changesBetween(git, fork, to)));
  if (!own.size || ![...own.keys()].every((file) => theirs.has(file))) return false;
  for (const [file, change] of own) {
    if (!await hasEdits(git, change, theirs.get(file)!.to, fork, target)) return false;
  }
  return !(await takenBack(git, fork, tip, target)).length;
}

/** Whether one of the commits `targets` holds the commits of `tip` or their changes. */
export async function isHeldBy(git: Git, tip: string, targets: string[]): Promise<boolean> {
  for (const target of targets) if (await git.isAncestor(tip, target)) return true;
  for (const target of targets) if (await hasContent(git, tip, target)) return true;
  return false;
}

/** Whether a real branch or one named in `more`, other than the refs in `own`, holds the work of `tip`. */
export async function isMerged(
  git: Git,
  tip: string,
  own: string[],
  more: string[],
): Promise<boolean> {
  return await isHeldBy(git, tip, await targetsFor(git, own, more));
}
