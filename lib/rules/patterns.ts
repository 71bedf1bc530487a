// Whether a rule's patterns cover a path. `ignore` does the matching, in both styles.
import { expand } from "brace-expansion";
import { Failure, quoted } from "../system/error.ts";
import type { GlobStyle } from "../agents/rule_format.ts";
import { restoreProcess } from "./without_process.ts";
import ignore from "ignore";

restoreProcess();

const MAX_PATTERNS = 1000;
const MAX_LENGTH = 1000;
/** The time of a match that fails grows with the path's depth to this power. */
const MAX_GLOBSTARS = 4;

/** Ends a pattern and a path, so that the pattern cannot match one of the path's folders. */
const END = "\x01";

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

/** Most patterns fail on their plain start or end, which spares expanding and compiling them. */
function mayMatch(pattern: string, lowerPath: string): boolean {
  const pieces = pattern.toLowerCase().split(/[*?\\[\]{}]/);
  const isInPath = (piece: string) => lowerPath.includes(piece.replace(/^\.?\/|\/$/g, ""));
  return isInPath(pieces[0]) && isInPath(pieces.at(-1)!);
}

const compiled = new Map<string, ReturnType<typeof ignore>>();

function compile(pattern: string, ignoreCase: boolean): ReturnType<typeof ignore> {
  // `[id]` is a class of two letters, and also a folder's name in many web projects.
  const literal = pattern.includes("[") ? [pattern.replace(/(?<!\\)[[\]]/g, "\\$&")] : [];
  return ignore({ ignoreCase, allowRelativePaths: true }).add([pattern, ...literal]);
}

function matches(given: string, path: string, { likeGitignore, anchors }: GlobStyle): boolean {
  const [anchor = ""] = given.match(/^\.?\//) ?? [];
  if (anchor && !(anchors as string[]).includes(anchor)) return false;
  const plain = (anchor && "/") + given.slice(anchor.length).replace(/^[#!]/, "\\$&");
  const [pattern, subject] = likeGitignore
    ? [plain.replace(/(?<=.)\/\*\*$/, ""), path]
    : [plain.replace(/\/$/, "/**").replace(/(?<=^|\/)\*\*$/, "**/*") + END, path + END];
  // A plain pattern's last character tells it from one of the other style.
  if (!compiled.has(pattern)) compiled.set(pattern, compile(pattern, likeGitignore));
  return compiled.get(pattern)!.ignores(subject);
}

/** Takes checked patterns, and a path relative to the rule's folder. The last match decides. */
export function covers(patterns: string[], givenPath: string, style: GlobStyle): boolean {
  // macOS may spell an accent in a name as a character of its own.
  const path = givenPath.normalize();
  const lowerPath = path.toLowerCase();
  const isNegated = (pattern: string) => style.negates && pattern.startsWith("!");
  const last = patterns.findLast((given) => {
    const pattern = (isNegated(given) ? given.slice(1) : given).normalize();
    return mayMatch(pattern, lowerPath) &&
      expansionsOf(pattern).some((each) => mayMatch(each, lowerPath) && matches(each, path, style));
  });
  return last !== undefined && !isNegated(last);
}
