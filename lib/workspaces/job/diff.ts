// All of a job's work, committed or not, against where it left its target.
import { Failure } from "../../base/error.ts";
import { exists, TEMP_SUFFIX } from "../../base/files.ts";
import type { Claim } from "../claim.ts";
import { branchNow } from "../git/reflog.ts";
import type { Repository } from "../git/repository.ts";
import { refs } from "../layout.ts";
import { noWorkspace } from "../save/checkpoint.ts";
import { type Contents, contentsAt, readContents, readSnapshot } from "../save/snapshot.ts";
import { finishedTree } from "../tree.ts";
import { forkOf, readBranches, targetOf } from "./target.ts";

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

/** A job's work. `git diff <from> <to>` shows it too. */
export interface Diff {
  /** The commit where it left its target. */
  from: string;
  /** A tree with its files as they are now, untracked ones included. */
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
}

const MAX_PATCH_MIB = 128;

/** It takes no lock, so that it answers during a set-up. A removed workspace shows what was saved. */
async function workOf(repository: Repository, claim: Claim): Promise<Contents> {
  const { git, note } = repository;
  const tree = finishedTree(repository, claim);
  if (tree && exists(tree.path)) {
    const contents = await readContents(git.with("status.showUntrackedFiles=normal"), tree, {
      onlyShown: true,
      indexName: `${crypto.randomUUID()}${TEMP_SUFFIX}`,
    });
    for (const folder of contents.nested) note(`Left out ${folder}, a repository of its own`);
    return contents;
  }
  const { tip } = await branchNow(git, claim);
  const saved = await readSnapshot(git, refs.checkpoint(claim.slot));
  if (!tip && !saved) throw noWorkspace();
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

export async function diff(
  repository: Repository,
  claim: Claim,
  { stat, binary }: DiffOptions,
): Promise<Diff> {
  const { git } = repository;
  const [{ head, workTree: to }, branches] = await Promise.all([
    workOf(repository, claim),
    readBranches(git),
  ]);
  const from = (await forkOf(git, head, claim.base, targetOf(repository, branches, claim)))!;
  const args = ["diff-tree", "-r", "-M", from, to];
  const [numbers, patch] = await Promise.all([
    git.list([...args, "--numstat", "-z"]),
    stat ? null : git.bytes([...args, binary ? "--binary" : "-p"], MAX_PATCH_MIB * 1024 * 1024),
  ]);
  if (patch !== undefined) return { from, to, files: parseNumstat(numbers), patch };
  throw new Failure("too_large", `The patch is over ${MAX_PATCH_MIB} MiB`, {
    fix: `Give --stat, or run \`git diff ${from} ${to}\``,
  });
}
