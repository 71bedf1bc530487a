import { BATCH_SIZE, remembered } from "./batch.ts";
import type { Git } from "./git.ts";

async function commonAncestor(git: Git, commits: string[]): Promise<string | undefined> {
  let found: string | undefined = commits[0];
  for (let i = 1; found && i < commits.length; i += BATCH_SIZE) {
    found = await git.ask(["merge-base", "--octopus", found, ...commits.slice(i, i + BATCH_SIZE)]);
  }
  return found;
}

/** The commits since some tips parted, read once, so that comparing two of them starts no git. */
export class History {
  /** No commit comes after one of its parents. */
  readonly #commits: string[];
  readonly #places: Map<string, number>;
  readonly #parentIds: string[][];
  readonly #parents: number[][];
  /** Where each given commit joins the history that all tips share, which is not read. */
  readonly #joins: Map<string, string | undefined>;

  private constructor(lines: string[], joins: Map<string, string | undefined>) {
    const rows = lines.map((line) => line.split(" "));
    this.#commits = rows.map(([id]) => id);
    this.#places = new Map(this.#commits.map((id, i) => [id, i]));
    this.#parentIds = rows.map(([, ...ids]) => ids);
    this.#parents = this.#parentIds.map((ids) => ids.flatMap((id) => this.#places.get(id) ?? []));
    this.#joins = joins;
  }

  /** `others` can be compared with the tips. However old they are, they add no older history. */
  static async read(git: Git, tips: string[], others: string[] = []): Promise<History> {
    const floor = await commonAncestor(git, [...new Set(tips)]);
    const joins = new Map(tips.map((tip) => [tip, floor]));
    for (const id of others) {
      if (!joins.has(id)) joins.set(id, floor && await git.ask(["merge-base", id, floor]));
    }
    const input = [...joins.keys(), ...floor ? [`^${floor}`] : []].map((id) => `${id}\n`).join("");
    const args = ["rev-list", "--date-order", "--parents", "--stdin"];
    return new History(input ? await git.lines(args, { input }) : [], joins);
  }

  /** For each commit, whether `tip` has it. */
  readonly #reach = remembered((tip) => {
    const has = new Uint8Array(this.#commits.length);
    const start = this.#places.get(tip) ?? has.length;
    has.fill(1, start, start + 1);
    for (let i = start; i < has.length; i++) {
      if (has[i]) { for (const parent of this.#parents[i]) has[parent] = 1; }
    }
    return has;
  });

  /** Whether the commit is later than what all tips share. */
  includes(commit: string): boolean {
    return this.#places.has(commit);
  }

  /** Also false for a commit that was not read. */
  isOnlyParent(parent: string, commit: string): boolean {
    return this.#parentIds[this.#places.get(commit) ?? -1]?.join() === parent;
  }

  /** The commits of `tip` that `other` lacks, the latest first. Without `other`, all that were read. */
  only(tip: string, other?: string): string[] {
    const [own, theirs] = [this.#reach(tip), this.#reach(other ?? "")];
    return this.#commits.filter((_, i) => own[i] && !theirs[i]);
  }

  /** The latest commit of `tip` that one of `others` has, as `git merge-base` finds it. */
  fork(tip: string, ...others: string[]): string | undefined {
    const [own, ...theirs] = [tip, ...others].map(this.#reach);
    return this.#commits.find((_, i) => own[i] && theirs.some((has) => has[i])) ??
      others.map((id) => this.#joins.get(id)).find(Boolean);
  }
}
