import type { CommandContext } from "@stricli/core";
import { asFailure, ifReadable, onceEach, type OnProblem } from "../system/error.ts";
import { writeAll } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { CONTROL_CHARACTERS, printable } from "../system/text.ts";
import { sleep } from "../system/time.ts";
import { sendable } from "../system/signals.ts";
import { reportSetAsideTo } from "../state/record.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { type ExtraPaths, narrow, type Profile } from "./permissions.ts";

/** Death by any other signal becomes status 128 + n: Deno ignores some and uses others itself. */
const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGKILL"];
const SIGNAL_WAIT_MS = 2000;

export interface CommonFlags {
  stateDir?: string;
  json: boolean;
}

/** What a command runs with: its state dir, its output, and what followed `--`. */
export class Context implements CommandContext {
  readonly process = {
    // Help or a message that nobody reads must not stop the work.
    stdout: {
      write: (text: string): void => ifReadable(() => writeAll(Deno.stdout, text)),
    },
    stderr: {
      write: (text: string): void => ifReadable(() => writeAll(Deno.stderr, text)),
    },
    exitCode: 0,
  };
  readonly trailing: string[] | undefined;
  flags: CommonFlags;
  /** The values of the flags, as they were typed. */
  readonly typed: Map<string, string> = new Map();
  /** Set if another machine's cleat has sent the command. This one then asks no further machine. */
  asked?: { input: string };

  constructor(trailing: string[] | undefined, flags: CommonFlags) {
    this.trailing = trailing;
    this.flags = flags;
    reportSetAsideTo(this.warn);
  }

  /** Whether a person is there, to answer a question or to be taken to an agent. */
  get hasTerminal(): boolean {
    return !this.flags.json && Deno.stdin.isTerminal() && Deno.stdout.isTerminal();
  }

  /** Narrows the process to `profile`, and returns the state dir. A command calls this first. */
  enter(profile: Profile, extra?: ExtraPaths): string {
    const stateDir = resolveStateDir(this.flags.stateDir);
    narrow(profile, stateDir, extra);
    return stateDir;
  }

  /** Prints lines that are already safe for a terminal. */
  print(...lines: string[]): void {
    writeAll(Deno.stdout, lines.map((line) => `${line}\n`).join(""));
  }

  /** Prints `data` with `--json`, and otherwise the lines. */
  result(data: unknown, lines: () => string[]): void {
    if (!this.flags.json) return this.print(...lines());
    this.print(safeJson(data, 2));
  }

  /** Says something to the user that is no part of the command's output. */
  readonly note = (message: string): void => {
    this.process.stderr.write(`cleat: ${printable(message)}\n`);
  };

  readonly warn: OnProblem = onceEach(({ message }) => this.note(message));

  /** Makes this process end as a program that it ran did. */
  async endLike({ code, signal }: Deno.CommandStatus): Promise<void> {
    this.process.exitCode = code;
    // A shell stops its loop for a command that SIGINT killed, but not for one that exits 130.
    if (!signal || !ENDING_SIGNALS.includes(signal)) return;
    Deno.kill(Deno.pid, signal);
    // Deno acts later on a signal that once had a listener, and exiting now would get there first.
    await sleep(SIGNAL_WAIT_MS);
  }

  fail(error: unknown): void {
    // The reader has gone, as `head` does.
    if (error instanceof Deno.errors.BrokenPipe) return;
    const { code, message, retryable, cause, files, output } = asFailure(error);
    this.process.exitCode = 1;
    if (code === "unexpected" && processEnv("CLEAT_DEBUG") === "1" && cause instanceof Error) {
      cause.stack?.split("\n").forEach(this.note);
    }
    if (!this.flags.json) return this.note(message);
    ifReadable(() => this.result({ error: { code, message, retryable, files, output } }, () => []));
  }
}

/** For a command that runs until it is told to stop, which is no failure. */
export function endOnSignal(): void {
  Deno.addSignalListener("SIGINT", () => Deno.exit(0));
  for (const signal of sendable("SIGTERM")) Deno.addSignalListener(signal, () => Deno.exit(0));
}

/** JSON in which no character can act on a terminal. */
export function safeJson(data: unknown, indent?: number): string {
  const escape = (char: string) =>
    char === "\n" ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(data, null, indent).replace(CONTROL_CHARACTERS, escape);
}
