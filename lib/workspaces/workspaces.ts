// One git worktree for each job. Every method of `Workspaces` finds the job's claim (find.ts), which
// is the commit that records its branch, path and target, and leaves the rest to one folder. A method
// that writes first finishes what a killed command has left.
//
//   create/ensure.ts   makes a workspace           clone/   claims, refs, locks and names
//   merge/merge.ts     lands it on its target      tree/    one worktree's files and set-up
//   remove/remove.ts   removes and restores it     place/   where a clone and its trees are
//   remote/join.ts     shares it with other machines (a fleet), through a git remote
import { resolveStateDir } from "../state/state_dir.ts";
import { asFailure } from "../system/error.ts";
import { closeDead, freeNames } from "./remove/conversations.ts";
import { type Checkpoint, checkpoint, noWorkspace } from "./checkpoint.ts";
import type { Claim } from "./clone/claim.ts";
import { checkCoherent, type IdentityFields } from "./clone/identity.ts";
import type { Repository } from "./clone/repository.ts";
import { ensure, type EnsureOptions, type Workspace } from "./create/ensure.ts";
import { mentionLacks } from "./create/lacks.ts";
import { type Diff, diff, type DiffOptions } from "./diff.ts";
import { findClaim, findWorkspaceKey, identityAt } from "./find.ts";
import { survey, type WorktreeStatus } from "./list.ts";
import { type Merge, merge, type MergeOptions } from "./merge/merge.ts";
import { type Asker, checkVacant, isVacant } from "./occupants.ts";
import { followMove } from "./place/follow.ts";
import { findRepository } from "./place/locate.ts";
import { prune, type Pruned, type PruneOptions } from "./prune.ts";
import { listRemote, type RemoteWorkspace, retire, type Retirement } from "./remote/fleet.ts";
import { type Emptied, type EmptyOptions, emptyTrash } from "./remove/empty.ts";
import { NOTHING_REMOVED, type Removal, removeWorkspace } from "./remove/remove.ts";
import { boundTrash, listTrash, type TrashEntry } from "./remove/trash.ts";
import { finishAll, mentionUnfinished } from "./unfinished.ts";
import { basename } from "../system/path.ts";

/** Where `Workspaces` keeps its state, and how it reports. */
export interface WorkspacesOptions {
  /** By default the user's. */
  stateDir?: string;
  /** Gets what a person would want to hear: a wait, a repair, a record that a listing skipped. */
  onNote?: (message: string) => void;
}

/**
 * One git worktree for each job in a repository, safe under races and kills. A workspace is given
 * by its `Identity` or by its path.
 *
 * Needs git 2.37 or later, `--allow-env`, `--allow-run`, read access to the checkout, and read and
 * write access to the state dir, `gitDir`, `folder` and `formerFolders`. Without the right to run
 * `ps`, an agent that was killed counts as an occupant for 12 hours. Without the right to run `ps`
 * and `find` (on macOS `lsof`), only records tell who is inside.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Identity, Workspaces } from "@cleat/cleat";
 *
 * const temp = await Deno.makeTempDir();
 * const git = (line: string) => new Deno.Command("git", { args: line.split(" "), cwd: temp }).output();
 * await git("init app");
 * await git("-C app -c user.name=a -c user.email=a@b commit --allow-empty -m First");
 *
 * const workspaces = await Workspaces.open(`${temp}/app`, { stateDir: `${temp}/state` });
 * const job = Identity.fromName("cleat", workspaces.repo, "fix-auth");
 * const { path } = await workspaces.ensure(job);
 * await Deno.writeTextFile(`${path}/notes.txt`, "Not committed");
 * await workspaces.remove(job);
 * await workspaces.ensure(job, { restore: true });
 * assert.equal(await Deno.readTextFile(`${path}/notes.txt`), "Not committed");
 * ```
 */
export class Workspaces {
  /** `owner/name` for an `Identity`: from the origin URL, or else `local/` and the folder's name. */
  readonly repo: string;
  /** The git dir that all worktrees share. */
  readonly gitDir: string;
  /** The folder that new workspaces go into: beside the main checkout, or where a link there leads. */
  readonly folder: string;
  /** The other folders that still hold some, as after the checkout has moved. */
  readonly formerFolders: readonly string[];
  readonly #repository: Repository;
  readonly #onProblem: (error: unknown) => void;

  private constructor(found: unknown) {
    const repository = this.#repository = found as Repository;
    this.repo = repository.repo;
    this.gitDir = repository.commonDir;
    this.folder = repository.folder;
    this.formerFolders = repository.formerFolders;
    this.#onProblem = (error) => repository.note(asFailure(error).message);
  }

  /** The workspaces of the repository that `dir` is in. Rejects with `no_repository` or `no_git`. */
  static async open(dir: string = ".", options: WorkspacesOptions = {}): Promise<Workspaces> {
    return new Workspaces(
      await findRepository(dir, resolveStateDir(options.stateDir), options.onNote ?? (() => {})),
    );
  }

