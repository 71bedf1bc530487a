import type { Git } from "./git.ts";

// Records that must travel with a repository are commits, with JSON as the body of the message.

/** A machine that only runs jobs often has no git identity. */
export const IDENTITY = {
  GIT_AUTHOR_NAME: "cleat",
  GIT_AUTHOR_EMAIL: "cleat@localhost",
  GIT_COMMITTER_NAME: "cleat",
  GIT_COMMITTER_EMAIL: "cleat@localhost",
};

export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  body: string;
}

export function writeCommit(
  git: Git,
  tree: string,
  parents: string[],
  subject: string,
  body?: string,
): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", ...parents.flatMap((id) => ["-p", id]), tree];
  return git.run(args, { env: IDENTITY, input: `cleat: ${subject}\n${body ? `\n${body}` : ""}` });
}

/** The commit that one of cleat's own refs or ids names, if it exists. */
export async function readCommit(git: Git, revision: string): Promise<Commit | undefined> {
  const args = ["rev-list", "--no-walk", "--ignore-missing", "--format=%T%n%P%n%b", revision, "--"];
  const [header, tree, parents, ...body] = (await git.run(args)).split("\n");
  if (!header) return undefined;
  return { id: header.split(" ")[1], tree, parents: parents.split(" "), body: body.join("\n") };
}
