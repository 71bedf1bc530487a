// What `install` and `doctor` say about a project's rules.
import type { Adapter } from "../agents/adapter.ts";
import { requireAdapter } from "../agents/all.ts";
import { faultsOf, RuleQuery } from "../rules/explain.ts";
import { relativeTo } from "../rules/message.ts";
import { Failure, isIoError } from "../system/error.ts";
import { type Advice, type Finding, warning } from "../system/finding.ts";
import { someOf } from "../system/text.ts";
import { describeEdited, editedEntries } from "./compare.ts";
import { chosenOptions, readWiredFiles } from "./wired.ts";

/** A hint is not worth a long walk. */
const MAX_FOLDERS = 3000;

/** `undefined` outside a project, or if the walk fails. `cleat rules` says why. */
function askProject<T>(cwd: string, ask: (query: RuleQuery) => T): T | undefined {
  try {
    return ask(new RuleQuery(cwd, undefined, MAX_FOLDERS));
  } catch (error) {
    if (!(error instanceof Failure || isIoError(error))) throw error;
  }
}

export function getsRules(adapter: Adapter, cwd: string, self: string[]): boolean {
  return readWiredFiles(adapter, cwd, self).files
    .some(({ entries }) => entries.some(({ options }) => options.rules));
}

/** Tells of the rules that those of `agents` which are wired without `--rules` do not see. */
export function unseenRules(
  agents: string[],
  cwd: string,
  self: string[],
  isShared = false,
): Advice | undefined {
  const without = agents.map(requireAdapter).filter((adapter) => !getsRules(adapter, cwd, self));
  if (!without.length) return undefined;
  const missed = askProject(cwd, (query) =>
    without.flatMap(({ name, label }) => {
      const count = query.decisions(name).filter(({ verdict }) => verdict.kind === "send").length;
      return count ? `${label} does not see ${count}` : [];
    }));
  if (!missed?.length) return undefined;
  return {
    code: "unseen_rules",
    message: `Of this project's rules, ${missed.join(", ")}`,
    fix: `\`cleat install --rules${isShared ? " --scope project" : ""}\` sends them, and ` +
      "`cleat rules` lists them",
  };
}

/** The lines of the user's, in a file that sends rules, which keep some of them back. */
export function gapsOf(adapter: Adapter, cwd: string, self: string[]): Finding[] {
  return readWiredFiles(adapter, cwd, self).files.flatMap((file) => {
    const blocking = editedEntries(adapter, file, chosenOptions(adapter, file, self))
      .filter(({ blocksRules }) => blocksRules);
    if (!blocking.length) return [];
    const message = `${file.path} does not send ${adapter.label} every rule`;
    return warning("unseen_rules", message, describeEdited(blocking).join(". "));
  });
}

/** What keeps `--rules` from doing its work for those of `agents` that have it. */
export function inspectRules(agents: string[], cwd: string, self: string[]): Finding[] {
  const served = agents.map(requireAdapter).filter((adapter) => getsRules(adapter, cwd, self));
  if (!served.length) return [];
  const findings = served.flatMap((adapter) => gapsOf(adapter, cwd, self));
  const decisions = askProject(cwd, (query) => query.decisions("")) ?? [];
  for (const { rule } of decisions) {
    const faults = faultsOf(rule);
    if (!faults.length) continue;
    const message = `In ${relativeTo(rule.root, rule.path)}, ${someOf(faults)}`;
    findings.push(warning("bad_rule", message, "Correct it, or take it out"));
  }
  const broken = decisions
    .filter(({ rule }) => rule.scope.kind === "broken")
    .map(({ rule }) => relativeTo(rule.root, rule.path));
  if (!broken.length) return findings;
  const message = `cleat cannot read, and so does not send, ${someOf(broken)}`;
  return [...findings, warning("bad_rule", message, "`cleat rules` says why")];
}
