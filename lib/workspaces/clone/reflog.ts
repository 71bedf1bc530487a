// What the reflogs tell about a workspace's branch.
import type { Claim } from "./claim.ts";
import type { Git } from "../../git/git.ts";

export interface ReflogEntry {
  commit: string;
  ref: string;
  /** In Unix seconds. */
  time: number;
  message: string;
}

/** The reflogs of some revisions, the latest entry first. One that does not exist has none. */
export async function readReflogs(git: Git, ...revisions: string[]): Promise<ReflogEntry[]> {
  const format = ["--no-show-signature", "--date=unix", "--format=%H %gD %gs"];
  const lines = await git.lines([
    "log",
    "--walk-reflogs",
    "--ignore-missing",
    ...format,
    ...revisions,
    "--",
  ]);
  return lines.flatMap((line) => {
    const [, commit, ref, time, message] = line.match(/^(\w+) (\S+)@\{(\d+)\} ?(.*)/s) ?? [];
    return commit ? { commit, ref, time: Number(time), message } : [];
  });
}

/** The workspace's branch under the name that it has now. It may not exist. */
export async function branchNow(
  git: Git,
  { id, branch }: Claim,
): Promise<{ name: string; tip?: string }> {
  const tip = await git.commitOf(`refs/heads/${branch}`);
  if (tip) return { name: branch, tip };
  const message = `Branch: renamed refs/heads/${branch} to `;
  const [latest] =
    (await readReflogs(git, "--branches", "--fixed-strings", `--grep-reflog=${message}`))
      .sort((a, b) => b.time - a.time);
  // An earlier job of the same name may have left such a branch too.
  if (!latest || latest.time < Number(await git.run(["show", "-s", "--format=%ct", id]))) {
    return { name: branch };
  }
  const name = latest.ref.replace(/^refs\/heads\//, "");
  return { name, tip: await git.commitOf(`refs/heads/${name}`) };
}

/** The commits that were made in the job. Moving its branch along with another makes none. */
export function ownCommits(entries: ReflogEntry[], { base, pr }: Claim): Set<string> {
  const isOwn = ({ commit, message }: ReflogEntry) =>
    /^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|reword|squash|fixup|continue)\)|Merge made by/
      .test(message) ||
    // cleat has put it there: from a request, the trash, another machine or a merge.
    (/^cleat( merge)?$/.test(message) && commit !== base) ||
    (pr !== null && /^pull( -\S+)*: Fast-forward/.test(message));
  return new Set(entries.filter(isOwn).map(({ commit }) => commit));
}
