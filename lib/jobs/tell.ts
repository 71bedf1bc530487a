// `cleat tell`. It posts the message, and then follows it until there is something true to say:
// waiting in the mailbox, taken by a hook, delivered, and with `wait` answered.
// `conversations/messages/mailbox.ts` tells the whole protocol.
import { adapterOf } from "../agents/all.ts";
import { protocolOf } from "../agents/hooks.ts";
import { type Conversations, readConversations } from "../conversations/conversations.ts";
import { isLive, type ListedEpisode } from "../conversations/episodes/episode.ts";
import { markSeen } from "../conversations/episodes/seen.ts";
import { checkRecorded } from "../conversations/lookup.ts";
import { countHops, hopsOf, MAX_HOPS } from "../conversations/messages/hops.ts";
import { addressOf, Mailbox } from "../conversations/messages/mailbox.ts";
import { hasReceipt, removeReceipt } from "../conversations/messages/receipts.ts";
import { MAX_MESSAGE_BYTES, mintMessageId } from "../conversations/messages/text.ts";
import { Trace } from "../conversations/messages/trace.ts";
import { skipProblem } from "../state/record.ts";
import { Failure, type OnProblem, usage } from "../system/error.ts";
import type { ErrorCode } from "../system/error_code.ts";
import { byteLength, clip } from "../system/text.ts";
import { sleep } from "../system/time.ts";
import { callingAgent, checkRecipient, labelOf, silentLaunchOf, wake } from "./recipient.ts";

/** How to send a message. */
export interface TellOptions {
  /** Also wait for the answer. */
  wait?: boolean;
  /** Give up after this long. */
  timeoutMs?: number;
}

/** What has become of a message. */
export interface Told {
  /** `delivered`: the agent has taken it. `queued`: it gets it next. `held`: it gets it with the user's next prompt. */
  status: "delivered" | "queued" | "held";
  /** Why it is not delivered yet. */
  reason: string | null;
  /** With `wait`, the answer. */
  reply?: string;
}

const POLL_MS = 250;
/** An agent that stays idle for so long has not woken, or will show no more of the message. */
const PATIENCE_MS = 20_000;
const WAKING_MS = 5000;
/** A transcript may trail the hook that ends the turn. */
const LAG_MS = 500;
/** `/clear` ends one episode a moment before it starts the next. */
const CLEAR_MS = 10_000;

const BUSY: Record<string, string> = {
  starting: "it is starting",
  working: "it is working",
  waiting: "it is at a dialog",
};

/** One message, from when it is posted. */
class Sending {
  readonly id = mintMessageId();
  readonly mailbox: Mailbox;
  readonly address: string;
  readonly #label: string;
  readonly #trace: Trace;
  #conversations: Conversations;
  #episode: ListedEpisode;
  /** When the agent's state or the message's last changed. */
  #changedAt = performance.now();
  #stage: "waiting" | "taken" | "delivered" = "waiting";
  #isWoken = false;

  constructor(conversations: Conversations, episode: ListedEpisode) {
    this.#conversations = conversations;
    this.#episode = episode;
    this.#label = labelOf(episode);
    this.#trace = new Trace(this.id, episode);
    this.address = addressOf(episode);
    this.mailbox = new Mailbox(conversations.stateDir, this.address);
  }

  /** `heldBy` is the client's setting that holds the message back. */
  async follow({ wait, timeoutMs = Infinity }: TellOptions, heldBy?: string): Promise<Told> {
    for (const deadline = performance.now() + timeoutMs;; await sleep(POLL_MS)) {
      this.#look();
      if (this.#stage === "delivered") {
        if (!wait) return { status: "delivered", reason: null };
        const reply = await this.#answer();
        if (reply !== undefined) return { status: "delivered", reason: null, reply };
      } else {
        const told = this.#stage === "taken"
          ? this.#whileTaken()
          : await this.#whileWaiting(heldBy);
        if (told && !wait) return told;
        if (told?.status === "held" && await this.mailbox.takeBack(this.id)) {
          throw new Failure("held", `${this.#label} cannot answer now: ${told.reason}`, {
            fix: "The message was taken back. Without --wait it goes with the next prompt there",
          });
        }
      }
      if (performance.now() < deadline) continue;
      if (!wait) return { status: "queued", reason: "it has not confirmed the message yet" };
      const isSilent = silentLaunchOf(this.#conversations, this.#episode)?.hasPrompt === false;
      const now = this.#episode.state === "waiting" ? "at a dialog" : this.#episode.state;
      const state = isSilent ? "has had no prompt yet" : `is ${now}`;
      throw await this.#giveUp("timeout", `Gave up waiting for ${this.#label}, which ${state}`);
    }
  }

  get #stillMs(): number {
    return performance.now() - this.#changedAt;
  }

