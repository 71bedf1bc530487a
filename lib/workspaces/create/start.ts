// What a new workspace starts from: a base, a branch of the user's, or a pull request.
import { asFailure, Failure, hasCode, quoted, unlessBug, usage } from "../../system/error.ts";
import { commandLine } from "../../system/shell.ts";
import type { Claim, Origin } from "../clone/claim.ts";
import { fetchRefs } from "../remote/remote.ts";
import type { Git } from "../../git/git.ts";
import { withRepositoryLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { branchOf } from "../clone/layout.ts";
import { chooseTarget, readBranches } from "../clone/target.ts";
import { parseRequest, remotesWith } from "./request.ts";

/** What a workspace starts from. Give at most one. */
export interface StartingPoint {
  /** A commit, by default HEAD. A workspace that exists keeps its own base. */
  base?: string;
  /** A branch to work on, of this clone or of a remote. cleat never deletes it. */
  branch?: string;
  /** A pull request or a merge request: its number, or the address of its page on a remote's server. */
  pr?: number | string;
}

export interface Start extends Origin {
  base: string;
  /** Where its branch begins. */
  tip: string;
  /** What `git pull` and `git push` are to follow. */
  upstream?: { remote: string; ref: string };
}

export function checkStart({ base, branch, pr }: StartingPoint, remote?: string | null): void {
  if ([base, branch, pr].filter((given) => given !== undefined).length > 1) {
    throw usage("Give only one of --base, --branch and --pr");
  }
  if (pr !== undefined) parseRequest(pr);
  if (remote && (branch ?? pr) !== undefined) {
    throw usage("A job on --remote has a branch of its own, so it takes no --branch or --pr");
  }
}

async function remotesOf(git: Git, ...first: string[]): Promise<string[]> {
  const all = await git.lines(["remote"]);
  return [...new Set([...first.filter((name) => all.includes(name)), ...all])];
}

async function fromBase({ here }: Repository, given = "HEAD"): Promise<Start> {
  const [base, { stdout: ref }] = await Promise.all([
    here.commitOf(given),
    given.includes("\0")
      ? { stdout: "" }
      : here.attempt(["rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", given]),
  ]);
  if (!base) {
    const fix = given === "HEAD" ? "Make a first commit" : "Fetch it, or give another --base";
    throw new Failure("unknown_base", `${quoted(given)} is no commit in this repository`, { fix });
  }
  const target = ref.match(/^refs\/(?:heads|remotes\/[^/]+)\/(.+)/)?.[1] ?? null;
  return { base, tip: base, givenBranch: null, pr: null, target };
}

/** Brings the branches that this clone follows up to date, as far as the remote can be reached. */
async function fetchTracked(repository: Repository, remote: string): Promise<void> {
  const refspecs = await repository.git.ask(["config", "--get-all", `remote.${remote}.fetch`]) ??
    "";
  const tracking = refspecs.split("\n").filter((each) => /^\^|:refs\/remotes\//.test(each));
  await fetchRefs(
    repository,
    remote,
    tracking.length ? tracking : [`+refs/heads/*:refs/remotes/${remote}/*`],
    { prunes: false },
  )
    .catch((error) =>
      repository.note(`${asFailure(error).problem}. Using its branches as they were last fetched`)
    );
}

/** Work that began elsewhere is for the repository's main line, whatever is checked out here. */
async function fromTip(
  repository: Repository,
  tip: string,
  own: string | null,
  remote: string | undefined,
): Promise<Omit<Start, "givenBranch" | "pr">> {
  const { git } = repository;
  const branches = await readBranches(git);
  const target = chooseTarget(branches, own, branches.usual, "main", "master");
  // The work may stand on commits that this clone has not seen: of the main line, or of another branch.
  if (remote) await fetchTracked(repository, remote);
  const theirs = target && remote && await git.commitOf(`refs/remotes/${remote}/${target.name}`);
  const fork = target &&
    await git.ask(["merge-base", tip, target.commit, ...theirs ? [theirs] : []]);
  return { base: fork ?? tip, tip, target: target?.name ?? null };
}

/** The latest commit of a remote's branch. One that was fetched before serves if that cannot be reached. */
async function fetchBranch(
  repository: Repository,
  remote: string,
  name: string,
): Promise<string | undefined> {
  const tracking = `refs/remotes/${remote}/${name}`;
  try {
    await fetchRefs(repository, remote, [`+refs/heads/${name}:${tracking}`]);
  } catch (error) {
    const isOffline = hasCode(error, "remote_unreachable") || hasCode(error, "remote_refused");
    if (!isOffline || !await repository.git.commitOf(tracking)) throw error;
    repository.note(`${error.problem}. Using ${remote}/${name} as it was last fetched`);
  }
  return await repository.git.commitOf(tracking);
}

async function fromBranch(repository: Repository, given: string): Promise<Start> {
  const { git, note } = repository;
  const unknown = (problem: string, fix?: string) =>
    new Failure("unknown_branch", problem, { fix });
  const isValid = !/^-|^HEAD$|\0/.test(given) &&
    (await git.attempt(["check-ref-format", `refs/heads/${given}`])).code === 0;
  if (!isValid) throw unknown(`${quoted(given)} cannot be the name of a branch`);
  const [{ local }, all] = await Promise.all([readBranches(git), remotesOf(git, "origin")]);
  const named = local.has(given) ? undefined : all.find((each) => given.startsWith(`${each}/`));
  const name = named ? given.slice(named.length + 1) : given;
  const remotes = named ? [named] : all;
  const tracked = await Promise.all(
    remotes.map((remote) => git.commitOf(`refs/remotes/${remote}/${name}`)),
  );
  const holders = remotes.filter((_, i) => tracked[i]);
  const start = async (tip: string, remote?: string): Promise<Start> => ({
    ...await fromTip(
      repository,
      tip,
      name,
      holders.length || !local.has(name) ? remote : undefined,
    ),
    givenBranch: name,
    pr: null,
    upstream: remote ? { remote, ref: `refs/heads/${name}` } : undefined,
  });

  const own = local.get(name);
  if (own) {
    const theirs = holders[0] && await fetchBranch(repository, holders[0], name);
    if (theirs && !await git.isAncestor(theirs, own.commit)) {
      note(`${name} lacks commits of ${holders[0]}/${name}. To get them: git pull`);
    }
    return await start(own.commit, holders[0] ?? remotes[0]);
  }
  if (holders.length > 1 && holders[0] !== "origin") {
    throw new Failure("ambiguous", `${holders.join(" and ")} both have a branch ${name}`, {
      fix: `Give --branch ${holders[0]}/${name}`,
    });
  }
  for (const remote of new Set([...holders, ...remotes])) {
    const tip = await fetchBranch(repository, remote, name);
    if (tip) return await start(tip, remote);
  }
  throw unknown(
    `There is no branch ${quoted(name)} here${remotes.map((each) => ` or on ${each}`).join("")}`,
    "Check the name, or make it with `git branch`",
  );
}

/** Fetches the commit of a remote's ref, and leaves no ref for it here. */
async function fetchCommit(
  repository: Repository,
  remote: string,
  ref: string,
): Promise<string | undefined> {
  const fetched = `refs/cleat/fetched/requests/${crypto.randomUUID()}`;
  if (!await fetchRefs(repository, remote, [`+${ref}:${fetched}`])) return undefined;
  const commit = await repository.git.commitOf(fetched);
  await repository.git.updateRefs(`delete ${fetched}`);
  return commit;
}

/** A request's ref takes no push, and git does not tell its branch. Only one at the same commit can be it. */
async function howToPush(git: Git, remote: string, { tip, target }: Start): Promise<string> {
  const twins = await git.lines([
    "for-each-ref",
    `--points-at=${tip}`,
    "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=3)%(end)",
    `refs/remotes/${remote}`,
  ]);
  return twins.length === 1 && twins[0] !== target
    ? commandLine("posix", ["git", "push", remote, `HEAD:${twins[0]}`])
    : "git push URL HEAD:BRANCH, with the repository and the branch that the request's page names";
}

/** In a fork the requests are those of `upstream`. */
async function fromRequest(repository: Repository, given: number | string): Promise<Start> {
  const { git, note } = repository;
  const pr = parseRequest(given).number;
  const remotes = await remotesWith(git, given, await remotesOf(git, "upstream", "origin"));
  for (const remote of remotes) {
    for (const ref of [`refs/pull/${pr}/head`, `refs/merge-requests/${pr}/head`]) {
      const tip = await fetchCommit(repository, remote, ref);
      if (!tip) continue;
      const from = await fromTip(repository, tip, null, remote);
      const start = { ...from, givenBranch: null, pr, upstream: { remote, ref } };
      const push = await howToPush(git, remote, start);
      note(`Starting from ${ref} of ${remote}, which \`git pull\` follows. To push: ${push}`);
      return start;
    }
  }
  throw new Failure(
    "unknown_branch",
    remotes.length
      ? `${remotes.join(" and ")} ${remotes.length > 1 ? "have" : "has"} no pull request ${pr}`
      : "This repository has no remote to fetch a pull request from",
  );
}

export function resolveStart(
  repository: Repository,
  { base, branch, pr }: StartingPoint,
): Promise<Start> {
  if (branch !== undefined) return fromBranch(repository, branch);
  return pr === undefined ? fromBase(repository, base) : fromRequest(repository, pr);
}

/** Whether a workspace is on what a later request names. One that names nothing takes any. */
export async function isOn(
  { git }: Repository,
  held: Origin & Pick<Claim, "identity">,
  { branch, pr }: StartingPoint,
): Promise<boolean> {
  const own = held.givenBranch ?? branchOf(held.identity);
  if (pr !== undefined) {
    const { number, place } = parseRequest(pr);
    if (number !== held.pr || !place) return number === held.pr;
    // A fork and its upstream count their requests apart.
    const remotes = await remotesWith(git, pr, await remotesOf(git));
    const followed = await git.ask(["config", `branch.${own}.remote`]);
    return !followed || remotes.includes(followed);
  }
  return branch === undefined || branch === own ||
    (await remotesOf(git)).some((remote) => branch === `${remote}/${own}`);
}

/** Lets a plain `git pull` and `git push` work. An upstream that the user has set stays. */
export async function follow(
  unlocked: Repository,
  branch: string,
  { upstream, givenBranch }: Start,
): Promise<void> {
  if (!upstream) return;
  // Git does not wait for the lock of its config.
  await withRepositoryLock(unlocked, async ({ git }) => {
    if (givenBranch && await git.ask(["config", `branch.${branch}.merge`])) return;
    await git.run(["config", "--", `branch.${branch}.remote`, upstream.remote]);
    await git.run(["config", "--", `branch.${branch}.merge`, upstream.ref]);
  });
}

/** Tells whoever comes back to a branch or a request that its remote has gone on. */
export async function mentionNews(repository: Repository, claim: Claim): Promise<void> {
  const { git, note } = repository;
  const [remote, ref] = await Promise.all(
    ["remote", "merge"].map((key) => git.ask(["config", `branch.${claim.branch}.${key}`])),
  );
  if (!remote || !ref) return;
  const theirs = await fetchCommit(repository, remote, ref).catch(unlessBug);
  if (!theirs) return;
  const range = `refs/heads/${claim.branch}..${theirs}`;
  const { stdout } = await git.attempt(["rev-list", "-1", range, "--"]);
  if (stdout) note(`${claim.branch} lacks commits of ${ref} on ${remote}. To get them: git pull`);
}

/** Tells whoever may have meant a branch that the name has made a new one. */
export async function mentionNamesake({ git, note }: Repository, claim: Claim): Promise<void> {
  const { workspaceName, scheme } = claim.identity;
  if (scheme !== "from-name" || claim.givenBranch || claim.pr) return;
  const name = workspaceName.replaceAll("+", "/");
  const patterns = [`refs/heads/${name}`, `refs/remotes/*/${name}`, `refs/remotes/${name}`];
  const found = (await git.lines(["for-each-ref", "--format=%(refname)", ...patterns]))
    .some((ref) => ref.endsWith(`/${name}`));
  if (!found) return;
  note(
    `${name} is also a branch, but this workspace has the new one ${claim.branch}. ` +
      `To work on ${name}, remove the workspace and give --branch ${name}`,
  );
}
