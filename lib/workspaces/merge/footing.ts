// A job may stand on commits that its target lacks. `diff` does not show those, so a merge never
// lands them unawares.
import { Failure } from "../../base/error.ts";
import { commandLine } from "../../base/shell.ts";
import { someOf } from "../../base/text.ts";
import type { Claim } from "../claim.ts";
import { isHeldBy } from "../git/merged.ts";
import type { Repository } from "../git/repository.ts";
import { type Branch, forkOf } from "../job/target.ts";

export interface Footing {
  /** Where the job's own commits begin. */
  fork: string;
  /**
   * `replaced`: the target has that work under other ids, as after a squash of the job below.
   * `published`: a remote's copy of the target has the commits.
   */
  kind: "replaced" | "published";
}

/** `undefined` where the job is merged with all of its history. */
export async function footingOf(
  { git, note }: Repository,
  claim: Claim,
  tip: string,
  target: Branch,
  isChosen: boolean,
): Promise<Footing | undefined> {
  const fork = await forkOf(git, tip, claim.base, target);
  if (!fork || await git.isAncestor(fork, target.commit)) return undefined;
  if (await isHeldBy(git, fork, [target.commit])) return { fork, kind: "replaced" };
  const copies = [`refs/remotes/*/${target.name}`, ...target.upstream ? [target.upstream] : []];
  const [subjects, [copy]] = await Promise.all([
    git.lines(["rev-list", "--oneline", `${target.commit}..${fork}`, "--"]),
    git.lines(["for-each-ref", "--format=%(refname:short)", `--contains=${fork}`, ...copies]),
  ]);
  const problem = `The job stands on commits that ${target.name} lacks (${someOf(subjects, 3)})`;
  if (copy || isChosen) {
    note(`${problem}. They land too${copy ? `, as ${copy} has them` : ""}`);
    return copy ? { fork, kind: "published" } : undefined;
  }
  const rebase = ["git", "rebase", "--onto", target.name, fork.slice(0, 12)];
  throw new Failure("foreign_commits", `${problem}, so nothing was changed`, {
    fix: `Name the target with --into to land them too, or drop them in the workspace: ${
      commandLine("posix", rebase)
    }`,
  });
}
