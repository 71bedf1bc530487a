// Keeps the board's view of each job's work up to date. Git runs only after a sign of a change: an
// event of the job's agent, or a new time on one of git's files or on a file of the job.
import { type Checkout, commonDirBehind, findCheckout } from "../git/checkout.ts";
import { withParents } from "../git/file_names.ts";
import { branchRef } from "../git/merged.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { asFailure, Failure, ifReadable, type OnProblem } from "../system/error.ts";
import { exists, fileInfo } from "../system/files.ts";
import { after } from "../system/time.ts";
import type { Repository } from "./clone/repository.ts";
import { listWorktrees } from "./clone/worktrees.ts";
import { type Diff, diff, diffOfTree } from "./diff.ts";
import { findRepository } from "./place/locate.ts";
import { type Progress, readProgress } from "./progress.ts";

type Agent = Pick<Episode, "id" | "cwd" | "lastSeenAt">;

const ROUND_MS = 1000;
/** After a reading, the pause grows with what that cost, so busy agents keep most of the machine. */
const PAUSE = { factor: 10, maxMs: 10_000 };
/** Each round looks at the jobs' files for this long, and the next one goes on from there. */
const SWEEP_MS = 1.5;
/** The clock that stamps files lags behind the one that a program reads. */
const CLOCK_LAG_MS = 50;

/** A checkout that an agent is in. */
interface Followed extends Checkout {
  commonDir: string;
  isStale: boolean;
  readAt: number;
  /** Git's files that tell of a commit, a switch or a move of the target. */
  signs: string[];
  /** Its own files and their folders, from its top. */
  files: string[];
  progress?: Progress;
}

/** A time in the future would count as a change in every round. */
function hasChanged(path: string, since: number): boolean {
  const info = ifReadable(() => fileInfo(path));
  return [info?.mtime, info?.ctime].some((time) =>
    time && time.getTime() >= since - CLOCK_LAG_MS && time.getTime() <= Date.now()
  );
}

function signsOf({ gitDir, commonDir, progress }: Followed): string[] {
  const { branch, target } = progress ?? {};
  const refs = [branch && branchRef(branch), target && branchRef(target.name), target?.upstream];
  return [
    ...["HEAD", "index", "reftable"].map((file) => `${gitDir}/${file}`),
    ...["HEAD", "packed-refs", "reftable", ...refs].flatMap((file) =>
      file ? `${commonDir}/${file}` : []
    ),
  ];
}

export class WorkFollower {
  readonly #stateDir: string;
  readonly #onProblem: OnProblem;
  /** By the top of the checkout. */
  readonly #followed = new Map<string, Followed>();
  /** By the episode's id. */
  #agents = new Map<string, Agent & { followed?: Followed }>();
  readonly #repositories = new Map<string, Repository>();
  #sweep?: Iterator<void>;

  constructor(stateDir: string, onProblem: OnProblem) {
    this.#stateDir = stateDir;
    this.#onProblem = onProblem;
  }

  /** As of the last reading. It never waits. */
  progressOf({ id }: Pick<Agent, "id">): Progress | undefined {
    return this.#agents.get(id)?.followed?.progress;
  }

  /** Outside a workspace, it starts where the worktree left its target, or else at its last commit. */
  async diffOf({ cwd }: Agent): Promise<Diff> {
    const checkout = cwd && exists(cwd) && findCheckout(cwd);
    const repository = checkout && await this.#open(checkout.root);
    const [progress] = repository ? await this.#progressIn(repository, [checkout]) : [];
    if (!checkout || !repository || !progress?.fork) {
      throw new Failure("no_repository", "This job is in no git checkout that has a commit");
    }
    return progress.claim ? await diff(repository, progress.claim, [], {}) : await diffOfTree(
      repository,
      { path: checkout.root, admin: checkout.gitDir },
      progress.fork,
    );
  }

