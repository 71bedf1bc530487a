// The user's own `ssh`, with the user's config. Keys and host keys are left to it.
import { Failure, ifReadable, quoted, usage } from "../system/error.ts";
import { remove } from "../system/files.ts";
import { digest } from "../system/hash.ts";
import { run } from "../system/run.ts";
import { findProgram, shellOf } from "../system/shell.ts";
import { byteLength } from "../system/text.ts";

/** A socket's path holds 103 bytes on macOS, and ssh first binds it under a name that is 17 longer. */
const LONGEST_SOCKET = 86;

export interface SshOptions {
  stateDir: string;
  limitMs: number;
  /** `stream` lasts, and so leaves no shared connection behind. `terminal` takes this terminal. */
  kind: "call" | "stream" | "terminal";
}

/** A host is no option, has nothing for the shell of a `ProxyCommand`, and ends at the colon of `host:job`. */
export function isHost(text: string): boolean {
  return /^\w[\w.@+-]*$/.test(text);
}

export function checkHost(text: string): string {
  if (isHost(text)) return text;
  throw usage(
    `${
      quoted(text)
    } is no host. Give a name such as build or me@build, and the rest in ssh's config`,
  );
}

function socketOf(stateDir: string, host: string): string {
  return `${stateDir}/ssh/${digest(host).slice(0, 12)}`;
}

/** A shared connection that has gone silent would hang each later call too. It ends by itself. */
export function dropConnection(stateDir: string, host: string): void {
  ifReadable(() => remove(socketOf(stateDir, host)));
}

async function sharing(ssh: string, host: string, options: SshOptions): Promise<string[]> {
  const { stateDir, limitMs, kind } = options;
  // Windows's ssh has no shared connections.
  if (shellOf() !== "posix") return [];
  if (kind === "stream") return ["-oControlMaster=no"];
  // The user's own shared connection may be the only way past a password or a second factor.
  const { stdout } = await run([ssh, "-G", "--", host], { timeoutMs: limitMs });
  if (/^controlpath (?!none$)/m.test(new TextDecoder().decode(stdout))) return [];
  const socket = socketOf(stateDir, host);
  // ssh would expand `${NAME}`, and has no way to quote it.
  if (byteLength(socket) > LONGEST_SOCKET || socket.includes("${")) return [];
  const isPrivate = ifReadable(() => {
    Deno.mkdirSync(`${stateDir}/ssh`, { recursive: true, mode: 0o700 });
    Deno.chmodSync(`${stateDir}/ssh`, 0o700);
    return true;
  });
  if (!isPrivate) return [];
  return ["-oControlMaster=auto", "-oControlPersist=60", "-S", socket.replaceAll("%", "%%")];
}

/** The words that run `line` in the login shell of `host`, and never ask a question. */
export async function sshCommand(
  host: string,
  line: string,
  options: SshOptions,
): Promise<string[]> {
  checkHost(host);
  const ssh = findProgram("ssh");
  if (!ssh) throw new Failure("host_unreachable", "there is no ssh on this machine's PATH");
  return [
    ssh,
    options.kind === "terminal" ? "-t" : "-T",
    "-oBatchMode=yes",
    // Later than cleat's own limit. It ends an ssh whose cleat was killed.
    `-oConnectTimeout=${Math.ceil(options.limitMs / 1000) + 1}`,
    "-oServerAliveInterval=5",
    "-oServerAliveCountMax=3",
    // The config may have these for the user's own logins.
    "-oRemoteCommand=none",
    "-oClearAllForwardings=yes",
    ...await sharing(ssh, host, options),
    "--",
    host,
    line,
  ];
}
