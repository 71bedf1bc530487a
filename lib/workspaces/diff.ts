// All of a job's work, committed or not, against where it left its target.
import { allOf, Failure, quoted } from "../system/error.ts";
import { exists } from "../system/files.ts";
import type { Claim } from "./clone/claim.ts";
import type { Tree } from "../git/admin.ts";
import type { Git } from "../git/git.ts";
import { branchNow } from "./clone/reflog.ts";
import type { Repository } from "./clone/repository.ts";
import { withScratchObjects } from "./clone/scratch.ts";
import { refs } from "./clone/layout.ts";
import { noWorkspace } from "./checkpoint.ts";
import { type Contents, contentsAt, readContents, readSnapshot } from "./tree/snapshot.ts";
import { finishedTree } from "./tree/tree.ts";
import { forkOf, readBranches, targetOf } from "./clone/target.ts";

/** One file that a job changes. */
export interface FileChange {
  /** From the top of the tree. */
  path: string;
  /** Its earlier path, if it was renamed. */
  renamedFrom: string | null;
  /** How many lines it gains, or `null` for a binary file. */
  added: number | null;
  /** How many it loses, or `null` for a binary file. */
  deleted: number | null;
}

/** A job's work. */
export interface Diff {
  /** The commit where it left its target, or the base that was given. */
  from: string;
  /** The id of the tree of its files, untracked ones too. Git has it once they are committed or in a checkpoint. */
  to: string;
  /** What it changes. */
  files: FileChange[];
  /** The patch as git prints it, or `null` if only the files were asked for. */
  patch: Uint8Array | null;
}

/** What a diff is to hold. */
export interface DiffOptions {
  /** Only the files, and no patch. */
  stat?: boolean;
  /** The contents of binary files too, so that the patch applies. */
  binary?: boolean;
  /** Start where the job left this branch or commit, and not its target. */
  base?: string;
}

const MAX_PATCH_MIB = 128;

/** It takes no lock, so that it answers during a set-up. A removed workspace shows what was saved. */
async function workOf(
  repository: Repository,
  claim: Claim,
  strays: Tree[],
  indexCopy: string,
): Promise<Contents> {
  const { git, note } = repository;
  const tree = strays.find(({ path }) => path === claim.path) ?? finishedTree(repository, claim);
  if (tree && exists(tree.path)) {
    const contents = await readContents(git, tree, { onlyShown: true, indexCopy });
    for (const folder of contents.nested) note(`Left out ${folder}, a repository of its own`);
    return contents;
  }
  const { tip } = await branchNow(git, claim);
  const saved = await readSnapshot(git, refs.checkpoint(claim.key));
  if (!tip && !saved) throw noWorkspace(claim.identity.workspaceName);
  note(`${claim.path} has been removed, so this is its saved work`);
  return saved && (!tip || !saved.branch || saved.head === tip)
    ? saved
    : await contentsAt(git, tip!);
}

function parseNumstat(fields: string[]): FileChange[] {
  const changes: FileChange[] = [];
  for (let i = 0; i < fields.length; i++) {
    const [, plus, minus, path] = fields[i].match(/^(\S+)\t(\S+)\t(.*)/s)!;
    const [added, deleted] = [plus, minus].map((count) => count === "-" ? null : Number(count));
    const renamedFrom = path ? null : fields[++i];
    changes.push({ path: path || fields[++i], renamedFrom, added, deleted });
  }
  return changes;
}

async function between(
  git: Git,
  from: string,
  to: string,
  { stat, binary }: DiffOptions,
): Promise<Diff> {
  const args = ["diff-tree", "-r", "-M", from, to];
  const patch = stat
    ? null
    : await git.bytes([...args, binary ? "--binary" : "-p"], MAX_PATCH_MIB * 1024 * 1024);
  if (patch === undefined) {
    throw new Failure("too_large", `The patch is over ${MAX_PATCH_MIB} MiB`, {
      fix: "Give --stat to see which files are large",
    });
  }
  return { from, to, files: parseNumstat(await git.list([...args, "--numstat", "-z"])), patch };
}

/** `HEAD` is the job's own, and so leaves only what is not committed. */
async function forkFrom(
  { git }: Repository,
  claim: Claim,
  head: string,
  base: string,
): Promise<string> {
  const commit = await git.commitOf(base.replace(/^(HEAD|@)(?=$|[~^])/, head));
  const fork = commit && await git.ask(["merge-base", commit, head]);
  if (fork) return fork;
  const cause = commit ? `shares no history with ${claim.branch}` : "is no branch, tag or commit";
  throw new Failure("not_found", `${quoted(base)} ${cause}`, { fix: "Give another --base" });
}

/** `strays` are the trees that a move has cut off, which only a command that writes links again. */
export function diff(
  repository: Repository,
  claim: Claim,
  strays: Tree[],
  options: DiffOptions,
): Promise<Diff> {
  return withScratchObjects(repository, async (git, scratch) => {
    const [{ head, workTree: to }, branches] = await allOf([
      workOf({ ...repository, git }, claim, strays, `${scratch}/index`),
      readBranches(git),
    ]);
    const from = options.base === undefined
      ? (await forkOf(git, head, claim.base, targetOf(repository, branches, claim)))!
      : await forkFrom(repository, claim, head, options.base);
    return await between(git, from, to, options);
  });
}

/** The same for a worktree that is no workspace, since the commit `from`. */
export function diffOfTree(repository: Repository, tree: Tree, from: string): Promise<Diff> {
  return withScratchObjects(repository, async (git, scratch) => {
    const options = { onlyShown: true, indexCopy: `${scratch}/index` };
    return await between(git, from, (await readContents(git, tree, options)).workTree, {});
  });
}
