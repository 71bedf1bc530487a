import { quoted, usage } from "../system/error.ts";
import { HOOK_FLAGS } from "../hook/flags.ts";

/** The arguments of a hook command. The full command-line library is too slow to load for these. */
export interface HookArgs {
  flags: Map<string, string>;
  positionals: string[];
  /** What follows `--`. */
  command?: string[];
}

function isSwitch(name: string): boolean {
  return name === "help" || Object.values(HOOK_FLAGS).some((flags) => flags[name]?.[0] === "");
}

/** Never fails, so that a usage error can still be logged in the right state dir. */
export function splitHookArgs(args: string[]): HookArgs {
  const flags = new Map<string, string>();
  const positionals: string[] = [];
  for (let i = 0; i < args.length; i++) {
    if (args[i] === "--") return { flags, positionals, command: args.slice(i + 1) };
    const [, name, value] =
      (args[i] === "-h" ? "--help" : args[i]).match(/^--([^=]+)(?:=(.*))?$/s) ?? [];
    if (!name) positionals.push(args[i]);
    else if (value !== undefined || isSwitch(name)) flags.set(name, value ?? "");
    else if (i + 1 < args.length && !["--state-dir", "--"].includes(args[i + 1])) {
      flags.set(name, args[++i]);
    } else flags.set(`${name} without a value`, "");
  }
  return { flags, positionals };
}

export function checkFlags({ flags }: HookArgs, allowed: object): void {
  for (const name of flags.keys()) {
    if (!Object.hasOwn(allowed, name)) {
      throw usage(`Cannot use the flag --${name}`);
    }
  }
}

export function numberFlag(
  { flags }: HookArgs,
  name: string,
  min: number,
  max: number,
): number | undefined {
  const text = flags.get(name);
  if (text === undefined) return undefined;
  if (text.trim() && Number(text) >= min && Number(text) <= max) return Number(text);
  throw usage(`--${name} must be a number from ${min} to ${max}, not ${quoted(text)}`);
}
