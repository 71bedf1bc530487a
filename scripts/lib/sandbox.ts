import assert from "node:assert/strict";
import { tolerate } from "../../lib/system/error.ts";
import { exists, listDir, readText, remove } from "../../lib/system/files.ts";
import { basename, dirname, realPath } from "../../lib/system/path.ts";
import type { Episode } from "../../mod.ts";
import { claudePayload } from "./payloads.ts";
import { check, exec, kill, type Killable, type Output, ROOT, start, stdoutOf } from "./task.ts";
import { until } from "./wait.ts";

/**
 * Tests are threads of one process. A fork in another thread would inherit the open file, which
 * could then not be run ("Text file busy"). So a child writes it.
 */
function writeProgram(path: string, text: string, mode: number): void {
  const draft = `${path}.draft`;
  Deno.writeTextFileSync(draft, text);
  assert(new Deno.Command("/bin/cp", { args: [draft, path] }).outputSync().success, path);
  Deno.removeSync(draft);
  Deno.chmodSync(path, mode);
}

export interface RunOptions {
  /** Text, or a value to send as JSON. */
  input?: unknown;
  env?: Record<string, string>;
  cwd?: string;
}

/** The `error` of a command's JSON. */
export interface Failure {
  code: string;
  message: string;
  retryable: boolean;
}

export const SILENT: Output = { code: 0, stdout: "", stderr: "" };

function withJsonFlag(args: string[]): string[] {
  return args.toSpliced(args.includes("--") ? args.indexOf("--") : args.length, 0, "--json");
}

/** What Windows needs to start any process, and CI's choice for git. Agents' variables are dropped. */
const INHERITED = [
  "SystemRoot",
  "ComSpec",
  "PATHEXT",
  "TEMP",
  "PSModulePath",
  "GIT_DEFAULT_REF_FORMAT",
];

/** A scratch home, project and state dir in which tests and tasks run a real cleat. */
export class Sandbox {
  readonly root: string = realPath(Deno.makeTempDirSync({ prefix: "sandbox-" }));
  readonly home: string = `${this.root}/home`;
  readonly project: string = `${this.home}/project`;
  readonly state: string = `${this.root}/state`;
  readonly program: string;
  readonly env: Record<string, string>;
  readonly #children: Killable[] = [];

