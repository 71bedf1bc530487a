// Runs a command on the machine of its job. Nothing that comes back may act on this terminal.
import * as z from "zod/mini";
import type { ErrorCode } from "../../system/error_code.ts";
import { Failure, hasCode } from "../../system/error.ts";
import { writeAll } from "../../system/files.ts";
import { fields, isObject, lazy, type Schema, tryJson } from "../../system/schema.ts";
import { Call, type CallOptions } from "../../watch/hosts/call.ts";
import {
  checkAnswer,
  episodeSchema,
  nearEpisode,
  nearTime,
  type Origin,
} from "../../watch/hosts/protocol.ts";
import type { Context } from "../context.ts";
import { colourOfPatch, patchLines } from "../patch.ts";
import { paint, screen } from "../table.ts";
import type { FarJob } from "./far_job.ts";

type Options = Omit<CallOptions, "stateDir">;

const CHANGES_THINGS = ["merge", "tell", "stop"];

const errorSchema = lazy(() => {
  const { text, texts, flagOrFalse, optionalText } = fields();
  return z.object({
    code: text,
    message: text,
    retryable: flagOrFalse,
    files: z.optional(texts),
    output: optionalText,
  });
});

async function withCall<T>(
  { stateDir, host }: FarJob,
  words: string[],
  options: Options,
  read: (call: Call) => Promise<T>,
): Promise<T> {
  const { columns } = screen();
  const request = { kind: "run", words, ...Number.isFinite(columns) && { columns } } as const;
  let hasBegun = false;
  try {
    return await Call.make(host, request, { ...options, stateDir }, (call) => {
      hasBegun = true;
      return read(call);
    });
  } catch (error) {
    if (!hasCode(error, "host_unreachable")) throw error;
    const { message, retryable } = error;
    if (hasBegun && CHANGES_THINGS.includes(words[0])) {
      throw new Failure("host_unreachable", `Lost ${host} during the command: ${message}`, {
        fix: "It may have done some or all of its work there. Look before you run it again",
      });
    }
    throw new Failure("host_unreachable", `Cannot ask ${host}: ${message}`, { retryable });
  }
}

/** Gives each episode in a command's JSON its host, and each time this machine's clock. */
function nearJson(origin: Origin, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((each) => nearJson(origin, each));
  if (!isObject(value)) return value;
  const near = Object.fromEntries(
    Object.entries(value).map(([name, each]) => {
      const isTime = name === "at" && typeof each === "string" && Date.parse(each);
      return [name, isTime ? nearTime(origin, each) : nearJson(origin, each)];
    }),
  );
  const isEpisode = "providerSession" in near && "host" in near;
  return isEpisode ? { ...near, ...nearEpisode(origin, checkAnswer(episodeSchema, near)) } : near;
}

/** A far command's JSON and its exit status. Its error is thrown. */
async function readJson<T>(call: Call, schema: Schema<T>): Promise<{ data: T; code: number }> {
  const value = tryJson((await Array.fromAsync(call.stdout.lines())).join("\n"));
  if (value === undefined) throw await call.whyEnded();
  if (isObject(value) && value.error) {
    const { code, message, ...details } = checkAnswer(errorSchema, value.error);
    throw new Failure(code as ErrorCode, `On ${call.host}: ${message}`, details);
  }
  return { data: checkAnswer(schema, nearJson(call, value)), code: await call.status() };
}

/** The result of a far command with `--json`. `words` are its name, and what follows the job. */
export async function askJson<T>(
  far: FarJob,
  [name, ...rest]: string[],
  schema: Schema<T>,
  options: Options = {},
): Promise<T> {
  const words = [name, far.job, "--json", ...rest];
  return (await withCall(far, words, options, (call) => readJson(call, schema))).data;
}

/** Shows the lines of a far stderr on this one. */
function messagesTo(context: Context, { host }: FarJob): (line: string) => void {
  return (line) =>
    context.process.stderr.write(
      `${patchLines(line.replace(/^cleat: /, `cleat: On ${host}: `))[0]}\n`,
    );
}

/** Runs a whole command line there, and ends as that does. A patch must reach a file byte for byte. */
export async function forward(
  context: Context,
  far: FarJob,
  words: string[],
  { input, isPatch }: { input?: string; isPatch?: boolean } = {},
): Promise<void> {
  const options = { input, onMessage: messagesTo(context, far) };
  context.process.exitCode = await withCall(far, words, options, async (call) => {
    if (context.flags.json) {
      const { data, code } = await readJson(call, z.unknown);
      context.result(data, () => []);
      return code;
    }
    if (isPatch && !Deno.stdout.isTerminal()) {
      for (let chunk; (chunk = await call.stdout.chunk());) writeAll(Deno.stdout, chunk);
    } else {
      const isColoured = isPatch && screen().colour;
      for await (const line of call.stdout.lines()) {
        context.print(paint(patchLines(line)[0], isColoured ? colourOfPatch(line) : undefined));
      }
    }
    return await call.status();
  });
}
