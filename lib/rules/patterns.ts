// Whether a rule's patterns cover a path, in both styles.
import { expand } from "brace-expansion";
import { Failure, quoted } from "../system/error.ts";
import type { GlobStyle } from "../agents/rule_format.ts";
import { whyNoPathMatches } from "../git/dead_pattern.ts";
import type { Budget } from "./checkout_files.ts";
import { matchesGlob } from "./glob.ts";

const MAX_PATTERNS = 1000;
const MAX_LENGTH = 1000;
const MAX_GLOBSTARS = 4;

function refusal(cause: string): Failure {
  return new Failure("bad_rule", cause);
}

function expansionsOf(pattern: string): string[] {
  return pattern.includes("{") ? expand(pattern, { max: MAX_PATTERNS + 1 }) : [pattern];
}

/** Throws `bad_rule` for patterns that would take long to match. */
export function checkPatterns(patterns: string[]): void {
  const all = patterns.join();
  // So little text, with one pair of braces and no range, cannot reach a limit.
  const isSmall = all.length < MAX_LENGTH && all.indexOf("{") === all.lastIndexOf("{") &&
    !all.includes("..") && all.split("*").length <= 2 * MAX_GLOBSTARS + 1;
  if (isSmall) return;
  let count = 0;
  for (const pattern of patterns) {
    if (pattern.length > MAX_LENGTH) throw refusal(`a pattern is over ${MAX_LENGTH} characters`);
    const expansions = expansionsOf(pattern);
    if ((count += expansions.length) > MAX_PATTERNS) {
      throw refusal(`its patterns come to over ${MAX_PATTERNS}`);
    }
    if (expansions.some((each) => each.split("**").length > MAX_GLOBSTARS + 1)) {
      throw refusal(`the pattern ${quoted(pattern)} has ** over ${MAX_GLOBSTARS} times`);
    }
  }
}

/** Most patterns fail on their plain start or end, which spares expanding and matching them. */
function mayMatch(pattern: string, lowerPath: string): boolean {
  const pieces = pattern.toLowerCase().split(/[*?\\[\]{}]/);
  const isInPath = (piece: string) => lowerPath.includes(piece.replace(/^\.?\/|\/$/g, ""));
  return isInPath(pieces[0]) && isInPath(pieces.at(-1)!);
}

function matches(given: string, path: string, { likeGitignore, anchors }: GlobStyle): boolean {
  const [anchor = ""] = given.match(/^\.?\//) ?? [];
  if (anchor && !(anchors as string[]).includes(anchor)) return false;
  const plain = (anchor && "/") + given.slice(anchor.length);
  const pattern = likeGitignore ? plain.replace(/(?<=.)\/\*\*$/, "") : plain.replace(/\/$/, "/**");
  const fromTop = /\/./.test(pattern) ? pattern.replace(/^\//, "") : `**/${pattern}`;
  // As in `.gitignore`, a pattern may name a folder above the file, and with a last slash it must.
  const globs = !likeGitignore
    ? [fromTop]
    : fromTop.endsWith("/")
    ? [`${fromTop}**`]
    : [fromTop, `${fromTop}/**`];
  // `[id]` is a class of two letters, and also a folder's name in many web projects.
  const literal = pattern.includes("[")
    ? globs.map((glob) => glob.replace(/(?<!\\)[[\]]/g, "\\$&"))
    : [];
  return [...globs, ...literal].some((glob) =>
    likeGitignore ? matchesGlob(glob.toLowerCase(), path.toLowerCase()) : matchesGlob(glob, path)
  );
}

/** Names the patterns that can never match. With `isAll`, the rest cover no file either. */
export function deadPatterns(patterns: string[]): { faults: string[]; isAll: boolean } {
  const faults: string[] = [];
  let isAll = true;
  for (const pattern of patterns) {
    const why = whyNoPathMatches(pattern.replace(/^!?(\.\/)?/, ""));
    if (why) faults.push(`the pattern ${quoted(pattern)} can never match: ${why}`);
    else if (!pattern.startsWith("!")) isAll = false;
  }
  if (isAll && !faults.length) {
    faults.push(`${quoted(patterns[0])} only excludes, and no pattern includes`);
  }
  return { faults, isAll };
}

/** Takes checked patterns, and a path relative to the rule's folder. The last match decides. */
export function covers(
  patterns: string[],
  givenPath: string,
  style: GlobStyle,
  budget?: Budget,
): boolean {
  // macOS may spell an accent in a name as a character of its own.
  const path = givenPath.normalize();
  const lowerPath = path.toLowerCase();
  const isNegated = (pattern: string) => style.negates && pattern.startsWith("!");
  const last = patterns.findLast((given) => {
    const pattern = (isNegated(given) ? given.slice(1) : given).normalize();
    return mayMatch(pattern, lowerPath) &&
      expansionsOf(pattern).some((each) => {
        budget?.check();
        return mayMatch(each, lowerPath) && matches(each, path, style);
      });
  });
  return last !== undefined && !isNegated(last);
}
