// A pid means something on one machine, in one boot and one pid namespace. `BootInfo` names those, and
// tells the time by the uptime, which never jumps. Only Linux needs it: elsewhere a process's start
// is stored as a date, and there are no pid namespaces. Records keep it in the field `stamp`.
import type * as z from "zod/mini";
import { outputOf } from "./processes.ts";
import { fields, lazy, openObject } from "./schema.ts";

export const bootSchema = lazy(() => {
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

export type BootInfo = z.infer<ReturnType<typeof bootSchema>>;

/** Deno opens `/proc` only with every permission, so `cat` reads these for it. */
const BOOT_FILES = [
  "/proc/sys/kernel/hostname",
  "/proc/sys/kernel/random/boot_id",
  "/proc/uptime",
  "/proc/1/stat",
];

/** When a process started, in hundredths of a second since the boot, from its `stat` file. */
export function startTicks(stat: string): string {
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ")[19] ?? "";
}

/** Process 1 may be hidden from this user. */
export function parseBootInfo([host, boot, uptime, stat = ""]: string[]): BootInfo | undefined {
  const seconds = parseFloat(uptime);
  return boot && seconds >= 0
    ? { host, boot, space: startTicks(stat), uptime: seconds }
    : undefined;
}

export function readBootInfo(): BootInfo | undefined {
  if (Deno.build.os !== "linux") return undefined;
  return parseBootInfo(outputOf(["cat", ...BOOT_FILES]).split("\n"));
}

/** Whether what has that boot information, and was seen at that time, was on this machine since it last started. */
export function isFromThisBoot({ host }: BootInfo, seenAt: number): boolean {
  const mayAsk = (kind: "hostname" | "osUptime") =>
    Deno.permissions.querySync({ name: "sys", kind }).state === "granted";
  return mayAsk("hostname") && mayAsk("osUptime") && host === Deno.hostname() &&
    Date.now() - seenAt < Deno.osUptime() * 1000;
}
