// A real sshd on loopback, for tests and benchmarks. Every host name leads to it.
import { userInfo } from "node:os";
import { exists, readText } from "../../lib/system/files.ts";
import { dirname } from "../../lib/system/path.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { eachLine } from "./lines.ts";
import { Sandbox } from "./sandbox.ts";
import { check, exec, start } from "./task.ts";
import { until } from "./wait.ts";

const SSHD = findProgram("sshd") ?? findProgram("/usr/sbin/sshd");
const SSH = findProgram("ssh");

export const HAS_SSHD: boolean = !!SSHD && !!SSH;

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** The far machine. Its cleat is in `~/.local/bin`, which its PATH lacks. */
export class FarMachine extends Sandbox {
  readonly cleat: string = `${this.home}/.local/bin/cleat`;
  readonly #near: Sandbox;

  /** From then on the `ssh` on the PATH of `near` reaches only this machine. */
  constructor(near: Sandbox) {
    super(near.program);
    this.#near = near;
    this.env.DENO_DIR = near.env.DENO_DIR;
    this.setCleat(`exec '${near.program}' "$@"`);
    this.setShell("/bin/sh");
  }

  setCleat(script: string): void {
    this.write(this.cleat, `#!/bin/sh\n${script}\n`, 0o755);
  }

  /** The login shell, and what runs before it as its start-up files would. */
  setShell(shell: string, startUp = ""): void {
    const tools = ["git", "tmux", "ps"].flatMap((name) => findProgram(name) ?? []).map(dirname);
    const env = { ...this.env, PATH: [...tools, "/usr/bin", "/bin"].join(":"), LANG: "C.UTF-8" };
    const words = Object.entries(env).map(([name, value]) => `'${name}=${value}'`).join(" ");
    const script = `cd '${this.home}'; echo $PPID $$ > ../session\n${startUp}\n` +
      `exec env -i ${words} TERM="$TERM" ${shell} -c "$SSH_ORIGINAL_COMMAND"\n`;
    this.write(`${this.root}/login`, script);
  }

  /** The latest session: sshd's process for its connection, and its command. */
  get session(): { connection: number; command: number } {
    const [connection, command] = readText(`${this.root}/session`)!.split(" ").map(Number);
    return { connection, command };
  }

  async listen(): Promise<void> {
    const { root } = this;
    for (const key of ["host", "user"]) {
      await check(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", `${root}/${key}`]);
    }
    // As root, sshd insists on this empty folder, which its service would have made.
    if (Deno.uid() === 0 && Deno.build.os === "linux") {
      Deno.mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
    }
    const port = await until("a port for sshd", () => this.#startOn(freePort()));
    this.write(`${root}/known`, `far ${readText(`${root}/host.pub`)}`);
    const config = this.write(
      `${root}/ssh_config`,
      `Host locked\n PubkeyAuthentication no
Host stranger\n HostKeyAlias stranger
Host *\n HostName 127.0.0.1\n Port ${port}\n User ${userInfo().username}\n HostKeyAlias far
 IdentityFile ${root}/user\n IdentitiesOnly yes\n IdentityAgent none
 UserKnownHostsFile ${root}/known\n GlobalKnownHostsFile /dev/null\n`,
    );
    const wrapper = `#!/bin/sh\nexec '${SSH}' -F '${config}' "$@"\n`;
    this.write(`${this.#near.root}/bin/ssh`, wrapper, 0o755);
  }

  /** Resolves to nothing if another process has taken the port meanwhile. */
  async #startOn(port: number): Promise<number | undefined> {
    const { root, home } = this;
    const config = this.write(
      `${root}/sshd_config`,
      `ListenAddress 127.0.0.1:${port}\nHostKey ${root}/host\nAuthorizedKeysFile ${root}/user.pub
PidFile none\nStrictModes no\nPermitUserRC no\nMaxStartups 50\nSetEnv HOME=${home} ZDOTDIR=${home}
ForceCommand exec /bin/sh ${root}/login\n`,
    );
    const options = { clearEnv: true, stdin: "null", stdout: "null", stderr: "piped" } as const;
    const server = this.own(start([SSHD!, "-D", "-e", "-f", config], options));
    const listening = Promise.withResolvers<true>();
    let log = "";
    eachLine(server.stderr, (line) => {
      log += `${line}\n`;
      if (line.includes("Server listening")) listening.resolve(true);
    });
    if (await Promise.race([listening.promise, server.status]) === true) return port;
    if (!log.includes("in use")) throw new Error(`sshd did not start: ${log}`);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    const sockets = `${this.#near.state}/ssh`;
    for (const { name } of exists(sockets) ? [...Deno.readDirSync(sockets)] : []) {
      await exec([SSH!, "-F", "/dev/null", "-S", `${sockets}/${name}`, "-O", "exit", "far"]);
    }
    await super[Symbol.asyncDispose]();
  }
}
