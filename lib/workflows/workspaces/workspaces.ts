import { findCheckout } from "../../base/checkout.ts";
import { Failure, type OnProblem } from "../../base/error.ts";
import { exists } from "../../base/files.ts";
import { realPath } from "../../base/path.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { checkClaim, type Claim, readClaim } from "../../workspaces/claim.ts";
import { ensure, type EnsureOptions, type Workspace } from "../../workspaces/ensure.ts";
import {
  listRemote,
  type RemoteWorkspace,
  retire,
  type Retirement,
} from "../../workspaces/fleet/fleet.ts";
import { foldersOf, type Repository } from "../../workspaces/git/repository.ts";
import { type IdentityFields, namespaceOf } from "../../workspaces/identity.ts";
import { checkUsable, parseTreePath, slotFor, slotOf } from "../../workspaces/layout.ts";
import { claimAt } from "../../workspaces/list.ts";
import { followMove } from "../../workspaces/place/follow.ts";
import { findRepository } from "../../workspaces/place/locate.ts";
import { type Checkpoint, checkpoint, noWorkspace } from "../../workspaces/save/checkpoint.ts";
import { NOTHING_REMOVED, type Removal, removeWorkspace } from "../../workspaces/save/remove.ts";
import { type Emptied, type EmptyOptions, emptyTrash } from "../../workspaces/trash/empty.ts";
import { finishAll } from "../../workspaces/trash/finish.ts";
import { boundTrash, listTrash, type TrashEntry } from "../../workspaces/trash/trash.ts";
import { type Asker, checkVacant, isVacant } from "./occupants.ts";
import { prune, type Pruned, type PruneOptions } from "./prune.ts";
import { survey, type WorktreeStatus } from "./survey.ts";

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
 * `ps`, an agent that was killed counts as an occupant for 12 hours.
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
  readonly #onProblem: OnProblem;

  private constructor(found: unknown) {
    const repository = this.#repository = found as Repository;
    this.repo = repository.repo;
    this.gitDir = repository.commonDir;
    this.folder = repository.folder;
    this.formerFolders = repository.formerFolders;
    this.#onProblem = ({ message }) => repository.note(message);
  }

  /** The workspaces of the repository that `dir` is in. Rejects with `no_repository` or `no_git`. */
  static async open(dir: string = ".", options: WorkspacesOptions = {}): Promise<Workspaces> {
    return new Workspaces(
      await findRepository(dir, resolveStateDir(options.stateDir), options.onNote ?? (() => {})),
    );
  }

  /** Finds, makes or repairs the one workspace of a job. The result has the stored identity. */
  async ensure(identity: IdentityFields, options: EnsureOptions = {}): Promise<Workspace> {
    await finishAll(this.#repository);
    return await ensure(
      this.#repository,
      identity,
      options,
      (path) => isVacant(this.#repository.stateDir, path),
    );
  }

  /**
   * Saves the index, the files and the untracked files to a ref, and changes none of them. For a
   * workspace with a remote it also publishes them, or rejects with `stale_head`.
   */
  async checkpoint(workspace: IdentityFields | string): Promise<Checkpoint> {
    await followMove(this.#repository);
    const claim = await this.#find(workspace);
    if (!claim) throw noWorkspace();
    return await checkpoint(this.#repository, claim.slot);
  }

  /**
   * Moves this machine's worktree to the trash, and saves its work to a ref. With `purge` the trash
   * entry expires at once. Rejects with `occupied` while an agent other than `asker` is inside, and
   * with `cannot_save` for what no ref can hold.
   */
  async remove(
    workspace: IdentityFields | string,
    { asker, purge }: { asker?: Asker; purge?: boolean } = {},
  ): Promise<Removal> {
    const repository = this.#repository;
    await finishAll(repository);
    const claim = await this.#find(workspace);
    if (!claim) return { ...NOTHING_REMOVED, deleted: [], processes: [] };
    let processes: string[] = [];
    const guard = ({ path }: Claim) => {
      processes = checkVacant(repository.stateDir, path, asker);
      return true;
    };
    const removal = await removeWorkspace(repository, claim.slot, guard, purge);
    await boundTrash(repository);
    return { ...removal, processes };
  }

  /** Removes finished workspaces in bulk, and gives a reason for each worktree that stays. */
  async prune(options: PruneOptions = {}): Promise<Pruned[]> {
    await finishAll(this.#repository);
    const results = await prune(this.#repository, options);
    if (!options.dryRun) await boundTrash(this.#repository);
    return results;
  }

  /** Every worktree of the repository, the main checkout first. */
  async list(): Promise<WorktreeStatus[]> {
    await finishAll(this.#repository);
    return await survey(this.#repository, this.#onProblem);
  }

  /** The removed worktrees that can still be moved back, the latest first. It deletes nothing. */
  async trash(): Promise<TrashEntry[]> {
    await finishAll(this.#repository);
    return await listTrash(this.#repository);
  }

  /** Frees trash entries, with saved refs and kept files. Nothing brings those back. */
  async emptyTrash(options: EmptyOptions = {}): Promise<Emptied> {
    await finishAll(this.#repository);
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

  async #find(workspace: IdentityFields | string): Promise<Claim | undefined> {
    const repository = this.#repository;
    if (typeof workspace !== "string") {
      checkUsable(namespaceOf(workspace), workspace.workspaceName);
      const claim = await readClaim(repository, slotOf(workspace));
      if (claim) checkClaim(repository, claim, workspace);
      return claim;
    }
    const given = realPath(workspace);
    const { folder, namespace, name } = parseTreePath(given) ?? {};
    const isSlot = foldersOf(repository).includes(folder!);
    const path = exists(given) && !isSlot ? findCheckout(given)?.root ?? given : given;
    // A path in `folder` stands for the workspace of that name, wherever that was made.
    const claim = isSlot && !exists(given)
      ? await readClaim(repository, slotFor(namespace!, name!))
      : await claimAt(repository, path);
    if (claim || !exists(path)) return claim;
    throw new Failure(
      "not_ours",
      `${path} is not a workspace that cleat made, so cleat leaves it alone`,
    );
  }
}