  get #hasEnded(): boolean {
    const episode = this.#episode;
    return !isLive(episode) && this.#stillMs > (episode.endReason === "clear" ? CLEAR_MS : LAG_MS);
  }

  #look(): void {
    const { stateDir } = this.#conversations;
    const [before, stage] = [this.#episode, this.#stage];
    const conversations = this.#conversations = readConversations(stateDir, skipProblem);
    const found = conversations.open.findLast((each) => addressOf(each) === this.address);
    const last = found ?? conversations.latest(before);
    // A launch leaves no record, and a later episode of the conversation may have another mailbox.
    this.#episode = found ?? (isLive(last) ? { ...before, state: "closed" } : last);
    if (stage !== "delivered" && !this.mailbox.waiting.some(({ id }) => id === this.id)) {
      const hasArrived = hasReceipt(stateDir, this.id) || this.#trace.hasArrived(this.#episode);
      this.#stage = hasArrived ? "delivered" : "taken";
    }
    const { state, since } = this.#episode;
    if (stage !== this.#stage || state !== before.state || since !== before.since) {
      this.#changedAt = performance.now();
    }
  }

  async #whileWaiting(heldBy?: string): Promise<Told | undefined> {
    const [conversations, episode] = [this.#conversations, this.#episode];
    if (this.#hasEnded) throw await this.#giveUp(this.#endCode, `${this.#label} has ended`);
    if (!isLive(episode)) return undefined;
    if (heldBy) return { status: "held", reason: heldBy };
    const launch = silentLaunchOf(conversations, episode);
    const isWakeable = launch?.resumes && adapterOf(episode.agent)?.wakesWhenResumed;
    if (launch && !launch.hasPrompt && !isWakeable) {
      // Some clients send their first event as they come up, and others only with a prompt.
      const isOverdue = Date.now() - Date.parse(launch.createdAt) > PATIENCE_MS;
      return isOverdue ? { status: "held", reason: "it has had no prompt yet" } : undefined;
    }
    if (episode.state !== "idle") {
      // The hook of a wake-up records the turn first, and takes the message a moment later.
      if (this.#isWoken && this.#stillMs < WAKING_MS) return undefined;
      return { status: "queued", reason: BUSY[episode.state] ?? `it is ${episode.state}` };
    }
    // The hook that has just ended the turn may still take the message.
    if (Date.now() - Date.parse(episode.since ?? "") < LAG_MS) return undefined;
    const isMyTurn = () => this.mailbox.claimWaking(2 * PATIENCE_MS);
    const reason = this.#stillMs > PATIENCE_MS
      ? "it did not wake up"
      : await wake(conversations.stateDir, episode, this.address, isMyTurn);
    this.#isWoken = !reason;
    return reason ? { status: "held", reason } : undefined;
  }

  #whileTaken(): Told | undefined {
    const isOverdue = this.#stillMs > PATIENCE_MS;
    if (this.#hasEnded) {
      throw new Failure(
        this.#endCode,
        `${this.#label} has ended, with no sign that it got the message`,
      );
    }
    if (!isOverdue) return undefined;
    if (this.#episode.state !== "idle") {
      return { status: "queued", reason: "it has not confirmed the message yet" };
    }
    throw new Failure(
      "message_lost",
      `The message was picked up for ${this.#label}, but the agent shows no sign of having got it`,
      {
        fix: "Check the conversation, and send the message again if it is missing",
      },
    );
  }

  async #answer(): Promise<string | undefined> {
    const [{ stateDir }, episode] = [this.#conversations, this.#episode];
    const isAtRest = this.#hasEnded || (episode.state === "idle" && this.#stillMs > LAG_MS);
    const { text, isFinal } = await this.#trace.answer(stateDir, episode, skipProblem);
    if (isFinal) return text;
    if (!isAtRest) return undefined;
    const problem = `${this.#label} got the message, but`;
    if (episode.problem) {
      throw new Failure("no_answer", `${problem} has failed: ${episode.problem}`);
    }
    if (this.#hasEnded && (text === undefined || episode.isCutOff)) {
      throw new Failure(this.#endCode, `${problem} has ended before its answer`);
    }
    // What it said before an Esc is no answer.
    const isCutShort = isLive(episode) && protocolOf(episode.agent).goOn && !episode.hasEndedTurn;
    if (text !== undefined && !isCutShort) {
      markSeen(stateDir, episode, skipProblem);
      return text;
    }
    if (this.#stillMs <= PATIENCE_MS) return undefined;
    throw new Failure("no_answer", `${problem} its turn has ended with no answer`);
  }

  get #endCode(): ErrorCode {
    const { state, endReason } = this.#episode;
    return state === "lost" || endReason === "interrupted" ? "lost" : "closed";
  }

  async #giveUp(code: ErrorCode, problem: string): Promise<Failure> {
    const isBack = await this.mailbox.takeBack(this.id);
    const fate = isBack
      ? "The message was taken back"
      : `It ${this.#stage === "delivered" ? "has" : "may have"} got the message`;
    return new Failure(code, `${problem}. ${fate}`, { retryable: isBack && code === "timeout" });
  }
}

