// `deno run` checks no types, and a misspelt `workspace` would start an agent in the main checkout.
import * as z from "zod/mini";
import { usage } from "../system/error.ts";
import { fields, validate } from "../system/schema.ts";
import type { FinishOptions } from "./finish.ts";
import type { JobOptions } from "./start.ts";

function check<T>(options: T, shape: Record<keyof T, z.ZodMiniType>): void {
  const schema = () => z.partial(z.strictObject(shape as z.core.$ZodShape));
  validate(schema, options, (cause) => usage(`Cannot use these options: ${cause}`));
}

export function checkJobOptions(options: JobOptions): void {
  const { text, texts, number } = fields();
  check(options, {
    agent: text,
    workspace: z.boolean(),
    base: text,
    branch: text,
    pr: z.union([number, text]),
    prompt: text,
    timeoutMs: number,
    say: text,
    args: texts,
    forkFrom: text,
    handOver: z.boolean(),
  });
}

export function checkFinishOptions(options: FinishOptions): void {
  const { text, texts } = fields();
  const flag = z.boolean();
  check(options, { into: text, squash: flag, keep: flag, check: texts, commit: text, stop: flag });
}
