import * as z from "zod/mini";
import { contextIn } from "../../agents/reply.ts";
import { CleatError, Failure, messageOf, type OnProblem, quoted } from "../../base/error.ts";
import { lazy, maybeText, tryJson, validate } from "../../base/schema.ts";
import { sleep } from "../../base/time.ts";
import { Ledger } from "../../ledger/ledger.ts";
import type { Candidate, HookCall } from "./hook_call.ts";
import { MAX_TEXT_BYTES } from "./text_file.ts";

/** A user's command behind `once` or `offer`. */
export interface Wrapped {
  words: string[];
  timeoutMs: number;
}

/** Something that the command left running may hold its stdout for good. */
const DRAIN_MS = 200;
const MAX_BAD_LINES = 5;

async function outputOf(
  { words: [program, ...args], timeoutMs }: Wrapped,
  input: object,
): Promise<string> {
  const failed = (cause: string) => new Failure("command_failed", `${quoted(program)} ${cause}`);
  // In a group of its own, its children can be ended with it.
  const detached = Deno.build.os !== "windows";
  let child: Deno.ChildProcess;
  try {
    child = new Deno.Command(program, {
      args,
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
      detached,
    }).spawn();
    child.ref();
  } catch (error) {
    throw failed(`did not start: ${messageOf(error)}`);
  }
  new Blob([`${JSON.stringify(input)}\n`]).stream().pipeTo(child.stdin).catch(() => {});

  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const read = async () => {
    let size = 0;
    for await (const chunk of child.stdout) {
      if ((size += chunk.length) > MAX_TEXT_BYTES) throw failed("printed over 1 MiB");
      chunks.push(chunk);
    }
  };
  const finish = async () => {
    await Promise.race([read(), child.status.then(() => sleep(DRAIN_MS))]);
    return await child.status;
  };
  const late = async () => {
    await sleep(timeoutMs);
    throw failed(`took over ${timeoutMs / 1000} s`);
  };
  const { code } = await Promise.race([finish(), late()]).catch((error) => {
    try {
      Deno.kill(detached ? -child.pid : child.pid, "SIGKILL");
    } catch {
      // It has ended meanwhile.
    }
    throw error;
  });
  if (code !== 0) throw failed(`exited with status ${code}`);
  return await new Blob(chunks).text();
}

/** The text that a command has for the model. */
export async function textFrom(command: Wrapped, call: HookCall): Promise<string> {
  const output = await outputOf(command, call.payload);
  return contextIn(tryJson(output)) ?? output.trimEnd();
}

const candidateSchema = lazy(() =>
  z.object({ id: z.string(), confidence: z.number().check(z.gte(0), z.lte(1)), text: maybeText() })
);

/** The candidates that a recommender prints, one JSON object on each line. */
export async function candidatesFrom(
  command: Wrapped,
  call: HookCall,
  onProblem: OnProblem,
): Promise<Candidate[]> {
  const recentPrompts = call.ledgerPath ? (await Ledger.load(call.ledgerPath)).recentPrompts : [];
  const output = await outputOf(command, {
    ...call.payload,
    ...recentPrompts.length ? { recentPrompts } : {},
  });
  let bad = 0;
  return output.split("\n").flatMap((line, i) => {
    const refuse = (cause: string) =>
      new Failure(
        "bad_candidate",
        `Skipped line ${i + 1} from ${quoted(command.words[0])}: ${cause}`,
      );
    try {
      if (!line.trim()) return [];
      const { id, confidence, text } = validate(candidateSchema, tryJson(line), refuse);
      return [{ id, confidence, text: text ?? undefined }];
    } catch (error) {
      if (bad++ < MAX_BAD_LINES) onProblem(error as CleatError);
      return [];
    }
  });
}
