// What the model reads of a rule.
import { printable, someOf } from "../system/text.ts";
import type { ProjectPath } from "./own_texts.ts";
import type { Rule } from "./rule_files.ts";

export function relativeTo(root: string, path: string): string {
  return path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path;
}

/** The rule's patterns as its author wrote them, but from the checkout's root. None means always on. */
export function patternsOf({ root, base, scope }: Rule): string[] {
  const prefix = base === root ? "" : `${relativeTo(root, base)}/`;
  if (scope.kind !== "patterns") return prefix && scope.kind === "always" ? [`${prefix}**`] : [];
  if (!prefix) return scope.patterns;
  return scope.patterns.map((pattern) =>
    pattern.replace(/^(!?)(\.?\/)?(.*)/, (_, not, anchor, rest) => {
      return not + prefix + (anchor || /\/./.test(rest) ? "" : "**/") + rest;
    })
  );
}

function reachOf(rule: Rule): string {
  return someOf(patternsOf(rule).map((pattern) => pattern.slice(0, 100))) || "the whole project";
}

export function wholeText(rule: Rule, here: ProjectPath): string {
  const title = `Project rule ${relativeTo(here.root, rule.path)}, for ${reachOf(rule)}:`;
  return `${printable(title)}\n${rule.body()}`;
}

export function pointerText(rule: Rule): string {
  return printable(`A project rule holds for ${reachOf(rule)}. Read it in ${rule.path}`);
}
