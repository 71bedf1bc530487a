import { hasCode, type OnProblem, usage } from "../system/error.ts";
import { remove } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { checkConversation } from "../state/conversation.ts";
import type { LedgerEntry } from "./entry.ts";
import { changeLedger, fill, lockOfLedger, readLedgerRecord } from "./file.ts";
import { markSkillUsed } from "./keys.ts";
import { Ledger } from "./ledger.ts";
import { ledgerPath, type Window } from "./paths.ts";

export interface LedgerRow extends LedgerEntry {
  id: string;
  per: string;
}

/** A context window's ledger with its conversation's, for a caller that has no event. */
export class WindowLedgers {
  readonly #paths: { window: string; conversation: string };
  readonly #isSubagent: boolean;
  readonly #onProblem: OnProblem;

  constructor(stateDir: string, which: Window, onProblem: OnProblem) {
    checkConversation(which.agent, which.providerSession);
    const window = ledgerPath(stateDir, which);
    if (!window) throw usage("A blank session id has no ledger");
    this.#paths = { window, conversation: ledgerPath(stateDir, which, "conversation")! };
    this.#isSubagent = !!which.subagent;
    this.#onProblem = onProblem;
  }

  /** Unlike `Ledger.load`, it fails on a damaged file. */
  read(): { rows: LedgerRow[] } & Pick<Ledger, "lastPrompt" | "recentPrompts" | "updated"> {
    const [window, conversation] = [new Ledger(), new Ledger()];
    fill(window, readLedgerRecord(this.#paths.window));
    fill(conversation, readLedgerRecord(this.#paths.conversation));
    const rows = Object.entries({ window, conversation }).flatMap(([per, { loaded }]) =>
      [...loaded].map(([id, entry]) => ({ ...entry, id, per }))
    );
    const { lastPrompt, recentPrompts, updated } = window;
    return { rows, lastPrompt, recentPrompts, updated };
  }

  /** Marks `id` as shown, and resolves to whether it was due. */
  claim(id: string, confidence: number, high: number): Promise<boolean> {
    return this.#change(this.#paths.window, (ledger) => {
      const isDue = ledger.shouldRecommend(id, confidence, high);
      if (isDue) ledger.markRecommended(id, confidence);
      return isDue;
    });
  }

  markUsed(id: string): Promise<void> {
    return this.#change(this.#paths.window, (ledger) => {
      markSkillUsed(ledger, id);
    });
  }

  async clear(): Promise<void> {
    const { window, conversation } = this.#paths;
    for (const path of this.#isSubagent ? [window] : [window, conversation]) {
      await this.#change(path, (ledger) => ledger.clear()).catch((error) => {
        if (!hasCode(error, "too_large")) throw error;
        return withLock(lockOfLedger(path), () => remove(path));
      });
    }
  }

  #change<T>(path: string, work: (ledger: Ledger) => T): Promise<T> {
    return changeLedger(path, new Ledger(), work, this.#onProblem);
  }
}
