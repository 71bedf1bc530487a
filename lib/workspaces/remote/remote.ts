import { Failure, quoted } from "../../system/error.ts";
import { digest } from "../../system/hash.ts";
import { processEnv } from "../../system/platform.ts";
import { sleep } from "../../system/time.ts";
import { type Git, type GitOutput, reasonIn, withoutSecrets } from "../../git/git.ts";
import { withRepositoryLock } from "../clone/locks.ts";
import type { Repository } from "../clone/repository.ts";
import { refs, type WorkspaceKey } from "../clone/layout.ts";
import { judgeAnswer } from "./decide.ts";

const SILENCE_SECONDS = 20;
/** On a terminal the user may be typing a password. */
const TERMINAL_SILENCE_SECONDS = 120;
const PUSH_ATTEMPTS = 4;
const NO_PROMPTS = { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never" };

export async function isRemote({ git }: Repository, name: string): Promise<boolean> {
  return (await git.lines(["remote"])).includes(name);
}

/** Only a remote's name is taken, since a URL could carry credentials into a record. */
export async function checkRemote({ git }: Repository, remote: string): Promise<void> {
  const known = await git.lines(["remote"]);
  if (known.includes(remote)) return;
  const shown = /^[\w.-]*$/.test(remote) ? quoted(remote) : "That";
  throw new Failure(
    "unknown_remote",
    `${shown} is not the name of a remote here (${known.join(", ") || "there is none"})`,
    { fix: "Add it with `git remote add`" },
  );
}

/** Runs a git command that uses the network, and ends it once it has been silent too long. */
async function contact(
  git: Git,
  args: string[],
  env: Record<string, string> = {},
): Promise<GitOutput> {
  const hasTerminal = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
  const seconds = Number(processEnv("CLEAT_REMOTE_TIMEOUT")) ||
    (hasTerminal ? TERMINAL_SILENCE_SECONDS : SILENCE_SECONDS);
  const output = await git.attempt(args, {
    env: { ...env, ...hasTerminal ? {} : NO_PROMPTS },
    // In a session of its own, ssh finds no terminal to ask on either.
    detached: !hasTerminal,
    timeoutMs: seconds * 1000,
    isSilenceLimit: true,
  });
  return output.wasCut
    ? { ...output, code: 1, stdout: "", stderr: `no answer for ${seconds} s` }
    : output;
}

const PROGRESS =
  /^(remote: )?(\w+ (objects|deltas)|Delta compression|Total \d|To \S+$|Done$|error: failed to push|hint:)/;

/** All that the server or a hook has said, without git's progress. */
function refusalIn({ stdout, stderr }: GitOutput): string {
  const lines = `${stderr}\n${stdout}`.split(/[\r\n]+/).filter((line) => !PROGRESS.test(line))
    .map((line) =>
      line.replace(/^remote:|^!\t.*\t\[.*?\] /, "").replace(/^\s*(fatal|error): /, "").trim()
    );
  return withoutSecrets(lines.filter(Boolean).slice(-12).join(" ")).slice(0, 1000);
}

function failure(remote: string, output: GitOutput, isReachable = false): Failure {
  if (judgeAnswer({ ...output, isReachable }) !== "refused") {
    const doubt = output.wasCut && isReachable ? ", or the pre-push hook is slow" : "";
    const message = `Cannot reach the remote ${remote}${doubt}: ${reasonIn(output.stderr)}`;
    return new Failure("remote_unreachable", message, { fix: "Try again", retryable: true });
  }
  const isLocal = isReachable && !output.stdout.includes("rejected]");
  return new Failure(
    "remote_refused",
    `The remote ${remote}${isLocal ? ", or the pre-push hook," : ""} refused: ${
      refusalIn(output) || "it gave no reason"
    }`,
    { fix: "cleat needs to read and write refs/cleat/ there" },
  );
}

/** Makes a fetch read the server that a push writes. In the environment, since a URL may hold a password. */
async function fromPushUrl(git: Git, remote: string): Promise<Record<string, string>> {
  const [given, read, written] = await Promise.all([
    git.ask(["config", "--get-all", `remote.${remote}.url`]),
    git.run(["remote", "get-url", "--", remote]),
    git.run(["remote", "get-url", "--push", "--", remote]),
  ]);
  if (!given || read === written) return {};
  const n = Number(processEnv("GIT_CONFIG_COUNT")) || 0;
  return {
    GIT_CONFIG_COUNT: `${n + 1}`,
    [`GIT_CONFIG_KEY_${n}`]: `url.${written}.insteadOf`,
    [`GIT_CONFIG_VALUE_${n}`]: given.split("\n")[0],
  };
}

/** What fails when a fetch meets a worktree that is half made, or another fetch. */
const LOCAL_CLASH =
  /bad object|worktrees\/|cannot lock|\.lock|did not send all|unable to update local/;

/** Fetches refs by name, so that the server lists no others. `ls-remote` would get them all. */
export async function fetchRefs(
  repository: Repository,
  remote: string,
  refspecs: string[],
  { env, prunes = true }: { env?: Record<string, string>; prunes?: boolean } = {},
): Promise<boolean> {
  const flags = [
    "--progress",
    prunes ? "--prune" : "--no-prune",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--no-recurse-submodules",
    "--refmap=",
  ];
  // Pruning tags is a setting that some users have, and no business of this fetch.
  const fetch = ({ git }: Repository) =>
    contact(git.with(`remote.${remote}.pruneTags=false`), [
      "fetch",
      ...flags,
      "--",
      remote,
      ...refspecs,
    ], env);
  // A dead server must not keep the repository's lock from everyone else.
  let output = refspecs[0].includes("refs/cleat/changes/*") ? undefined : await fetch(repository);
  if (!output || (output.code !== 0 && LOCAL_CLASH.test(output.stderr))) {
    output = await withRepositoryLock(repository, fetch);
  }
  if (output.code === 0 || /couldn't find remote ref/i.test(output.stderr)) {
    return output.code === 0;
  }
  throw failure(remote, output);
}

/** Fetches one workspace, or with `*` all. Resolves to the prefix of the refs that hold them here, if any do. */
export async function fetchChanges(
  repository: Repository,
  remote: string,
  key: WorkspaceKey,
): Promise<string | undefined> {
  const prefix = `refs/cleat/fetched/${digest(remote).slice(0, 8)}/`;
  const env = await fromPushUrl(repository.git, remote);
  return await fetchRefs(repository, remote, [`+${refs.change(key)}:${prefix}${key}`], { env })
    ? prefix
    : undefined;
}

/** What the remote has for a workspace now. Its objects are then here. */
export async function readRemoteHead(
  repository: Repository,
  remote: string,
  key: WorkspaceKey,
): Promise<string | null> {
  const prefix = await fetchChanges(repository, remote, key);
  return prefix ? await repository.git.run(["rev-parse", "--verify", prefix + key]) : null;
}

/** Sets a workspace's ref to `to` if it holds `from`, where `null` is no ref. Returns what it holds afterwards. */
export async function swapRemoteHead(
  repository: Repository,
  remote: string,
  key: WorkspaceKey,
  from: string | null,
  to: string | null,
): Promise<string | null> {
  const ref = refs.change(key);
  const flags = [
    "--progress",
    "--porcelain",
    "--no-follow-tags",
    "--no-signed",
    "--no-recurse-submodules",
    `--force-with-lease=${ref}:${from ?? ""}`,
  ];
  for (let attempt = 1;; attempt++) {
    const output = await contact(repository.git.with(`remote.${remote}.mirror=false`), [
      "push",
      ...flags,
      "--",
      remote,
      `${to ?? ""}:${ref}`,
    ]);
    if (output.code === 0) return to;
    // The push may have lost a race, or only its answer.
    const head = await readRemoteHead(repository, remote, key);
    if (head !== from) return head;
    // The server turns a push away while a rival's holds the ref's lock.
    const isContended = judgeAnswer({ ...output, isReachable: true }) === "contended";
    if (!isContended || attempt === PUSH_ATTEMPTS) throw failure(remote, output, true);
    await sleep(100 * attempt);
  }
}
