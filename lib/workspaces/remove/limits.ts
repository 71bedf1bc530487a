// How much a repository's trash may hold. These are git settings, so that a hook, a script and a
// shell all see the same ones.
import { Failure, messageOf, quoted, usage } from "../../system/error.ts";
import { DAY_MS, parseTimeSpan } from "../../system/time.ts";
import type { Git } from "../../git/git.ts";

export interface Limits {
  ageMs: number;
  bytes: number;
}

const DEFAULTS: Limits = { ageMs: 14 * DAY_MS, bytes: 5 * 1024 ** 3 };

function parseSize(value: string): number {
  const [, count, unit] = value.match(/^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/i) ?? [];
  if (count) return Number(count) * 1024 ** (unit ? "kmgt".indexOf(unit.toLowerCase()) + 1 : 0);
  throw usage(`${quoted(value)} must be a number and one of k, m, g, t, such as 5g`);
}

export async function readLimits(git: Git): Promise<Limits> {
  const text = await git.ask(["config", "--get-regexp", "^cleat\\.trash(age|size)$"]) ?? "";
  const setting = (name: string, parse: (value: string) => number, usual: number) => {
    const line = text.split("\n").findLast((each) => each.split(" ")[0] === name.toLowerCase());
    const value = line?.slice(name.length + 1);
    try {
      return value === undefined ? usual : value === "off" ? Infinity : parse(value);
    } catch (error) {
      throw new Failure("bad_config", `The git setting ${name}: ${messageOf(error)}`, {
        fix: "Correct it, or set it to off",
      });
    }
  };
  return {
    ageMs: setting("cleat.trashAge", parseTimeSpan, DEFAULTS.ageMs),
    bytes: setting("cleat.trashSize", parseSize, DEFAULTS.bytes),
  };
}
