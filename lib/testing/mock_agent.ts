import { fileURLToPath } from "node:url";
import { type Moment, MOMENTS } from "../agents/wiring.ts";
import { Failure, quoted, usage } from "../system/error.ts";
import { readText, remove } from "../system/files.ts";
import { realPath, resolve } from "../system/path.ts";
import { run } from "../system/run.ts";
import { isObject, tryJson } from "../system/schema.ts";
import { logPath } from "../state/log.ts";
import { buildReply, readAndRecord } from "../hook/pipeline.ts";
import {
  type CallOptions,
  mockOf,
  type Outcome,
  payloadOf,
  type PayloadOptions,
  readReply,
} from "./protocol.ts";

const TIMEOUT_MS = 60_000;

/** How a hook is wired and run. */
export interface MockAgentOptions {
  /** The events of `cleat install --on`. By default all. */
  on?: Moment[];
  /** The project. By default the current directory. */
  cwd?: string;
  /** More flags for a hook that is a file, such as `--allow-read=.`. */
  flags?: string[];
}

function joined(outcomes: Outcome[]): Outcome {
  return {
    text: outcomes.map(({ text }) => text).filter(Boolean).join("\n\n"),
    denied: outcomes.find(({ denied }) => denied !== null)?.denied ?? null,
  };
}

/**
 * One conversation of an agent that has `cleat install` and your hook wired, with a state dir of its
 * own. A method rejects if the hook fails, or logs a failure.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { MockAgent } from "@cleat/cleat/testing";
 *
 * using gemini = new MockAgent("gemini", ["echo", '{"decision":"deny","reason":"No."}']);
 * assert.equal((await gemini.shell("ls")).denied, "No.");
 * ```
 */
export class MockAgent {
  /** Where the hook keeps its state. It is deleted on disposal. */
  readonly stateDir: string;
  readonly #agent: string;
  readonly #words: string[];
  readonly #on: readonly Moment[];
  readonly #cwd: string;

  /** `hook` is a command's words, or a Deno program, which gets only the state dir and the environment. */
  constructor(agent: string, hook: string | URL | string[], options: MockAgentOptions = {}) {
    mockOf(agent);
    this.#agent = agent;
    this.#on = options.on ?? MOMENTS;
    const odd = this.#on.find((moment) => !MOMENTS.includes(moment));
    if (odd) throw usage(`${quoted(odd)} is not one of ${MOMENTS.join(", ")}`);
    this.#cwd = resolve(options.cwd ?? ".");
    const dir = this.stateDir = realPath(Deno.makeTempDirSync({ prefix: "cleat-test-" }));
    const rights = ["--no-prompt", "--allow-env", `--allow-read=${dir}`, `--allow-write=${dir}`];
    this.#words = Array.isArray(hook) ? hook : [
      Deno.execPath(),
      "run",
      "--quiet",
      ...rights,
      ...options.flags ?? [],
      /^file:/.test(String(hook)) ? fileURLToPath(hook) : resolve(String(hook)),
    ];
  }

  /** The conversation begins. Some agents take its text only with the first prompt. */
  start(): Promise<Outcome> {
    return this.#send("start");
  }

  /** The user sends a prompt. */
  prompt(prompt: string): Promise<Outcome> {
    return this.#send("prompt", { prompt });
  }

  /** The model reads a file, which need not exist. */
  read(path: string, options?: CallOptions): Promise<Outcome> {
    return this.#call({ ...options, read: path });
  }

  /** The model edits a file. Nothing is written. */
  edit(path: string, options?: CallOptions): Promise<Outcome> {
    return this.#call({ ...options, edit: path });
  }

  /** The model calls its shell. Nothing is run. */
  shell(command: string, options?: CallOptions): Promise<Outcome> {
    return this.#call({ ...options, shell: command });
  }

  /** The agent ends its turn. The outcome's text, if any, is what sends it back to work. */
  async stop(): Promise<Outcome> {
    const outcome = await this.#send("stop");
    const isPrompt = outcome.text && mockOf(this.#agent).promptsWhenSentBack;
    return isPrompt ? joined([outcome, await this.prompt(outcome.text)]) : outcome;
  }

  /** The context window loses its history. */
  async compact(): Promise<void> {
    await this.#ownHook(payloadOf(this.#agent, "compact", { cwd: this.#cwd }));
  }

  /** Deletes the state dir. */
  [Symbol.dispose](): void {
    remove(this.stateDir, { recursive: true });
  }

  async #call(about: PayloadOptions): Promise<Outcome> {
    const before = await this.#send("before-tool", about);
    return before.denied === null
      ? joined([before, await this.#send("after-tool", about)])
      : before;
  }

  async #ownHook(payload: Record<string, unknown>): Promise<string> {
    return await buildReply(await readAndRecord({ payload, stateDir: this.stateDir }), []) ?? "";
  }

  async #send(moment: Moment, about: PayloadOptions = {}): Promise<Outcome> {
    const payload = payloadOf(this.#agent, moment, { ...about, cwd: this.#cwd });
    const own = moment === "before-tool" ? "" : await this.#ownHook(payload);
    const outcomes = [readReply(this.#agent, moment, own)];
    if (this.#on.includes(moment)) outcomes.push(await this.#usersHook(moment, payload));
    return joined(outcomes);
  }

  async #usersHook(moment: Moment, payload: Record<string, unknown>): Promise<Outcome> {
    const { code, stdout, stderr } = await run(this.#words, {
      cwd: this.#cwd,
      env: { ...Deno.env.toObject(), CLEAT_STATE_DIR: this.stateDir, NO_COLOR: "1" },
      input: JSON.stringify(payload),
      timeoutMs: TIMEOUT_MS,
    });
    if (code === 2 && moment === "before-tool") return { text: "", denied: stderr.trim() };
    const log = readText(logPath(this.stateDir));
    remove(logPath(this.stateDir));
    const reply = new TextDecoder().decode(stdout).trim();
    if (code === 0 && !log && (!reply || isObject(tryJson(reply)))) {
      return readReply(this.#agent, moment, reply);
    }
    const cause = `${
      log ?? (code ? `status ${code}\n` : `its stdout is not one JSON object: ${reply}\n`)
    }${stderr}`.trim();
    throw new Failure("command_failed", `The hook failed on ${this.#agent}'s ${moment}: ${cause}`);
  }
}
