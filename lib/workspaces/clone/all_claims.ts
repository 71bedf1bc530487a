import { parseTreePath } from "../../git/tree_paths.ts";
import { isSamePath } from "../../system/platform.ts";
import { type Claim, claimIn } from "./claim.ts";
import { keyForName, refs, type WorkspaceKey } from "./layout.ts";
import type { Repository } from "./repository.ts";

/** A clone's claims, as of one moment. */
export interface Claims {
  keys: WorkspaceKey[];
  /** The claim that makes the worktree at `path` cleat's. One that cannot be read throws. */
  at(path: string): Claim | undefined;
}

/** In one git call, however many there are. */
export async function readClaims(repository: Repository): Promise<Claims> {
  const prefix = refs.claim("");
  const format = "--format=%(refname)%00%(objectname)%00%(tree)%00%(parent)%00%(contents:body)%00";
  const text = await repository.git.run(["for-each-ref", `${format}%00`, prefix]);
  const commits = new Map(
    `${text}\n`.split("\0\0\n").slice(0, -1).map((entry) => {
      const [ref, id, tree, parents, body] = entry.split("\0");
      return [ref.slice(prefix.length), { id, tree, parents: parents.split(" "), body }];
    }),
  );
  const at = (path: string) => {
    const place = parseTreePath(path);
    const key = place && keyForName(place.namespace, place.name);
    const commit = key && commits.get(key);
    const claim = commit ? claimIn(repository, commit, key, refs.claim(key)) : undefined;
    return isSamePath(claim?.path, path) ? claim : undefined;
  };
  return { keys: [...commits.keys()], at };
}
