import { exec } from "../../scripts/lib/task.ts";
import { kill, until } from "./box.js";

/** A real `git daemon` on loopback that serves a copy of the box's repository. */
export class Fleet {
  #box;
  #daemon;
  #port;

  static async start(box) {
    const fleet = new Fleet();
    fleet.#box = box;
    const probe = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    fleet.#port = probe.addr.port;
    probe.close();
    fleet.url = `git://127.0.0.1:${fleet.#port}/acme/app.git`;
    fleet.dir = `${box.root}/server/acme/app.git`;
    await box.git(["clone", "-q", "--bare", box.project, fleet.dir]);
    await fleet.up();
    return fleet;
  }

  async up() {
    const box = this.#box;
    const args = [
      "daemon",
      "--listen=127.0.0.1",
      `--port=${this.#port}`,
      "--reuseaddr",
      "--export-all",
      "--enable=receive-pack",
      "--max-connections=0",
      `--base-path=${box.root}/server`,
    ];
    const child = new Deno.Command("git", {
      args,
      ...box.options(),
      stderr: "null",
      detached: true,
    }).spawn();
    child.ref();
    this.#daemon = box.own({
      kill: (signal) => Deno.kill(-child.pid, signal),
      status: child.status,
    });
    await until(
      "the daemon",
      async () => (await exec(["git", "ls-remote", this.url], box.options())).code === 0,
    );
  }

  /** Kills the daemon with every connection that it serves. */
  down() {
    return kill(this.#daemon);
  }

  signal(name) {
    this.#daemon.kill(name);
  }

  /** A machine: a clone and a state dir of its own. */
  async worker(name) {
    const box = this.#box;
    const cwd = `${box.root}/${name}/app`;
    await box.git(["clone", "-q", this.url, cwd]);
    const options = { cwd, env: { CLEAT_STATE_DIR: `${box.root}/${name}/state` } };
    const run = async (...args) =>
      JSON.parse((await box.run(["workspace", ...args, "--json"], options)).stdout);
    return {
      cwd,
      options,
      run,
      ensure: (...args) => run("ensure", ...args.length ? args : ["x"], "--remote", "origin"),
    };
  }
}
