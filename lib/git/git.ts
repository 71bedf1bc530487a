// Runs git. The files beside this one know git alone, and nothing of workspaces: where a checkout and
// its admin folder are (checkout.ts, admin.ts), and whether a branch holds some work (merged.ts).
import { Failure, messageOf } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { run, type RunOptions, type RunResult } from "../system/run.ts";
import type { Tree } from "./admin.ts";
import { decodeNames } from "./file_names.ts";
import { someOf } from "../system/text.ts";
import { gitVersion, isTooOld, OLDEST_GIT } from "./version.ts";

/** Set when cleat runs inside a git hook, these would turn git to another repository. */
const REDIRECTIONS =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE|\w+_PATHSPECS)$/;

export function cleanEnv(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !REDIRECTIONS.test(name)),
  );
}

/** `env` is added to this process's own. */
export type GitOptions = Pick<
  RunOptions,
  "input" | "env" | "detached" | "timeoutMs" | "isSilenceLimit"
>;

export interface GitOutput {
  code: number;
  stdout: string;
  stderr: string;
  /** It was ended over one of its limits. */
  wasCut: boolean;
}

/** Git's own reason for a failure, on one line and with no credentials. */
export function reasonIn(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
  const errors = lines.filter((line) =>
    /^(fatal|error|ssh|remote(?!.*\d)):|^(remote: )?(fatal|error)|errno/.test(line)
  );
  const text = (errors.length ? errors.slice(0, 3) : lines.slice(-1)).join(" ");
  const files = text.endsWith(":") ? ` ${someOf(stderr.match(/(?<=^\t).+/gm) ?? [])}` : "";
  return withoutSecrets(text.replace(/\b(fatal|error): /g, "") + files).trim().slice(0, 400);
}