function checkText(text: string): void {
  if (typeof text !== "string") throw usage("A message must be a string");
  if (!text.trim()) throw usage("The message is empty");
  if (byteLength(text) <= MAX_MESSAGE_BYTES) return;
  throw new Failure("too_large", `The message is over ${MAX_MESSAGE_BYTES} bytes`, {
    fix: "Put it in a file, and tell the agent its path",
  });
}

/** The job that sends, or `null` for the user, and how many agents have passed the word on. */
function senderTo(
  conversations: Conversations,
  recipient: ListedEpisode,
): { from: string | null; hops: number } {
  const sender = callingAgent(conversations);
  if (!sender) return { from: null, hops: 0 };
  if (sender.id === recipient.id) throw usage(`${labelOf(sender)} cannot tell itself`);
  const hops = hopsOf(conversations.stateDir, addressOf(sender), sender) + 1;
  if (hops <= MAX_HOPS) return { from: clip(labelOf(sender), 200), hops };
  throw new Failure(
    "too_many_hops",
    `Agents have told each other ${MAX_HOPS} times with no word from the user`,
    {
      fix: `Ask the user, whose next prompt to ${labelOf(sender)} starts the count again`,
    },
  );
}

/** Messages follow `/clear`, which may be under way. */
async function findRecipient(
  stateDir: string,
  job: string,
  onProblem: OnProblem,
  cwd?: string,
): Promise<[Conversations, ListedEpisode]> {
  for (;; await sleep(POLL_MS)) {
    const conversations = readConversations(stateDir, onProblem, cwd);
    const found = await conversations.find(job);
    const last = found.state === "starting" ? found : conversations.latest(checkRecorded(found));
    if (last.endReason !== "clear") return [conversations, last];
    const next = conversations.open.find((each) => addressOf(each) === addressOf(last));
    const age = Math.abs(Date.now() - Date.parse(last.endedAt!));
    if (next || age > CLEAR_MS) return [conversations, next ?? last];
  }
}

/** Sends `text` to the agent that runs `job`. If it refuses, nothing is stored. */
export async function tellJob(
  stateDir: string,
  job: string,
  text: string,
  options: TellOptions,
  onProblem: OnProblem,
  cwd?: string,
): Promise<Told> {
  checkText(text);
  if (Number.isNaN(options.timeoutMs)) throw usage("The timeout must be a number");
  const [conversations, episode] = await findRecipient(stateDir, job, onProblem, cwd);
  const heldBy = checkRecipient(conversations, episode)?.reason;
  if (options.wait && !adapterOf(episode.agent)?.transcripts) {
    throw new Failure("no_transcript", `cleat cannot read the answers of ${episode.agent}`, {
      fix: "Leave out --wait",
    });
  }
  const { from, hops } = senderTo(conversations, episode);
  const sending = new Sending(conversations, episode);
  await countHops(stateDir, sending.address, episode, hops);
  await sending.mailbox.post({ id: sending.id, from, text, needsUser: !!heldBy }, labelOf(episode));
  try {
    return await sending.follow(options, heldBy);
  } finally {
    removeReceipt(stateDir, sending.id);
  }
}
