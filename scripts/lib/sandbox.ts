import { basename, dirname, realPath } from "../../lib/base/path.ts";
import { check, exec, type Output, ROOT, start } from "./task.ts";

export interface RunOptions {
  /** Text, or a value to send as JSON. */
  input?: unknown;
  env?: Record<string, string>;
  cwd?: string;
}

/** What Windows needs to start any process. Everything else, agents' variables above all, is dropped. */
const INHERITED = ["SystemRoot", "ComSpec", "PATHEXT", "TEMP", "PSModulePath"];

/** A scratch home, project and state dir in which to run a real cleat. */
export class Sandbox {
  readonly root: string = realPath(Deno.makeTempDirSync({ prefix: "sandbox-" }));
  readonly home: string = `${this.root}/home`;
  readonly project: string = `${this.home}/project`;
  readonly state: string = `${this.root}/state`;
  readonly program: string;
  readonly env: Record<string, string>;

  constructor(program: string) {
    this.program = program;
    Deno.mkdirSync(this.project, { recursive: true });
    if (basename(program).startsWith("cleat-") && Deno.build.os !== "windows") {
      // A release binary's name holds its target, and hook configs call it `cleat`.
      Deno.mkdirSync(`${this.root}/bin`);
      Deno.symlinkSync(program, `${this.root}/bin/cleat`);
    }
    const path = [`${this.root}/bin`, dirname(program), Deno.env.get("PATH")];
    this.env = {
      ...Object.fromEntries(
        INHERITED.map((name) => [name, Deno.env.get(name)]).filter(([, v]) => v),
      ),
      PATH: path.join(Deno.build.os === "windows" ? ";" : ":"),
      HOME: this.home,
      USERPROFILE: this.home,
      CLEAT_STATE_DIR: this.state,
      DENO_DIR: `${ROOT}/dist/cache`,
      GIT_CONFIG_NOSYSTEM: "1",
    };
  }

  options({ input, env, cwd = this.project }: RunOptions = {}): Parameters<typeof exec>[1] {
    const text = input === undefined || typeof input === "string" ? input : JSON.stringify(input);
    return { input: text, cwd, clearEnv: true, env: { ...this.env, ...env } };
  }

  run(args: string[], options?: RunOptions): Promise<Output> {
    return exec([this.program, ...args], this.options(options));
  }

  /** Runs cleat, and returns its stdout without the last line end. A failure throws. */
  async ok(args: string[], options?: RunOptions): Promise<string> {
    return (await check([this.program, ...args], this.options(options))).trimEnd();
  }

  /** Starts cleat and leaves it running, with its three streams piped. */
  spawn(args: string[], options?: RunOptions, more?: Deno.CommandOptions): Deno.ChildProcess {
    const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    return start([this.program, ...args], { ...streams, ...this.options(options), ...more });
  }

  async git(args: string[], cwd: string = this.project): Promise<string> {
    const identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"];
    return (await check(["git", ...identity, ...args], this.options({ cwd }))).trimEnd();
  }

  /** Writes a file, relative to the project unless the path is absolute, and returns its path. */
  write(path: string, text: string, mode?: number): string {
    const full = /^(\w:)?\//.test(path) ? path : `${this.project}/${path}`;
    Deno.mkdirSync(dirname(full), { recursive: true });
    Deno.writeTextFileSync(full, text, { mode });
    return full;
  }

  /** Makes `dir` a repository with one commit of `files`. */
  async initRepo(
    files: Record<string, string> = { "a.txt": "a\n" },
    dir = this.project,
  ): Promise<void> {
    for (const [path, text] of Object.entries(files)) this.write(`${dir}/${path}`, text);
    await this.git(["init", "-q", "-b", "main"], dir);
    await this.git(["add", "-A"], dir);
    await this.git(["commit", "-qm", "First"], dir);
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.root, { recursive: true });
  }
}
