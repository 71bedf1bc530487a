import { Failure, quoted } from "../../base/error.ts";
import { digest } from "../../base/hash.ts";
import { processEnv } from "../../base/platform.ts";
import { sleep } from "../../base/time.ts";
import { type Git, type GitOutput, reasonIn } from "../git/git.ts";
import { withRepositoryLock } from "../git/locks.ts";
import type { Repository } from "../git/repository.ts";
import { refs, type Slot } from "../layout.ts";

const SILENCE_SECONDS = 20;
/** On a terminal the user may be typing a password. */
const TERMINAL_SILENCE_SECONDS = 120;
const PUSH_ATTEMPTS = 4;
const NO_PROMPTS = { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never" };

/** Only a remote's name is taken, since a URL could carry credentials into a record. */
export async function checkRemote({ git }: Repository, remote: string): Promise<void> {
  const known = (await git.run(["remote"])).split("\n").filter(Boolean);
  if (known.includes(remote)) return;
  const shown = /^[\w.-]*$/.test(remote) ? quoted(remote) : "That";
  throw new Failure(
    "unknown_remote",
    `${shown} is not the name of a remote here (${known.join(", ") || "there is none"})`,
    { fix: "Add it with `git remote add`" },
  );
}

/** Runs a git command that uses the network, and ends it once it has been silent too long. */
async function contact(git: Git, args: string[]): Promise<GitOutput> {
  const hasTerminal = Deno.stdin.isTerminal() && Deno.stderr.isTerminal();
  const seconds = Number(processEnv("CLEAT_REMOTE_TIMEOUT")) ||
    (hasTerminal ? TERMINAL_SILENCE_SECONDS : SILENCE_SECONDS);
  const output = await git.attempt(args, {
    env: hasTerminal ? {} : NO_PROMPTS,
    // In a session of its own, ssh finds no terminal to ask on either.
    detached: !hasTerminal,
    timeoutMs: seconds * 1000,
    isSilenceLimit: true,
  });
  return output.wasCut
    ? { ...output, code: 1, stdout: "", stderr: `no answer for ${seconds} s` }
    : output;
}

function failure(remote: string, { stdout, stderr }: GitOutput): Failure {
  const rejection = stdout.match(
    /\[remote rejected\] \((?!.*(?:lock|update ref|exists|old value|unpack))(.*)\)/,
  )?.[1];
  if (
    rejection ||
    /Authentication failed|could not read (Username|Password)|Permission denied|access denied|error: 40[13]/
      .test(stderr)
  ) {
    return new Failure(
      "remote_refused",
      `The remote ${remote} refused: ${
        reasonIn(rejection ?? stderr)
      }. cleat needs to read and write refs/cleat/ there`,
    );
  }
  return new Failure(
    "remote_unreachable",
    `Cannot reach the remote ${remote}: ${reasonIn(stderr)}`,
    { fix: "Try again", retryable: true },
  );
}

/** What the remote has in a slot now. */
export async function readRemoteHead(
  { git }: Repository,
  remote: string,
  slot: Slot,
): Promise<string | null> {
  const output = await contact(git, ["ls-remote", "--", remote, refs.change(slot)]);
  if (output.code !== 0) throw failure(remote, output);
  return output.stdout.split("\n").map((line) => line.split("\t")).find(([, ref]) =>
    ref === refs.change(slot)
  )?.[0] ?? null;
}

/** Fetches one slot, or with `*` all, and returns the prefix of the refs that hold them here. */
export async function fetchChanges(
  repository: Repository,
  remote: string,
  slot: Slot,
): Promise<string> {
  const prefix = `refs/cleat/fetched/${digest(remote).slice(0, 8)}/`;
  const flags = [
    "--progress",
    "--prune",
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
      `+${refs.change(slot)}:${prefix}${slot}`,
    ]);
  const output = await withRepositoryLock(repository, fetch);
  if (output.code !== 0) throw failure(remote, output);
  return prefix;
}

/** Sets a slot to `to` if it holds `from`, where `null` is no ref. Returns what it holds afterwards. */
export async function swapRemoteHead(
  repository: Repository,
  remote: string,
  slot: Slot,
  from: string | null,
  to: string | null,
): Promise<string | null> {
  const ref = refs.change(slot);
  const flags = [
    "--progress",
    "--porcelain",
    "--no-follow-tags",
    "--no-recurse-submodules",
    `--force-with-lease=${ref}:${from ?? ""}`,
  ];
  for (let attempt = 1;; attempt++) {
    const output = await contact(repository.git, [
      "push",
      ...flags,
      "--",
      remote,
      `${to ?? ""}:${ref}`,
    ]);
    if (output.code === 0) return to;
    // The push may have lost a race, or only its answer.
    const head = await readRemoteHead(repository, remote, slot);
    if (head !== from) return head;
    const error = failure(remote, output);
    // The server turns a push away while a rival's holds the ref's lock.
    if (!error.retryable || !output.stdout.includes("rejected]") || attempt === PUSH_ATTEMPTS) {
      throw error;
    }
    await sleep(100 * attempt);
  }
}
