// The commands for jobs, for a program. Each method calls the same function as its command, and
// leaves out only what a command does to its own process: printing, permissions and signals.
import { type Answer, lastAnswer } from "../conversations/answer.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import { shown } from "../conversations/list.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { asFailure, Failure, onceEach } from "../system/error.ts";
import { currentDirectory, resolve } from "../system/path.ts";
import { findProgram, type Invocation } from "../system/shell.ts";
import { complaintAbout, waitFor, type WaitOptions } from "../watch/wait.ts";
import { type Caller, conversationsFor, followCaller } from "./caller.ts";
import type { Started } from "./detach.ts";
import { type Finished, finishJob, type FinishOptions } from "./finish.ts";
import { startBeside } from "./headless.ts";
import { startName } from "./open.ts";
import { resumeInWindow } from "./resume.ts";
import { type JobOptions, readStart, restoreJobs, tellInstead } from "./start.ts";
import { stopJob, type StoppedJob } from "./stop.ts";
import { tellJob, type TellOptions, type Told } from "./tell.ts";
import { whichWorkspace } from "./which_workspace.ts";
import { checkFinishOptions, checkJobOptions } from "./options.ts";

/** Where the jobs are. */
export interface JobsOptions {
  /** A job is read, and a new one starts, as by a command in this folder. By default the current one. */
  cwd?: string;
  /** By default the user's. */
  stateDir?: string;
  /** The path of the `cleat` command, which runs in a new window. By default the one on PATH. */
  program?: string;
  /** Gets what a command would say on stderr: a wait, a repair, a record that was skipped. */
  onNote?: (message: string) => void;
}

/**
 * Starts agents, steers them and lands their work. A result is the JSON of the command, and a
 * failure is a `CleatError`. A job is given in any form that a command takes.
 *
 * Needs `--allow-env`, `--allow-run`, read access everywhere, and write access to the state dir and
 * to what `Workspaces` needs. It leaves the program's signals, stdout and environment alone.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Jobs } from "@cleat/cleat";
 *
 * async function ask(jobs: Jobs, job: string, prompt: string): Promise<string> {
 *   await jobs.start(job, { agent: "codex", prompt });
 *   await jobs.wait(job);
 *   return (await jobs.last(job)).text;
 * }
 *
 * const jobs = Jobs.open({ stateDir: await Deno.makeTempDir() });
 * await assert.rejects(jobs.get("review"), { code: "not_found" });
 * ```
 */
export class Jobs {
  readonly #place: Pick<Caller, "stateDir" | "cwd" | "note">;
  readonly #program: string | undefined;

  private constructor({ cwd, stateDir, program, onNote = () => {} }: JobsOptions) {
    this.#place = {
      stateDir: resolveStateDir(stateDir),
      cwd: resolve(cwd ?? currentDirectory()),
      note: onNote,
    };
    this.#program = program;
  }

  /** Nothing is read or made before the first call. */
  static open(options: JobsOptions = {}): Jobs {
    return new Jobs(options);
  }

  /**
   * `cleat open -d`: starts a job or goes on with it, and resolves once its agent is launched. With
   * `prompt` the agent runs headless, as a child of this program. Otherwise it gets a new window.
   * A job that runs already is told `say`, and the result then has the receipt.
   */
  start(job: string, options: JobOptions = {}): Promise<Started & Partial<Told>> {
    return this.#call(async (caller) => {
      checkJobOptions(options);
      const { stateDir, note } = caller;
      const { only, isNameless, request } = await readStart(caller, job, options);
      if (only?.action === "tell") return await tellInstead(caller, only.episode, options.say!);
      if (options.prompt !== undefined) return await startBeside(caller, await request());
      const cleat = this.#cleat();
      if (!only || !isNameless) return await startName(stateDir, await request(), cleat, note);
      await restoreJobs(caller, [only.episode]);
      return await resumeInWindow(stateDir, only.episode, cleat);
    });
  }

  /** `cleat show`: how a job stands. Rejects with `not_found` or `ambiguous`. */
  get(job: string): Promise<Episode> {
    return this.#call(async (caller) => shown(await (await conversationsFor(caller)).find(job)));
  }

  /**
   * `cleat wait`: resolves to the episodes once the agents no longer work, or a headless run has
   * exited. Rejects with `timeout`, `lost` or `closed`, and with `agent_failed` after a turn or a
   * run that failed, unless `until` has `failed`.
   */
  wait(jobs: string | string[], options: WaitOptions = {}): Promise<Episode[]> {
    return this.#call(async (caller) => {
      await followCaller(caller);
      const { stateDir, warn, cwd } = caller;
      const episodes = await waitFor(stateDir, [jobs].flat(), options, warn, cwd);
      const complaints = episodes.flatMap((episode) =>
        complaintAbout(episode, options.until) ?? []
      );
      if (complaints.length) throw new Failure("agent_failed", complaints.join(". "));
      return episodes;
    });
  }

  /** `cleat tell`: sends a message to a running agent, and resolves to the receipt. With `wait` that has the `reply`. */
  tell(job: string, text: string, options: TellOptions = {}): Promise<Told> {
    return this.#call(async (caller) => {
      await followCaller(caller);
      return await tellJob(caller.stateDir, job, text, options, caller.warn, caller.cwd);
    });
  }

  /** `cleat last`: the job's last answer, also if the job has ended. Its turn then counts as seen. */
  last(job: string): Promise<Answer> {
    return this.#call(async (caller) =>
      lastAnswer(await conversationsFor(caller), job, caller.note)
    );
  }

  /** `cleat stop`: ends the job's agent, and what that has started. */
  stop(job: string): Promise<StoppedJob> {
    return this.#call((caller) => stopJob(caller, job));
  }

  /**
   * `cleat merge`: lands a job on its target, and removes its workspace. A `merge_conflict` has the
   * `files`, and a `check_failed` or `commit_failed` has the `output`.
   */
  merge(job: string, options: FinishOptions = {}): Promise<Finished> {
    return this.#call(async (caller) => {
      checkFinishOptions(options);
      const [workspaces, workspace] = await whichWorkspace(caller, job);
      return await finishJob(caller.stateDir, workspaces, workspace, options, caller.warn);
    });
  }

  /** Each call hears of a problem once, and fails with nothing but a `CleatError`, as a command does. */
  #call<T>(work: (caller: Caller) => Promise<T>): Promise<T> {
    const warn = onceEach(({ message }) => this.#place.note(message));
    return work({ ...this.#place, warn }).catch((error) => Promise.reject(asFailure(error)));
  }

  #cleat(): Invocation {
    const path = findProgram(this.#program ?? "cleat");
    if (path) return { words: [path], flags: ["--state-dir", this.#place.stateDir] };
    throw new Failure(
      "launch_failed",
      `Cannot find ${this.#program ?? "cleat"}, which a new window needs`,
      {
        fix:
          "Put it on PATH, give its path to Jobs.open as `program`, or start the job with a `prompt`",
      },
    );
  }
}
