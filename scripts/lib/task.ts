import { fileURLToPath } from "node:url";
import { messageOf } from "../../lib/system/error.ts";
import { resolve } from "../../lib/system/path.ts";
import { spawnable } from "../../lib/system/shell.ts";

export const ROOT: string = resolve(fileURLToPath(new URL("../..", import.meta.url)));

/** A path that the user typed. `deno task` has moved to the project's root by then. */
export function userPath(path: string): string {
  return resolve(Deno.env.get("INIT_CWD") ?? Deno.cwd(), path);
}

/** Runs a task's body. A failure is one line and exit 1. */
export async function runTask(body: () => Promise<void>): Promise<void> {
  try {
    await body();
  } catch (error) {
    console.error(messageOf(error));
    Deno.exitCode = 1;
  }
}

export interface Output {
  code: number;
  stdout: string;
  stderr: string;
}

/** Starts a program, which on Windows may be a `.cmd` launcher. */
export function start([path, ...args]: string[], options: Deno.CommandOptions): Deno.ChildProcess {
  const { program, ...words } = spawnable(Deno.build.os, path, args);
  return new Deno.Command(program, { ...words, ...options }).spawn();
}

/** Runs a program to its end, with `input` on its stdin. */
export async function exec(
  command: string[],
  { input, ...options }: Deno.CommandOptions & { input?: string } = {},
): Promise<Output> {
  const stdin = input === undefined ? "null" : "piped";
  const child = start(command, { stdin, stdout: "piped", stderr: "piped", ...options });
  if (input !== undefined) {
    const writer = child.stdin.getWriter();
    writer.write(new TextEncoder().encode(input)).then(() => writer.close()).catch(() => {});
  }
  const { code, stdout, stderr } = await child.output();
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** Like `exec`, but it returns stdout and throws on failure. */
export async function check(...call: Parameters<typeof exec>): Promise<string> {
  return stdoutOf(call[0], await exec(...call));
}

/** The stdout of a command that has ended. Its failure throws. */
export function stdoutOf(command: string[], { code, stdout, stderr }: Output): string {
  if (code === 0) return stdout;
  throw new Error(
    `${command.slice(0, 3).join(" ")} exited ${code}: ${(stderr || stdout).replace(/\s+/g, " ")}`,
  );
}

/** The real cache, which holds the npm packages that the unbundled sources import. */
export async function denoDir(): Promise<string> {
  return JSON.parse(await check([Deno.execPath(), "info", "--json"])).denoDir;
}

/** A process, or a group of them. */
export type Killable = Pick<Deno.ChildProcess, "kill" | "status">;

/** A child that was started `detached`, with all that it starts. */
export function groupOf(child: Deno.ChildProcess): Killable {
  child.ref();
  const kill = (signal?: Deno.Signal | number) =>
    Deno.build.os === "windows"
      ? new Deno.Command("taskkill", { args: ["/f", "/t", "/pid", `${child.pid}`] }).outputSync()
      : Deno.kill(-child.pid, signal);
  return { kill, status: child.status };
}

/** Sends a signal, and waits for the end. */
export function kill(
  child: Killable,
  signal: Deno.Signal = "SIGKILL",
): Promise<Deno.CommandStatus> {
  try {
    child.kill(signal);
  } catch {
    // It has ended already.
  }
  return child.status;
}
