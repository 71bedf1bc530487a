// What a client makes of a config file, and of a change to one.
import type { Adapter } from "../agents/adapter.ts";
import type { Approval, ConfigProblem } from "../agents/config_check.ts";
import { findCheckout } from "../git/checkout.ts";
import { asFailure, ifReadable, isIoError } from "../system/error.ts";
import { readBytes } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { configDirOf } from "../agents/config_file.ts";
import { parseLine } from "../agents/common/hook_line.ts";

/** A file's text as the client decodes it, with its byte-order mark. */
export function readAsClient({ configCheck }: Adapter, path: string): string | undefined {
  const bytes = readBytes(path);
  if (!bytes) return undefined;
  return configCheck?.decode?.(bytes) ??
    new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
}

/** Why a client that starts in `cwd` would skip the hooks in `files`, which maps paths to texts. */
export function configProblems(
  adapter: Adapter,
  files: Map<string, string>,
  cwd: string,
  self: string[],
): ConfigProblem[] {
  try {
    return adapter.configCheck?.problems({
      configDir: configDirOf(adapter),
      project: findCheckout(cwd)?.root ?? cwd,
      env: processEnv,
      files: [...files.keys()],
      read: (path) => files.get(path) ?? readAsClient(adapter, path),
      runsCleat: (command) => parseLine(command, adapter.name, self) !== undefined,
    }) ?? [];
  } catch (error) {
    if (!isIoError(error)) throw error;
    const { problem } = asFailure(error);
    // The client may well run hooks without the file that cannot be read.
    return [{ code: "bad_config", message: problem, fix: "Make it readable", isPartial: true }];
  }
}

/** The warning for hooks that stay in the file, and lose their approval to a change. */
export function voidedApprovals(
  adapter: Adapter,
  path: string,
  { before = "", after = "" }: { before?: string; after?: string },
  self: string[],
): string[] {
  const { name, label, configCheck } = adapter;
  // An unreadable record of approvals must not fail a change that is already made.
  const hooksIn = (text: string) =>
    ifReadable(() => configCheck?.approvals?.(configDirOf(adapter), path, text)) ?? [];
  const isOurs = ({ command }: Approval) => parseLine(command, name, self) !== undefined;
  // cleat's own command may be what changes.
  const isSame = (a: Approval, b: Approval) =>
    a.event === b.event && (a.command === b.command || (isOurs(a) && isOurs(b)));
  // A hook that moves loses whatever is on record for it, even with a hash that we cannot confirm.
  const had = hooksIn(before).filter(({ status }) => ["approved", "changed"].includes(status));
  const lost = hooksIn(after).filter((hook) =>
    hook.status !== "approved" &&
    had.some((old) => isSame(old, hook) && (old.status === "approved" || old.place !== hook.place))
  );
  const events = lost.filter(isOurs).map(({ event }) => event);
  const hooks = [
    ...events.length ? [`cleat's hooks on ${events.join(", ")}`] : [],
    ...lost.filter((hook) => !isOurs(hook)).map(({ event, command }) =>
      `\`${command}\` on ${event}`
    ),
  ];
  if (!hooks.length) return [];
  return [
    `This change voids ${label}'s approval of ${
      hooks.join(", and of ")
    }. Approve again at its next start.`,
  ];
}