/** Takes the user and the query out of each URL. */
export function withoutSecrets(text: string): string {
  return text.replace(/[^\s'"]*@/g, (start) => start.match(/^\w+:\/\//)?.[0] ?? "")
    .replace(/(:\/\/[^\s?]*)\?[^\s']*/g, "$1");
}

export function gitFailure(
  args: string[],
  { stderr, code }: Pick<GitOutput, "code" | "stderr">,
): Failure {
  const message = `git ${args.find((word) => !word.startsWith("--"))} failed: ${
    reasonIn(stderr) || `exit status ${code}`
  }`;
  const version = gitVersion();
  if (version && isTooOld(version)) {
    return new Failure("git_failed", message, {
      fix: `Install git ${OLDEST_GIT} or later, which cleat needs. This is git ${version}`,
    });
  }
  // Another git holds one of its locks for a moment.
  return new Failure("git_failed", message, { retryable: /\.lock': File exists/.test(stderr) });
}

/** Git, run in one directory. Users' text reaches it only on stdin, or after `--` or `--end-of-options`. */
export class Git {
  readonly dir: string;
  readonly #config: string[];
  readonly #gitDir: string | undefined;
  readonly #env: Record<string, string>;

  /** `config` holds `name=value` settings for every call. */
  constructor(
    dir: string,
    config: string[] = [],
    gitDir?: string,
    env: Record<string, string> = {},
  ) {
    this.#gitDir = gitDir;
    this.dir = dir;
    this.#config = config;
    this.#env = env;
  }

  in(dir: string): Git {
    return new Git(dir, this.#config, undefined, this.#env);
  }

  /** Git in a worktree, whatever its `.git` file says. */
  at({ path, admin }: Tree): Git {
    return new Git(path, this.#config, admin, this.#env);
  }

  with(setting: string): Git {
    return new Git(this.dir, [...this.#config, setting], this.#gitDir, this.#env);
  }

  without(name: string): Git {
    const rest = this.#config.filter((setting) => !setting.startsWith(`${name}=`));
    return new Git(this.dir, rest, this.#gitDir, this.#env);
  }

  withObjectsIn(folder: string): Git {
    return new Git(this.dir, this.#config, this.#gitDir, { GIT_OBJECT_DIRECTORY: folder });
  }

  /** For a `switch`, whose exit status would be that of the post-checkout hook. */
  withoutHooks(): Git {
    return this.with("core.hooksPath=/dev/null");
  }

  async #spawn(args: string[], options: GitOptions & { maxBytes?: number }): Promise<RunResult> {
    const settings = this.#config.flatMap((setting) => ["-c", setting]);
    const place = this.#gitDir ? [`--git-dir=${this.#gitDir}`] : [];
    try {
      return await run(["git", ...settings, ...place, ...args], {
        ...options,
        cwd: this.dir,
        env: {
          ...cleanEnv(),
          LANGUAGE: "en",
          GIT_OPTIONAL_LOCKS: "0",
          ...this.#env,
          ...options.env,
        },
        // After a call to a remote, an ssh may stay for the next connection and keep stderr open.
        needsWholeOutput: !options.isSilenceLimit,
      });
    } catch (error) {
      if (error instanceof Deno.errors.NotCapable) throw error;
      if (!exists(this.dir)) {
        throw new Failure("no_repository", `There is no directory ${this.dir}`);
      }
      throw new Failure(
        "no_git",
        "Cannot run git",
        { fix: `Install it, or put it on PATH (${messageOf(error)})` },
      );
    }
  }

  async attempt(args: string[], options: GitOptions = {}): Promise<GitOutput> {
    const { code, stdout, stderr, exceeded } = await this.#spawn(args, options);
    const text = new TextDecoder().decode(stdout).replace(/\n$/, "");
    return { code, stdout: text, stderr, wasCut: exceeded !== undefined };
  }

  /** Its stdout, without the last line end. A failure throws. */
  async run(args: string[], options?: GitOptions): Promise<string> {
    const output = await this.attempt(args, options);
    if (output.code !== 0) throw gitFailure(args, output);
    return output.stdout;
  }

  /** For a question that exit status 1 answers with no. */
  async ask(args: string[], options?: GitOptions): Promise<string | undefined> {
    const output = await this.attempt(args, options);
    if (output.code > 1) throw gitFailure(args, output);
    return output.code === 0 ? output.stdout : undefined;
  }

  /** The entries of a command that was given `-z`. */
  async list(args: string[], options: GitOptions = {}): Promise<string[]> {
    const { code, stdout, stderr } = await this.#spawn(args, options);
    if (code !== 0) throw gitFailure(args, { code, stderr });
    return decodeNames(stdout);
  }

  /** Its stdout as it is, or `undefined` if that is over `maxBytes`. */
  async bytes(args: string[], maxBytes: number): Promise<Uint8Array | undefined> {
    const { code, stdout, stderr, exceeded } = await this.#spawn(args, { maxBytes });
    if (code !== 0 && !exceeded) throw gitFailure(args, { code, stderr });
    return exceeded ? undefined : stdout;
  }

  async lines(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).split("\n").filter(Boolean);
  }

  async commitOf(revision: string): Promise<string | undefined> {
    if (revision.includes("\0")) return undefined;
    const { code, stdout } = await this.attempt([
      "rev-parse",
      "-q",
      "--verify",
      "--end-of-options",
      `${revision}^{commit}`,
    ]);
    return code === 0 && /^[0-9a-f]+$/.test(stdout) ? stdout : undefined;
  }

  treeOf(commit: string): Promise<string> {
    return this.run(["rev-parse", `${commit}^{tree}`]);
  }

  /** The files that differ between two trees or commits. */
  changedFiles(from: string, to: string, ...flags: string[]): Promise<string[]> {
    return this.list(["diff-tree", "-r", "-z", "--name-only", ...flags, from, to]);
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return await this.ask(["merge-base", "--is-ancestor", commit, of]) !== undefined;
  }

  /** One transaction, in the language of `git update-ref --stdin`. */
  async updateRefs(...commands: string[]): Promise<void> {
    await this.run(["update-ref", "-m", "cleat", "--stdin"], {
      input: commands.map((line) => `${line}\n`).join(""),
    });
  }
}