  /** Calls `onRead` after each reading, until `signal` aborts. */
  async follow(signal: AbortSignal, agents: () => Agent[], onRead: () => void): Promise<void> {
    let wake = () => {};
    signal.addEventListener("abort", () => wake());
    while (!signal.aborted) {
      this.#track(agents());
      this.#lookForChanges();
      const began = performance.now();
      const stale = [...this.#followed.values()].filter(({ isStale }) => isStale);
      for (const [commonDir, same] of Map.groupBy(stale, (each) => each.commonDir)) {
        if (signal.aborted) return;
        await this.#read(commonDir, same);
        onRead();
      }
      const pause = Math.min(PAUSE.maxMs, (performance.now() - began) * PAUSE.factor);
      if (signal.aborted) return;
      await new Promise<unknown>((resolve) => {
        wake = () => resolve(undefined);
        after(Math.max(ROUND_MS, pause)).then(resolve);
      });
    }
  }

  #track(agents: Agent[]): void {
    this.#agents = new Map(agents.map(({ id, cwd, lastSeenAt }) => {
      const known = this.#agents.get(id);
      if (known?.cwd === cwd && known.lastSeenAt === lastSeenAt) return [id, known];
      return [id, { id, cwd, lastSeenAt, followed: ifReadable(() => this.#markStale(cwd)) }];
    }));
    const roots = new Set([...this.#agents.values()].map(({ followed }) => followed?.root));
    for (const root of this.#followed.keys()) if (!roots.has(root)) this.#followed.delete(root);
  }

  #markStale(cwd: string | null): Followed | undefined {
    // Above a workspace that has been removed there may be another repository.
    const checkout = cwd && exists(cwd) && findCheckout(cwd);
    if (!checkout) return undefined;
    const followed = this.#followed.get(checkout.root) ?? { readAt: 0, signs: [], files: [] };
    const now = { ...checkout, commonDir: commonDirBehind(checkout.gitDir), isStale: true };
    this.#followed.set(checkout.root, Object.assign(followed, now));
    return this.#followed.get(checkout.root);
  }

  #lookForChanges(): void {
    for (const each of this.#followed.values()) {
      each.isStale ||= each.signs.some((path) => hasChanged(path, each.readAt)) ||
        (!!each.progress && !ifReadable(() => exists(each.root)));
    }
    this.#sweep ??= this.#sweepFiles();
    for (const end = performance.now() + SWEEP_MS; this.#sweep && performance.now() < end;) {
      if (this.#sweep.next().done) this.#sweep = undefined;
    }
  }

  /** Finds an edit that no agent has reported, as one by the user. It pauses after each file. */
  *#sweepFiles(): Generator<void> {
    for (const each of [...this.#followed.values()]) {
      for (const file of each.files) {
        if (each.isStale) break;
        each.isStale = hasChanged(`${each.root}/${file}`, each.readAt);
        yield;
      }
    }
  }

  #open(dir: string): Promise<Repository> {
    return findRepository(dir, this.#stateDir, () => {});
  }

  async #progressIn(repository: Repository, checkouts: Checkout[]): Promise<Progress[]> {
    const admins = new Map(checkouts.map(({ root, gitDir }) => [root, gitDir]));
    const worktrees = (await listWorktrees(repository)).filter(({ path }) => admins.has(path))
      .map((worktree) => ({ ...worktree, admin: admins.get(worktree.path) }));
    return await readProgress(repository, worktrees, this.#onProblem, { withSize: true });
  }

  /** After a failure too, the next reading waits for the next change. */
  async #read(commonDir: string, stale: Followed[]): Promise<void> {
    for (const each of stale) Object.assign(each, { isStale: false, readAt: Date.now() });
    let found: Progress[] = [];
    try {
      const present = stale.filter(({ root }) => exists(root));
      if (!present.length) return;
      const repository = this.#repositories.get(commonDir) ?? await this.#open(present[0].root);
      this.#repositories.set(commonDir, repository);
      found = await this.#progressIn(repository, present);
      for (const { path, uncommitted = [] } of found) {
        const tracked = await repository.git.in(path).list(["ls-files", "-z"]);
        const files = new Set([...uncommitted, ...tracked].flatMap(withParents));
        this.#followed.get(path)!.files = [".", ...files];
      }
    } catch (error) {
      this.#repositories.delete(commonDir);
      this.#onProblem(asFailure(error));
    } finally {
      for (const each of stale) {
        each.progress = found.find(({ path }) => path === each.root);
        each.signs = signsOf(each);
      }
    }
  }
}
