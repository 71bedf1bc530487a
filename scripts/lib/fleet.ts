import type { Workspace } from "../../mod.ts";
import type { Failure, RunOptions, Sandbox } from "./sandbox.ts";
import { exec, groupOf, kill, type Killable } from "./task.ts";
import { until } from "./wait.ts";

/** A command's JSON, whether it succeeded or not. */
type Answer<T> = T & { error?: Failure };

/** A machine: a clone and a state dir of its own. */
export interface Worker {
  cwd: string;
  options: RunOptions;
  /** Runs a `workspace` command. */
  run<T>(...args: string[]): Promise<Answer<T>>;
  /** Claims or adopts a job on the remote, by default `x`. */
  ensure(...args: string[]): Promise<Answer<Workspace>>;
}

const hostname = "127.0.0.1";

/** A real `git daemon` on loopback that serves a copy of the sandbox's repository. */
export class Fleet {
  readonly url: string;
  /** The bare repository that it serves. */
  readonly dir: string;
  readonly #box: Sandbox;
  readonly #port: number;
  #daemon!: Killable;

  private constructor(box: Sandbox) {
    using probe = Deno.listen({ hostname, port: 0 });
    this.#box = box;
    this.#port = probe.addr.port;
    this.url = `git://${hostname}:${this.#port}/acme/app.git`;
    this.dir = `${box.root}/server/acme/app.git`;
  }

  static async start(box: Sandbox): Promise<Fleet> {
    const fleet = new Fleet(box);
    await box.git(["clone", "-q", "--bare", box.project, fleet.dir]);
    await fleet.up();
    return fleet;
  }

  async up(): Promise<void> {
    const box = this.#box;
    const args = [
      "daemon",
      `--listen=${hostname}`,
      `--port=${this.#port}`,
      "--reuseaddr",
      "--export-all",
      "--enable=receive-pack",
      "--max-connections=0",
      `--base-path=${box.root}/server`,
    ];
    const options = { args, ...box.options(), stderr: "null", detached: true } as const;
    this.#daemon = box.own(groupOf(new Deno.Command("git", options).spawn()));
    await until(
      "the daemon",
      async () => (await exec(["git", "ls-remote", this.url], box.options())).code === 0,
    );
  }

  /** Kills the daemon with every connection that it serves. */
  async down(): Promise<void> {
    await kill(this.#daemon);
  }

  signal(name: Deno.Signal): void {
    this.#daemon.kill(name);
  }

  /** While the daemon is down: makes `call`, and hangs up on the first connection that comes. */
  async hangUpOn(call: () => void): Promise<void> {
    // The daemon's own process may outlive the `git` that started it by a moment.
    using listener = await until("the port", () => {
      try {
        return Deno.listen({ hostname, port: this.#port });
      } catch (error) {
        if (!(error instanceof Deno.errors.AddrInUse)) throw error;
      }
    });
    let hasCome = false;
    listener.accept().then((connection) => {
      connection.close();
      hasCome = true;
    }, () => {});
    call();
    await until("a connection", () => hasCome);
  }

  async worker(name: string): Promise<Worker> {
    const box = this.#box;
    const cwd = `${box.root}/${name}/app`;
    await box.git(["clone", "-q", this.url, cwd]);
    const options = { cwd, env: { CLEAT_STATE_DIR: `${box.root}/${name}/state` } };
    const run = async (...args: string[]) =>
      JSON.parse((await box.run(["workspace", ...args, "--json"], options)).stdout);
    return {
      cwd,
      options,
      run,
      ensure: (...args) => run("ensure", ...args.length ? args : ["x"], "--remote", "origin"),
    };
  }
}
