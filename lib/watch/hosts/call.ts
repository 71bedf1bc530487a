// One request to the cleat on another machine. Whatever keeps that from answering is a
// `host_unreachable`, whose message is the reason alone.
import { ByteReader } from "../../system/byte_reader.ts";
import { signalChild } from "../../system/end_processes.ts";
import { Failure, messageOf, unlessBug, usage } from "../../system/error.ts";
import { processEnv } from "../../system/platform.ts";
import { startPiped } from "../../system/run.ts";
import { clip, printable } from "../../system/text.ts";
import { after, parseTimeSpan } from "../../system/time.ts";
import { dropConnection, sshCommand } from "../../terminals/ssh.ts";
import { noteAnswer } from "./known.ts";
import { farLine, GREETING, NO_CLEAT, type Origin, type Request } from "./protocol.ts";

const SSH_FAILED = 255;
/** A shared connection or a proxy may hold ssh's stderr for good. */
const DRAIN_MS = 500;
/** A smaller difference between two clocks cannot be told from the time on the way. */
const SAME_CLOCK_MS = 1000;

export interface CallOptions {
  stateDir: string;
  /** What the far command reads as its stdin. */
  input?: string;
  /** Takes each line of the far stderr, which is not yet safe for a terminal. */
  onMessage?(line: string): void;
  signal?: AbortSignal;
}

/** How long a host may take to answer. */
export function answerLimitMs(): number {
  try {
    return parseTimeSpan(processEnv("CLEAT_HOST_TIMEOUT") ?? "4s");
  } catch (error) {
    throw usage(`CLEAT_HOST_TIMEOUT: ${messageOf(error)}`);
  }
}

function unreachable(reason: string): Failure {
  return new Failure("host_unreachable", printable(clip(reason, 300)), { retryable: true });
}

export class Call implements Origin {
  readonly host: string;
  readonly stdout: ByteReader;
  offsetMs = 0;
  readonly #options: CallOptions;
  readonly #child: Deno.ChildProcess;
  readonly #stdin: WritableStreamDefaultWriter<Uint8Array>;
  readonly #stderr: ByteReader;
  readonly #messages: Promise<void>;
  #lastMessage = "";
  readonly #kill = (): void => signalChild(this.#child, "SIGTERM");
  readonly #abort = (): void => void this.#close();

  /** Calls `read` once the far cleat has greeted, and ends ssh after it. */
  static async make<T>(
    host: string,
    request: Request,
    options: CallOptions,
    read: (call: Call) => Promise<T>,
  ): Promise<T> {
    const limitMs = answerLimitMs();
    const kind = request.kind === "follow" ? "stream" : "call";
    const words = await sshCommand(host, farLine(request), { ...options, limitMs, kind });
    const call = new Call(host, words, options);
    try {
      await call.within(limitMs, call.#greeting());
      noteAnswer(options.stateDir, host);
      return await read(call);
    } finally {
      await call.#close();
    }
  }

  private constructor(host: string, words: string[], options: CallOptions) {
    this.host = host;
    this.#options = options;
    // With no terminal: the ssh to a jump host does not inherit BatchMode, and would ask there.
    this.#child = startPiped(words);
    this.stdout = new ByteReader(this.#child.stdout);
    this.#stderr = new ByteReader(this.#child.stderr);
    this.#messages = this.#readMessages();
    this.#stdin = this.#child.stdin.getWriter();
    // If ssh has ended already, its status tells why.
    this.#stdin.write(new TextEncoder().encode(`${JSON.stringify(options.input ?? "")}\n`))
      .catch(unlessBug);
    addEventListener("unload", this.#kill);
    options.signal?.addEventListener("abort", this.#abort);
    if (options.signal?.aborted) this.#abort();
  }

  /** Waits for `work`, and takes the connection for dead if that takes too long. */
  async within<T>(limitMs: number, work: Promise<T>): Promise<T> {
    const done = await Promise.race([work.then((value) => ({ value })), after(limitMs)]);
    if (done !== "late") return done.value;
    dropConnection(this.#options.stateDir, this.host);
    throw unreachable(`no answer within ${limitMs / 1000} s`);
  }

  /** The far command's exit status. It fails if the connection has ended first. */
  async status(): Promise<number> {
    const { code, signal } = await this.#ended();
    if (code === SSH_FAILED || signal) throw unreachable("the connection was cut");
    return code;
  }

  /** For a stdout that has ended too soon. */
  async whyEnded(): Promise<Failure> {
    const code = await this.status();
    return unreachable(this.#lastMessage || `its cleat ended with status ${code}`);
  }

  async #close(): Promise<void> {
    removeEventListener("unload", this.#kill);
    this.#options.signal?.removeEventListener("abort", this.#abort);
    this.#kill();
    await Promise.allSettled([this.#stdin.abort(), this.stdout.cancel(), this.#stderr.cancel()]);
  }

  async #ended(): Promise<Deno.CommandStatus> {
    const status = await this.#child.status;
    await Promise.race([this.#messages, after(DRAIN_MS)]);
    return status;
  }

  async #readMessages(): Promise<void> {
    let hasGreeted = false;
    for await (const line of this.#stderr.lines()) {
      if (hasGreeted) this.#options.onMessage?.(line);
      if (line === GREETING) [hasGreeted, this.#lastMessage] = [true, ""];
      else if (line.trim()) this.#lastMessage = line.trim();
    }
  }

  async #greeting(): Promise<void> {
    let last = "";
    for await (const line of this.stdout.lines()) {
      const clock = line.startsWith(GREETING) && line.slice(GREETING.length).match(/^\d{1,13}$/);
      if (clock) {
        const offsetMs = Date.now() - Number(clock[0]);
        this.offsetMs = Math.abs(offsetMs) < SAME_CLOCK_MS ? 0 : offsetMs;
        return;
      }
      last = line;
    }
    const { code } = await this.#ended();
    if (code === NO_CLEAT) throw unreachable("it has no cleat on its PATH or in ~/.local/bin");
    const version = !code && last.match(/\d+\.\d+\.\d+\S*$/)?.[0];
    if (version) throw unreachable(`its cleat ${version} is older than this one. Upgrade it there`);
    const said = this.#lastMessage.replace(/^ssh: /, "") || `ssh ended with status ${code}`;
    if (said.startsWith("Host key verification failed")) {
      throw unreachable(`${said} See why with \`ssh ${this.host}\``);
    }
    throw unreachable(
      /Permission denied \(/.test(said) ? `${said} cleat needs a key, and types no password` : said,
    );
  }
}
