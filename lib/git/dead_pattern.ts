// Slips that keep a pattern in the style of `.gitignore` from matching any path of a checkout.

const SLIPS: [sign: RegExp, why: string][] = [
  [/^(~\/|[A-Za-z]:[\\/]|\$\{?HOME\b)|(^|\/)\.\.(\/|$)/, "it leads out of its folder"],
  [/(^|\/)\.(\/|$)|\/\//, 'no path has a part that is "." or empty'],
  [/\\(\w|\*\*|\*\.|$)|\w\\\.\w/, "folders are separated by /, and not by a backslash"],
];

export function whyNoPathMatches(pattern: string): string | undefined {
  return SLIPS.find(([sign]) => sign.test(pattern))?.[1];
}

const GIT_SLIPS: typeof SLIPS = [
  [/\{[^{}]*,[^{}]*\}/, "git expands no braces"],
  [/\s#/, "a comment needs a line of its own"],
  [/^\s|^(["']).*\1$/, "git takes quotes and leading spaces for a part of the name"],
  [/(?<!\\)\[[^\]]*$/, "a bracket is not closed"],
];

/** For a line that git itself reads, which forgives less than the reader of rules does. */
export function whyGitNeverMatches(pattern: string): string | undefined {
  return whyNoPathMatches(pattern) ?? GIT_SLIPS.find(([sign]) => sign.test(pattern))?.[1];
}
