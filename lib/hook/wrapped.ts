import * as z from "zod/mini";
import { textInReply } from "../agents/hooks.ts";
import { Ledger } from "../ledger/ledger.ts";
import { asFailure, Failure, messageOf, quoted } from "../system/error.ts";
import { run } from "../system/run.ts";
import { lazy, tryJson, validate } from "../system/schema.ts";
import { clip, printable } from "../system/text.ts";
import type { HookContext } from "./context.ts";
import type { MessageSource } from "./deliver.ts";
import { type Candidate, offer } from "./offer.ts";
import { MAX_TEXT_BYTES } from "./text_file.ts";

/** A user's command behind `once` or `offer`. */
export interface Wrapped {
  words: string[];
  timeoutMs: number;
}

const MAX_BAD_LINES = 5;

async function outputOf({ words, timeoutMs }: Wrapped, input: object): Promise<string> {
  const failed = (cause: string) => new Failure("command_failed", `${quoted(words[0])} ${cause}`);
  const { code, stdout, stderr, exceeded } = await run(words, {
    input: `${JSON.stringify(input)}\n`,
    detached: true,
    timeoutMs,
    maxBytes: MAX_TEXT_BYTES,
  }).catch((error) => {
    throw failed(`did not start: ${messageOf(error)}`);
  });
  if (exceeded) {
    throw failed(exceeded === "size" ? "printed over 1 MiB" : `took over ${timeoutMs / 1000} s`);
  }
  if (code !== 0) {
    const said = clip(printable(stderr.trim().split("\n", 1)[0]), 300);
    throw failed(`exited with status ${code}${said && `: ${said}`}`);
  }
  return new TextDecoder().decode(stdout);
}

/** The text that a command has for the model. */
export async function textFrom(command: Wrapped, { payload }: HookContext): Promise<string> {
  const output = await outputOf(command, payload);
  return textInReply(tryJson(output)) ?? output.trimEnd();
}

const candidateSchema = lazy(() =>
  z.object({
    id: z.string(),
    confidence: z.number().check(z.gte(0), z.lte(1)),
    text: z.nullish(z.string()),
  })
);

/** The candidates that a recommender prints, one JSON object on each line. */
async function candidatesFrom(
  command: Wrapped,
  { payload, window, onProblem }: HookContext,
): Promise<Candidate[]> {
  const recentPrompts = window.path ? (await Ledger.load(window.path)).recentPrompts : [];
  const output = await outputOf(command, {
    ...payload,
    ...recentPrompts.length ? { recentPrompts } : {},
  });
  let bad = 0;
  const candidates = output.split("\n").flatMap((line, i) => {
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
      if (bad++ < MAX_BAD_LINES) onProblem(asFailure(error));
      return [];
    }
  });
  if (bad > MAX_BAD_LINES) {
    const problem = `Skipped ${bad - MAX_BAD_LINES} more lines from ${quoted(command.words[0])}`;
    onProblem(new Failure("bad_candidate", problem));
  }
  return candidates;
}

/** Offers what a command recommends. A prompt that the client wrote itself is no reason to ask. */
export function recommender(command: Wrapped, high?: number): MessageSource {
  return async (context, channel) => {
    const { kind, prompt } = context.event;
    if (kind === "prompt" && prompt === undefined) return [];
    return offer(await candidatesFrom(command, context), high)(context, channel);
  };
}
