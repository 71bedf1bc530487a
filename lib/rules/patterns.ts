// Whether a rule's patterns cover a path. `ignore` does the matching, in both styles.
import { expand } from "brace-expansion";
import ignore from "ignore";
import { Failure, quoted } from "../base/error.ts";
import type { GlobStyle } from "../state/rule_format.ts";

const MAX_PATTERNS = 1000;
const MAX_LENGTH = 1000;
/** The time of a match that fails grows with the path's depth to this power. */
const MAX_GLOBSTARS = 4;

/** Ends a pattern and a path, so that the pattern cannot match one of the path's folders. */
const END = "\x01";

function refusal(cause: string): Failure {
  return new Failure("bad_rule", cause);
}

/** The patterns with their braces expanded. Throws `bad_rule` for those that would take long. */
export function expanded(patterns: string[]): string[] {
  const all: string[] = [];
  for (const pattern of patterns) {
    if (pattern.length > MAX_LENGTH) throw refusal(`a pattern is over ${MAX_LENGTH} characters`);
    all.push(...pattern.includes("{") ? expand(pattern, { max: MAX_PATTERNS + 1 }) : [pattern]);
    if (all.length > MAX_PATTERNS) throw refusal(`its patterns come to over ${MAX_PATTERNS}`);
  }
  const deep = all.find((pattern) => pattern.split("**").length > MAX_GLOBSTARS + 1);
  if (deep) throw refusal(`the pattern ${quoted(deep)} has ** over ${MAX_GLOBSTARS} times`);
  return all;
}

/** Most patterns fail on a piece of plain text, which spares building their expression. */
function mayMatch(pattern: string, lowerPath: string): boolean {
  return pattern.replace(/\[.*\]/, "*").toLowerCase().split(/[*?/\\]/).every((piece) =>
    lowerPath.includes(piece)
  );
}

function matches(given: string, path: string, { likeGitignore, anchors }: GlobStyle): boolean {
  const [anchor = ""] = given.match(/^\.?\//) ?? [];
  if (anchor && !(anchors as string[]).includes(anchor)) return false;
  const plain = (anchor && "/") + given.slice(anchor.length).replace(/^[#!]/, "\\$&");
  if (!mayMatch(plain, path.toLowerCase())) return false;
  const [pattern, subject] = likeGitignore
    ? [plain.replace(/(?<=.)\/\*\*$/, ""), path]
    : [plain.replace(/\/$/, "/**").replace(/(?<=^|\/)\*\*$/, "**/*") + END, path + END];
  // `[id]` is a class of two letters, and also a folder's name in many web projects.
  const spellings = new Set([pattern, pattern.replace(/(?<!\\)[[\]]/g, "\\$&")]);
  return ignore({ ignoreCase: likeGitignore, allowRelativePaths: true }).add([...spellings])
    .ignores(subject);
}

/** Takes expanded patterns, and a path relative to the rule's folder. The last match decides. */
export function covers(patterns: string[], path: string, style: GlobStyle): boolean {
  const isNegated = (pattern: string) => style.negates && pattern.startsWith("!");
  const last = patterns.findLast((pattern) =>
    matches(isNegated(pattern) ? pattern.slice(1) : pattern, path, style)
  );
  return last !== undefined && !isNegated(last);
}