  /**
   * Finds, makes or repairs the one workspace of a job. A path stands for the job that is or was
   * there. The result has the stored identity.
   */
  async ensure(job: IdentityFields | string, options: EnsureOptions = {}): Promise<Workspace> {
    const repository = this.#repository;
    if (typeof job !== "string") checkCoherent(job);
    await finishAll(repository);
    const workspace = await ensure(
      repository,
      typeof job === "string" ? await identityAt(repository, job) : job,
      options,
      (path) => isVacant(repository.stateDir, path),
    );
    if (workspace.created) {
      // Advice that fails must not cost the caller a workspace that is ready.
      await mentionLacks(repository, workspace.path, !!options.setup?.length).catch(
        this.#onProblem,
      );
    }
    return workspace;
  }

  /** All of a job's work, committed or not. With `stat` it has no patch. */
  async diff(workspace: IdentityFields | string, options: DiffOptions = {}): Promise<Diff> {
    const strays = mentionUnfinished(this.#repository);
    return await diff(this.#repository, await this.#require(workspace), strays, options);
  }

  /**
   * Lands a job on its target by a fast-forward, if the check passes on the result, and then removes
   * the workspace and frees the names of its conversations. If it rejects, the target has not moved.
   */
  async merge(workspace: IdentityFields | string, options: MergeOptions = {}): Promise<Merge> {
    const repository = this.#repository;
    const { stateDir } = repository;
    await finishAll(repository);
    const result = await merge(repository, await findWorkspaceKey(repository, workspace), options, {
      // Landing destroys nothing, so doubt only keeps the workspace.
      checkAtRest: (path) => checkVacant(stateDir, path, { allowsIdle: true, force: true }),
      checkVacant: (path) => checkVacant(stateDir, path),
    });
    if (!result.removal) return result;
    // First, so that their history keeps the name.
    await closeDead(repository, result.path, "merged").catch(this.#onProblem);
    await freeNames(repository, result.path).catch(this.#onProblem);
    await boundTrash(repository).catch(this.#onProblem);
    return result;
  }

  /**
   * Saves the index, the files and the untracked files to a ref, and changes none of them. For a
   * workspace with a remote it also publishes them, or rejects with `stale_head`.
   */
  async checkpoint(workspace: IdentityFields | string): Promise<Checkpoint> {
    await followMove(this.#repository);
    return await checkpoint(this.#repository, (await this.#require(workspace)).key);
  }

  /**
   * Moves this machine's worktree to the trash, and saves its work to a ref. With `purge` the trash
   * entry expires at once. Conversations that were lost in it are closed.
   * Rejects with `occupied` while an agent other than `asker` is inside, with `cannot_tell` if one
   * might be there unseen and `force` is not set, with
   * `cannot_save` for what no ref can hold, and with `teardown_failed`.
   */
  async remove(
    workspace: IdentityFields | string,
    { asker, force, purge, skipTeardown }: {
      asker?: Asker;
      force?: boolean;
      purge?: boolean;
      skipTeardown?: boolean;
    } = {},
  ): Promise<Removal> {
    const repository = this.#repository;
    await finishAll(repository);
    const claim = await findClaim(repository, workspace);
    if (!claim) return { ...NOTHING_REMOVED, deleted: [], processes: [] };
    const removal = await removeWorkspace(repository, claim.key, {
      checkVacant: (path) => checkVacant(repository.stateDir, path, { asker, force }),
      purge,
      skipTeardown,
    });
    await this.#afterRemovals([removal]);
    return removal;
  }

  /** Removes finished workspaces in bulk, and gives a reason for each worktree that stays. */
  async prune(options: PruneOptions = {}): Promise<Pruned[]> {
    await this.#prepare(options);
    const results = await prune(this.#repository, options);
    if (!options.dryRun) await this.#afterRemovals(results);
    return results;
  }

  /** Every worktree of the repository, the main checkout first. */
  async list(): Promise<WorktreeStatus[]> {
    return await survey(this.#repository, mentionUnfinished(this.#repository), this.#onProblem);
  }

  /** The removed worktrees that can still be moved back, the latest first. It deletes nothing. */
  async trash(): Promise<TrashEntry[]> {
    mentionUnfinished(this.#repository);
    return await listTrash(this.#repository);
  }

  /** Deletes the trees in the trash. Uncommitted work and small ignored files go only with `force`. */
  async emptyTrash(options: EmptyOptions = {}): Promise<Emptied> {
    await this.#prepare(options);
    return await emptyTrash(this.#repository, options);
  }

  /** Every job that any machine has claimed on a remote. */
  listRemote(remote: string): Promise<RemoteWorkspace[]> {
    return listRemote(this.#repository, remote, this.#onProblem);
  }

  /** Deletes a job's ref from a remote, and keeps its last checkpoint in a local ref. */
  retire(identity: IdentityFields, remote: string): Promise<Retirement> {
    return retire(this.#repository, identity, remote);
  }

  /** A dry run only reads. */
  async #prepare({ dryRun }: { dryRun?: boolean }): Promise<void> {
    await (dryRun ? mentionUnfinished : finishAll)(this.#repository);
  }

  async #afterRemovals(removals: Removal[]): Promise<void> {
    for (const { removed, path } of removals) {
      if (!removed || !path) continue;
      await closeDead(this.#repository, path, "removed").catch(this.#onProblem);
    }
    await boundTrash(this.#repository);
  }

  async #require(workspace: IdentityFields | string): Promise<Claim> {
    const claim = await findClaim(this.#repository, workspace);
    if (!claim) {
      throw noWorkspace(
        typeof workspace === "string" ? basename(workspace) : workspace.workspaceName,
      );
    }
    return claim;
  }
}
