// The branch that a job's work is to land on.
import { localStateOf } from "./local_state.ts";
import type { Claim } from "./claim.ts";
import type { Git } from "../../git/git.ts";
import type { Repository } from "./repository.ts";

export interface Branch {
  name: string;
  commit: string;
  /** The worktree that has it checked out. */
  checkout: string | undefined;
  /** The full name of its upstream, which may not exist. */
  upstream: string | undefined;
}

export interface Branches {
  local: Map<string, Branch>;
  /** The branch of the main checkout, and the default branch of origin. */
  current: string | undefined;
  usual: string | undefined;
}

export async function readBranches(git: Git): Promise<Branches> {
  const format = "%(refname)%00%(objectname)%00%(worktreepath)%00%(upstream)%00%(HEAD)%00%(symref)";
  const text = await git.run([
    "for-each-ref",
    `--format=${format}%00`,
    "refs/heads",
    "refs/remotes/origin/HEAD",
  ]);
  const found: Branches = { local: new Map(), current: undefined, usual: undefined };
  for (const line of `${text}\n`.split("\0\n").slice(0, -1)) {
    const [ref, commit, checkout, upstream, mark, symref] = line.split("\0");
    const name = ref.match(/^refs\/heads\/(.*)/)?.[1];
    if (!name) found.usual = symref.replace("refs/remotes/origin/", "");
    else {
      found.local.set(name, {
        name,
        commit,
        checkout: checkout || undefined,
        upstream: upstream || undefined,
      });
    }
    if (mark === "*") found.current = name;
  }
  return found;
}

/** The first of `wanted` that exists and is not `own`, or else the repository's main line. */
export function chooseTarget(
  { local, current, usual }: Branches,
  own: string | null,
  ...wanted: (string | null | undefined)[]
): Branch | undefined {
  return [...wanted, current, usual, "main", "master"]
    .flatMap((name) => name && name !== own ? local.get(name) ?? [] : [])[0];
}

/** The branches that a job was made from and merged into. */
export function namedTargets(repository: Repository, claim: Claim): string[] {
  return [claim.target, localStateOf(repository, claim).mergedInto].filter((name) => name !== null);
}

export function targetOf(
  repository: Repository,
  branches: Branches,
  claim: Claim,
): Branch | undefined {
  return chooseTarget(branches, claim.branch, ...namedTargets(repository, claim));
}

/** Where the job's own work begins: not in its base, its target or what that follows. */
export async function forkOf(
  git: Git,
  head: string,
  base: string | undefined,
  target: Branch | undefined,
): Promise<string | undefined> {
  const others = [base, target?.commit].filter((id) => id !== undefined);
  const ask = async (ids: string[]) =>
    ids.length ? (await git.attempt(["merge-base", head, ...ids])).stdout : "";
  return target?.upstream && await ask([...others, target.upstream]) || await ask(others) || base;
}
