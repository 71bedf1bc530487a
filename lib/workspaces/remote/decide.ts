// What a worker concludes from the remote's state and its own.

/** What this machine knew of a job before it asked the remote, and what it has heard. */
export interface JoinFacts {
  /** The remote's commit, and the claim in it. */
  head: string;
  claim: string;
  localClaim?: string;
  /** The remote's commit that the tree builds on. */
  remoteHead?: string | null;
  /** Commits that this machine has pushed, with or without an answer. */
  unanswered: string[];
  /** An earlier call won the claim, and ended before it could say so. */
  owesNews: boolean;
}

export interface Joining {
  isNew: boolean;
  remoteHead: string | null;
  unanswered: string[];
  /** The commit that this machine's work builds on, if that is not the remote's latest. */
  behindAt?: string;
}

export function decideJoin(facts: JoinFacts): Joining {
  const { head, claim, localClaim, unanswered } = facts;
  const isOurs = head === facts.remoteHead || unanswered.includes(head);
  const builtOn = isOurs ? head : facts.remoteHead ?? localClaim;
  return {
    isNew: unanswered.includes(claim) || (localClaim === claim && facts.owesNews),
    remoteHead: builtOn ?? null,
    unanswered: unanswered.filter((id) => id !== claim),
    behindAt: builtOn === head ? undefined : builtOn ?? claim,
  };
}

export interface CatchUpFacts {
  /** Another worker has published since this machine last looked. */
  isBehind: boolean;
  /** This call made the folder, so nobody works in it. */
  isFresh: boolean;
  hasCheckpoint: boolean;
  /** The caller asks for saved work, and this machine has some. */
  restoresOwn: boolean;
}

/** Whether the remote may have a later state than the tree. */
export function mayCatchUp(
  { isBehind, isFresh, hasCheckpoint, restoresOwn }: CatchUpFacts,
): boolean {
  return isBehind || (isFresh && hasCheckpoint && !restoresOwn);
}

export interface TreeFacts extends Pick<CatchUpFacts, "isBehind" | "isFresh"> {
  /** Its branch has commits that the remote's latest state lacks. */
  hasOwnCommits: boolean;
  holdsLatest: boolean;
  /** It holds just what the remote had when this machine last looked. */
  isUntouched: boolean;
}

/** Work that only this machine has is never overwritten in a tree that is in use. */
export function decideCatchUp(facts: TreeFacts): "keep" | "current" | "replace" | "stale" {
  // Commits made here since the checkpoint are the later state.
  if (!facts.isBehind && facts.hasOwnCommits) return "keep";
  if (facts.holdsLatest) return "current";
  return facts.isFresh || facts.isUntouched ? "replace" : "stale";
}

export interface Answer {
  stdout: string;
  stderr: string;
  /** It was ended for its silence. */
  wasCut: boolean;
  /** It was a push, and the remote answered a read right after it. */
  isReachable: boolean;
}

const CONTENTION =
  /\[(remote )?rejected\] \(.*(cannot lock|failed to lock|update ref|exists|old value|stale info|transaction failed)/;
const DENIAL =
  /authentication failed|could not read (username|password)|permission( to .*)? denied|access denied|not allowed|read.only|error: 40[13]|host key verification failed/i;
const BROKEN_LINE =
  /connection (reset|closed|refused|timed out)|broken pipe|could not resolve|failed to connect|couldn't connect|unexpected disconnect|hung up|empty reply|(error:|HTTP) (429|5\d\d)|unpack(er)? (error|failed)/i;

/** Why a call to a remote failed. Only a refusal would fail again. */
export function judgeAnswer(
  { stdout, stderr, wasCut, isReachable }: Answer,
): "contended" | "refused" | "unreachable" {
  if (wasCut) return "unreachable";
  if (CONTENTION.test(stdout)) return "contended";
  // Git itself has nothing more to say only where the pre-push hook has failed, whatever that printed.
  const isHook = /^error: failed to push/m.test(stderr) &&
    !/^(fatal: the remote end|error: RPC|send-pack:)/m.test(stderr);
  if (isReachable && !stdout && isHook) return "refused";
  if (DENIAL.test(stderr) || /\[remote rejected\] \((?!unpack)|HTTP 413/.test(stdout + stderr)) {
    return "refused";
  }
  return isReachable && !BROKEN_LINE.test(stdout + stderr) ? "refused" : "unreachable";
}
