// A pid means something on one machine, in one boot and one pid namespace. A stamp names those, and
// tells the time by the uptime, which never jumps. Only Linux needs one: elsewhere a process's start
// is stored as a date, and there are no pid namespaces.
import type * as z from "zod/mini";
import { processEnv } from "./platform.ts";
import { fields, lazy, openObject } from "./schema.ts";

export const stampSchema = lazy(() => {
  const { text, number } = fields();
  return openObject({
    host: text,
    boot: text,
    /** When process 1 started, which differs from one pid namespace to the next. */
    space: text,
    /** In seconds. */
    uptime: number,
  });
});

export type Stamp = z.infer<ReturnType<typeof stampSchema>>;

/** Deno opens `/proc` only with every permission, so the launcher reads these for it. */
export const STAMP_FILES = [
  "/proc/sys/kernel/hostname",
  "/proc/sys/kernel/random/boot_id",
  "/proc/uptime",
  "/proc/1/stat",
];

/** The launcher's pid, then the line of each of those files. */
export const STAMP_VARIABLE = "CLEAT_HOST";

/** When a process started, in hundredths of a second since the boot, from its `stat` file. */
export function startTicks(stat: string): string {
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19] ?? "";
}

/** Process 1 may be hidden from this user. */
export function parseStamp([host, boot, uptime, stat = ""]: string[]): Stamp | undefined {
  const seconds = parseFloat(uptime);
  return boot && seconds >= 0
    ? { host, boot, space: startTicks(stat), uptime: seconds }
    : undefined;
}

let given: string | undefined;

/** Moves the launcher's stamp out of the environment, which agents and set-ups inherit. */
export function takeStamp(): void {
  given ??= processEnv(STAMP_VARIABLE);
  if (given) Deno.env.delete(STAMP_VARIABLE);
}

/** The stamp for now, if the launcher started this very process. An earlier release passes on a stale one. */
export function launcherStamp(): Stamp | undefined {
  const [pid, ...lines] = given?.split("\n") ?? [];
  const stamp = pid === String(Deno.pid) ? parseStamp(lines) : undefined;
  return stamp &&
    { ...stamp, uptime: Math.round(stamp.uptime * 100 + performance.now() / 10) / 100 };
}
