import { treeAt } from "../../git/admin.ts";
import { type Git, gitFailure } from "../../git/git.ts";
import { parseTreePath } from "../../git/tree_paths.ts";
import { fileInfo } from "../../system/files.ts";
import { realPath } from "../../system/path.ts";
import { sleep } from "../../system/time.ts";
import { isSamePath } from "../../system/platform.ts";
import { type Claim, readClaim } from "./claim.ts";
import { keyForName } from "./layout.ts";
import { localStateOf } from "./local_state.ts";
import type { Repository } from "./repository.ts";

export interface Worktree {
  path: string;
  head: string;
  branch: string | null;
}

const LIST_ATTEMPTS = 40;

/** It takes no lock, which would be a write. Git fails for the moment in which it adds a worktree. */
async function readWorktrees(git: Git): Promise<string> {
  const args = ["worktree", "list", "--porcelain", "-z"];
  for (let attempt = 1;; attempt++, await sleep(50)) {
    const output = await git.attempt(args);
    if (output.code === 0) return output.stdout;
    if (attempt === LIST_ATTEMPTS || !output.stderr.includes("worktrees/")) {
      throw gitFailure(args, output);
    }
  }
}

/** Every worktree of the repository, the main checkout first. */
export async function listWorktrees(repository: Repository): Promise<Worktree[]> {
  const text = await readWorktrees(repository.git);
  return text.split("\0\0").flatMap((entry, i) => {
    const field = (start: string) =>
      entry.split("\0").find((line) => line.startsWith(start))?.slice(start.length);
    const [path, head] = [field("worktree "), field("HEAD ")];
    if (!path || !head) return [];
    return {
      path: i ? realPath(path) : repository.main,
      head,
      branch: field("branch refs/heads/") ?? null,
    };
  });
}

/** The claim that makes the worktree at `path` cleat's. */
export async function claimAt(repository: Repository, path: string): Promise<Claim | undefined> {
  const place = parseTreePath(path);
  const claim = place && await readClaim(repository, keyForName(place.namespace, place.name));
  return isSamePath(claim?.path, path) ? claim : undefined;
}

/** When git or cleat last did something in the worktree, or a `changed` file was written, in epoch milliseconds. */
export function lastUse(
  repository: Repository,
  path: string,
  changed: string[],
  claim?: Claim,
): number {
  const admin = treeAt(repository.commonDir, path)?.admin ?? repository.commonDir;
  return [`${admin}/HEAD`, `${admin}/index`, ...changed.map((file) => `${path}/${file}`)]
    .reduce(
      (latest, file) => Math.max(latest, fileInfo(file)?.mtime?.getTime() ?? 0),
      claim ? Date.parse(localStateOf(repository, claim).usedAt) : 0,
    );
}