  constructor(program: string) {
    this.program = program;
    Deno.mkdirSync(this.project, { recursive: true });
    // A release binary's name holds its target, and hook configs call it `cleat`.
    if (basename(program).startsWith("cleat-") && Deno.build.os === "windows") {
      this.write(`${this.root}/bin/cleat.cmd`, `@"${program}" %*\r\n`);
      this.write(`${this.root}/bin/cleat`, `#!/bin/sh\nexec "${program}" "$@"\n`);
    } else if (basename(program).startsWith("cleat-")) {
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

  /** The options with which a program runs in the sandbox. */
  options(options?: RunOptions): Parameters<typeof exec>[1] {
    return this.surroundings(options);
  }

  /** Like `options`, for a git command or a script that ends before the next step, and calls no cleat. */
  surroundings({ input, env, cwd = this.project }: RunOptions = {}): Parameters<typeof exec>[1] {
    const text = input === undefined || typeof input === "string" ? input : JSON.stringify(input);
    return { input: text, cwd, clearEnv: true, env: { ...this.env, ...env } };
  }

  run(args: string[], options?: RunOptions): Promise<Output> {
    return exec([this.program, ...args], this.options(options));
  }

  /** Runs cleat, and returns its stdout without the last line end. A failure throws. */
  async ok(args: string[], options?: RunOptions): Promise<string> {
    return stdoutOf([this.program, ...args], await this.run(args, options)).trimEnd();
  }

  async json<T>(args: string[], options?: RunOptions): Promise<T> {
    return JSON.parse(await this.ok(withJsonFlag(args), options));
  }

  /** Runs a command that must fail, and returns its JSON error. */
  async error(args: string[], options?: RunOptions): Promise<Failure> {
    const { code, stdout, stderr } = await this.run(withJsonFlag(args), options);
    assert.equal(code, 1, stdout + stderr);
    return JSON.parse(stdout).error;
  }

  /** Sends a payload to `cleat hook`, which must stay silent. */
  async hook(
    agent: string,
    input: unknown,
    { args = [], ...options }: RunOptions & { args?: string[] } = {},
  ): Promise<void> {
    assert.deepEqual(await this.run(["hook", agent, ...args], { input, ...options }), SILENT);
  }

  /** Sends a Claude Code event. */
  claude(name: string, id: string, fields?: object, env?: RunOptions["env"]): Promise<void> {
    return this.hook("claude", claudePayload(name, id, { cwd: this.project, ...fields }), { env });
  }

  /** Every episode, closed or open, oldest first. */
  async episodes(): Promise<Episode[]> {
    const commands = [["log", "--limit", "9999"], ["ls"]];
    const lists = await Array.fromAsync(commands, (args) => this.json<Episode[]>(args));
    return lists.flat().sort((a, b) => a.id < b.id ? -1 : 1);
  }

  /** The problems that hooks have logged. */
  get log(): string {
    return readText(`${this.state}/cleat.log`) ?? "";
  }

  /** The text of every file in the state dir but the locks, by relative path. */
  stateFiles(dir: string = this.state): Record<string, string> {
    const entries = (path: string): [string, string][] => {
      if (Deno.statSync(dir + path).isFile) return [[path.slice(1), readText(dir + path)!]];
      const names = listDir(dir + path).filter((name) => !/^\.?locks$/.test(name));
      return names.sort().flatMap((name) => entries(`${path}/${name}`));
    };
    return Object.fromEntries(exists(dir) ? entries("") : []);
  }

  /** Starts cleat and leaves it running, with its three streams piped. */
  spawn(args: string[], options?: RunOptions, more?: Deno.CommandOptions): Deno.ChildProcess {
    const streams = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    return start([this.program, ...args], { ...streams, ...this.options(options), ...more });
  }

  /** A process that stands in for an agent's. It ends with the sandbox. */
  idleProcess(): Deno.ChildProcess {
    const args = ["eval", "--no-config", "setTimeout(() => {}, 600_000)"];
    return this.own(new Deno.Command(Deno.execPath(), { args, stdout: "null" }).spawn());
  }

  /** Makes a process end with the sandbox. */
  own<T extends Killable>(child: T): T {
    this.#children.push(child);
    return child;
  }

  async git(args: string[], cwd: string = this.project): Promise<string> {
    const identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.invalid"];
    // Each commit would start a second git, only to find that no upkeep is due.
    const command = ["git", ...identity, "-c", "maintenance.auto=false", ...args];
    return (await check(command, this.surroundings({ cwd }))).trimEnd();
  }

  /** Writes a file, relative to the project unless the path is absolute, and returns its path. */
  write(path: string, text: string, mode?: number): string {
    const full = /^(\w:)?\//.test(path) ? path : `${this.project}/${path}`;
    Deno.mkdirSync(dirname(full), { recursive: true });
    const isProgram = !!mode && (mode & 0o100) !== 0 && Deno.build.os !== "windows";
    if (isProgram) writeProgram(full, text, mode);
    else Deno.writeTextFileSync(full, text, { mode });
    return full;
  }

  remove(path: string): void {
    remove(path, { recursive: true });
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

  /** Commits one file in the checkout `dir`, and returns the commit. */
  async commit(dir: string, file: string, text: string = file): Promise<string> {
    this.write(`${dir}/${file}`, text);
    await this.git(["add", file], dir);
    await this.git(["commit", "-qm", file], dir);
    return await this.git(["rev-parse", "HEAD"], dir);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#children.map((child) => kill(child)));
    // What a closed terminal has ended may still be writing its last record.
    await until(`the removal of ${this.root}`, () => {
      tolerate(() => {}, () => Deno.removeSync(this.root, { recursive: true }));
      return !exists(this.root);
    });
  }
}
