// A hook loads this only for a project that has such settings, so it imports nothing of cleat's.
import { parse } from "jsonc-parser";

const MAX_NAMES = 50;

/** The files that stand at `field` in these settings. Those outside the project are left out. */
export function namesAt(field: string[], settings: string[]): string[] {
  const values = settings.flatMap((text) => field.reduce((at, key) => at?.[key], parse(text)));
  return values.filter((value) =>
    typeof value === "string" && !/^$|^[~/]|:|(^|\/)\.\.(\/|$)/.test(value)
  ).slice(0, MAX_NAMES);
}
