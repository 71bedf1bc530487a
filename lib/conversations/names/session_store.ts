import { skipProblem, throwProblem } from "../../state/record.ts";
import { defaultStateDir, resolveStateDir } from "../../state/state_dir.ts";
import { bindName, forgetName, listNames } from "./bind.ts";
import { namePath, publicName, readName, type SessionRecord } from "./records.ts";

/**
 * Names for conversations, shared with `cleat name` and `cleat open`. A project is taken as given:
 * the commands use the real path of the main checkout.
 *
 * Needs read and write access to the state dir, and `--allow-env` to find the default one.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SessionStore } from "@cleat/cleat";
 *
 * const store = SessionStore.open(await Deno.makeTempDir());
 * await store.bind("claude", "/work/app", "fix-auth", "8d35b725");
 * assert.equal((await store.get("/work/app", "fix-auth"))?.token, "8d35b725");
 * await assert.rejects(store.bind("codex", "/work/app", "fix-auth", "01a2"), { code: "session_conflict" });
 * ```
 */
export class SessionStore {
  /** The state dir, as an absolute path. */
  readonly dir: string;

  private constructor(dir: string) {
    this.dir = dir;
  }

  /** The store in a state dir, by default the user's. Nothing is made before the first write. */
  static open(stateDir?: string): SessionStore {
    return new SessionStore(resolveStateDir(stateDir));
  }

  /** The user's state dir, or `null` if the environment names no home. */
  static defaultDir(): string | null {
    return defaultStateDir() ?? null;
  }

  /** The file of a name, whichever agent has it. This touches no file. */
  pathOf(project: string, name: string): string {
    return namePath(this.dir, { project, name });
  }

  /** The record, or `null` if its file is absent. One that cannot be read is an error. */
  get(project: string, name: string): Promise<SessionRecord | null> {
    return Promise.try(() => {
      const record = readName(this.pathOf(project, name));
      return record ? publicName(record) : null;
    });
  }

  /** Every name of the project. Rejects if any record cannot be read. */
  list(project: string): Promise<SessionRecord[]> {
    return Promise.try(() => listNames(this.dir, project, throwProblem).map(publicName));
  }

  /** The names of the project that can be read. */
  listLossy(project: string): Promise<SessionRecord[]> {
    return Promise.resolve(listNames(this.dir, project, skipProblem).map(publicName));
  }

  /** Points a name at `token`, and keeps its creation time. Another agent's is a `session_conflict`. */
  async bind(agent: string, project: string, name: string, token: string): Promise<SessionRecord> {
    return publicName((await bindName(this.dir, { agent, project, name, token }))!);
  }

  /** Drops a name, if it exists. The agent keeps the conversation. */
  async forget(project: string, name: string): Promise<void> {
    await forgetName(this.dir, { project, name });
  }
}
