import type { AgentEvent } from "../agents/event.ts";
import { changeLedger, fill, type Notes, readLedgerRecord, serialise } from "../ledger/file.ts";
import { Ledger } from "../ledger/ledger.ts";
import { ledgerPath } from "../ledger/paths.ts";
import { noteReset, type Observation, observe } from "../ledger/observe.ts";
import { type OnProblem, tolerate } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";

const MAX_DEPTH = 100;

export type Decision<T> = (ledger: Ledger, notes: Notes) => T;

function resetOf({ kind, source }: AgentEvent): Observation["reset"] {
  if (kind === "compact" || (kind === "start" && source === "compact")) return "compact";
  return kind === "start" && source === "resume" ? "resume" : undefined;
}

/** The ledger of the context window that an event belongs to. */
export class WindowLedger {
  readonly path: string | undefined;
  /** The ledger as this hook last saw it. Another hook may have changed it since. */
  last: { ledger: Ledger; notes: Notes } = { ledger: new Ledger(), notes: {} };
  readonly #seen: Observation;
  readonly #onProblem: OnProblem;
  #isObserved = false;

  /** `wasIdle`: no turn was running, so a skill was the user's choice and not the model's. */
  constructor(stateDir: string, event: AgentEvent, wasIdle: boolean, onProblem: OnProblem) {
    this.path = ledgerPath(stateDir, event);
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
    if (hasNews || (this.path && exists(this.path))) await this.update(() => {});
  }

  /** Applies the event, the first time, and `decide` in one update. `decide` may run twice. */
  async update<T>(decide: Decision<T>): Promise<T> {
    const step: Decision<T> = (ledger, notes) => {
      if (!this.#isObserved) observe(ledger, notes, this.#seen, Date.now());
      const before = this.#seen.reset && serialise(ledger, {});
      const result = decide(ledger, notes);
      if (before && before !== serialise(ledger, {})) noteReset(notes, this.#seen, Date.now());
      this.last = { ledger, notes };
      return result;
    };
    const result = await updateIfChanged(this.path, step, this.#onProblem);
    this.#isObserved = true;
    return result;
  }
}

/** Most events change nothing, and a look without the lock shows that. With no path, nothing is kept. */
export async function updateIfChanged<T>(
  path: string | undefined,
  step: Decision<T>,
  onProblem: OnProblem,
): Promise<T> {
  const ledger = new Ledger();
  let isDamaged = false;
  const notes = fill(
    ledger,
    path ? tolerate(() => isDamaged = true, () => readLedgerRecord(path)) : undefined,
  );
  const before = serialise(ledger, notes);
  const result = step(ledger, notes);
  if (!path || (!isDamaged && serialise(ledger, notes) === before)) return result;
  return await changeLedger(path, new Ledger(), step, onProblem);
}
