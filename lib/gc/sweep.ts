import { asFailure, type OnProblem } from "../system/error.ts";

const PROGRESS_MS = 2000;

export type Counts<T = number> = Record<
  "closed" | "episodes" | "ledgers" | "tickets" | "tempFiles" | "other",
  T
>;

export interface SweepOptions {
  retentionMs: number;
  dryRun?: boolean;
  /** How long each kind of record may take. */
  budgetMs?: number;
  onProblem: OnProblem;
  onProgress?(checked: number): void;
}

/** One run of `gc`: its counts, its budget and its progress. */
export class Sweep {
  readonly counts: Counts = {
    closed: 0,
    episodes: 0,
    ledgers: 0,
    tickets: 0,
    tempFiles: 0,
    other: 0,
  };
  readonly stateDir: string;
  readonly options: SweepOptions;
  /** False once the budget has cut a step short. */
  isComplete = true;
  #checked = 0;
  #reportedAt = performance.now();

  constructor(stateDir: string, options: SweepOptions) {
    this.stateDir = stateDir;
    this.options = options;
  }

  isExpired(time: string | null, ms = this.options.retentionMs): boolean {
    return time !== null && Date.now() - Date.parse(time) > ms;
  }

  /** Counts the items for which `visit` is true, or adds its number. One that fails is reported, and left as it is. */
  async each<T>(kind: keyof Counts, items: T[], visit: (item: T) => unknown): Promise<void> {
    const { budgetMs = Infinity, onProblem, onProgress } = this.options;
    const deadline = performance.now() + budgetMs;
    // Runs that are cut short start in different places, so that each item has its turn.
    const first = Math.floor(Math.random() * items.length);
    for (let i = 0; i < items.length; i++) {
      if (performance.now() > deadline) {
        this.isComplete = false;
        return;
      }
      const item = items[(first + i) % items.length];
      try {
        const done = await visit(item);
        this.counts[kind] += typeof done === "number" ? done : Number(!!done);
      } catch (error) {
        onProblem(asFailure(error));
      }
      this.#checked += Array.isArray(item) ? item.length : 1;
      if (performance.now() - this.#reportedAt < PROGRESS_MS) continue;
      this.#reportedAt = performance.now();
      onProgress?.(this.#checked);
    }
  }
}
