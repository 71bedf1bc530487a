import type { AgentEvent } from "../agents/event.ts";
import {
  fill,
  lockOfLedger,
  type Notes,
  openLedger,
  readLedgerRecord,
  serialise,
  withLedgerLocks,
} from "../ledger/file.ts";
import { Ledger } from "../ledger/ledger.ts";
import { ledgerPath, type Per } from "../ledger/paths.ts";
import { noteReset, type Observation, observe } from "../ledger/observe.ts";
import { Failure, type OnProblem } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { tryLock } from "../system/lock.ts";
import { processEnv } from "../system/platform.ts";

const MAX_DEPTH = 100;

/** What an update may change. */
export interface Ledgers {
  window: Ledger;
  /** Empty, and not kept, unless the update asked for it. */
  conversation: Ledger;
  /** The window's. */
  notes: Notes;
}

function resetOf({ kind, source }: AgentEvent): Observation["reset"] {
  if (kind === "compact" || (kind === "start" && source === "compact")) return "compact";
  return kind === "start" && source === "resume" ? "resume" : undefined;
}

/** The ledger of the context window that an event belongs to, and its conversation's. With no session id, nothing is kept. */
export class WindowLedger {
  readonly path: string | undefined;
  /** The ledger as this hook last saw it. Another hook may have changed it since. */
  last: { ledger: Ledger; notes: Notes } = { ledger: new Ledger(), notes: {} };
  readonly #conversationPath: string | undefined;
  readonly #seen: Observation;
  readonly #onProblem: OnProblem;
  #isObserved = false;

  /** `wasIdle`: no turn was running, so a skill was the user's choice and not the model's. */
  constructor(stateDir: string, event: AgentEvent, wasIdle: boolean, onProblem: OnProblem) {
    this.path = ledgerPath(stateDir, event);
    this.#conversationPath = ledgerPath(stateDir, event, "conversation");
    this.#onProblem = onProblem;
    const hasPrompt = event.prompt !== undefined;
    this.#seen = {
      reset: resetOf(event),
      occurrence: event.occurrence,
      isStart: event.kind === "start",
      prompt: event.prompt,
      keepLastPrompt: hasPrompt && processEnv("CLEAT_KEEP_LAST_PROMPT") === "1",
      depth: hasPrompt ? Math.min(Number(processEnv("CLEAT_CONTEXT_DEPTH")) || 0, MAX_DEPTH) : 0,
      skills: event.skills ?? [],
      byModel: event.kind === "tool" && !wasIdle,
    };
  }

  /** Applies the event. Most have nothing to add to a window that has no ledger yet. */
  async observe(): Promise<void> {
    const { skills, keepLastPrompt, depth } = this.#seen;
    const hasNews = skills.length || keepLastPrompt || depth;
    if (hasNews || (this.path && exists(this.path))) await this.read("window");
  }

  /** A copy of the ledger as it is now, with the event applied. It seldom takes the lock. */
  async read(per: Per): Promise<Ledger> {
    const path = per === "window" ? this.path : this.#conversationPath;
    const readLocked = () => this.update((ledgers) => ledgers[per], per);
    const ledger = new Ledger();
    let notes: Notes;
    try {
      notes = fill(ledger, path ? readLedgerRecord(path) : undefined);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      // A writer sets a corrupt file aside, and fails for any other damage.
      return await readLocked();
    }
    if (per === "conversation") return ledger;
    if (!this.#isObserved) {
      // Most events change nothing, and this trial on the copy shows that.
      const before = serialise(ledger, notes);
      observe(ledger, notes, this.#seen, Date.now());
      if (serialise(ledger, notes) !== before) return await readLocked();
      this.#isObserved = true;
    }
    this.last = { ledger, notes };
    return ledger;
  }

  /** Runs `change` once, under the lock. With `per` it gets the conversation's ledger too. */
  update<T>(change: (ledgers: Ledgers) => T, per: Per = "window"): Promise<T> {
    const conversationPath = per === "conversation" ? this.#conversationPath : undefined;
    const paths = [this.path, conversationPath].filter((path) => path !== undefined);
    return withLedgerLocks(paths, () => this.#change(change, conversationPath));
  }

  /** Like `update`, for a caller that cannot wait. It does nothing if the lock is taken. */
  tryUpdate<T>(change: (ledgers: Ledgers) => T): T | undefined {
    const lock = this.path && tryLock(lockOfLedger(this.path));
    if (!lock) return undefined;
    try {
      return this.#change(change);
    } finally {
      lock.close();
    }
  }

  #change<T>(change: (ledgers: Ledgers) => T, conversationPath?: string): T {
    const [window, conversation] = [new Ledger(), new Ledger()];
    const open = (path: string | undefined, ledger: Ledger) =>
      path ? openLedger(path, ledger, this.#onProblem) : undefined;
    const files = [open(this.path, window), open(conversationPath, conversation)];
    const notes = files[0]?.notes ?? {};
    if (!this.#isObserved) observe(window, notes, this.#seen, Date.now());
    const before = this.#seen.reset && serialise(window, {});
    const result = change({ window, conversation, notes });
    if (before && before !== serialise(window, {})) noteReset(notes, this.#seen, Date.now());
    for (const file of files) file?.commit();
    this.#isObserved = true;
    this.last = { ledger: window, notes };
    return result;
  }
}
