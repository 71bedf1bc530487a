// What `install` and `doctor` say about a project's rules.
import type { Adapter } from "../agents/adapter.ts";
import { requireAdapter } from "../agents/all.ts";
import { configPathOf, readConfig, type Scope } from "../agents/config_file.ts";
import { RuleQuery } from "../rules/explain.ts";
import { relativeTo } from "../rules/message.ts";
import { loadsByUser } from "../rules/user_settings.ts";
import { tolerate } from "../system/error.ts";
import { type Advice, type Finding, warning } from "../system/finding.ts";
import { someOf } from "../system/text.ts";
import type { Program } from "./hook_command.ts";
import type { HookFlags } from "./hook_options.ts";
import { wiredAdvice } from "./plan.ts";
import { ruleGaps } from "./rule_gaps.ts";

/** A hint is not worth a long walk. */
const MAX_FOLDERS = 3000;

const SCOPES: Scope[] = ["user", "project"];

const quietly = <T>(work: () => T): T | undefined => tolerate(() => {}, work);

function adviceIn(
  adapter: Adapter,
  scope: Scope,
  cwd: string,
  self: Program,
): HookFlags | undefined {
  return quietly(() => {
    const path = configPathOf(adapter, scope, cwd);
    return wiredAdvice(adapter, path, readConfig(path), self);
  });
}

export function getsRules(adapter: Adapter, cwd: string, self: Program): boolean {
  return SCOPES.some((scope) => adviceIn(adapter, scope, cwd, self)?.rules);
}

/** Tells of the rules that those of `agents` which are wired without `--rules` do not see. */
export function unseenRules(agents: string[], cwd: string, self: Program): Advice | undefined {
  const without = agents.map(requireAdapter).filter((adapter) => !getsRules(adapter, cwd, self));
  const inquiry = without.length && quietly(() => new RuleQuery(cwd, undefined, MAX_FOLDERS));
  if (!inquiry) return undefined;
  const missed = without.flatMap(({ name, label }) => {
    const count = quietly(() => inquiry.decisions(name))
      ?.filter(({ verdict }) => verdict.kind === "send").length;
    return count ? `${label} does not see ${count}` : [];
  });
  if (!missed.length) return undefined;
  return {
    code: "unseen_rules",
    message: `Of this project's rules, ${missed.join(", ")}`,
    fix: `\`cleat install --rules${self.isShared ? " --scope project" : ""}\` sends them, and ` +
      "`cleat rules` lists them",
  };
}

/** The lines of the user's, in a file that sends rules, which keep some of them back. */
export function gapsOf(adapter: Adapter, cwd: string, self: Program): Finding[] {
  const paths = SCOPES.flatMap((scope) => quietly(() => configPathOf(adapter, scope, cwd)) ?? []);
  return [...new Set(paths)].flatMap((path) => {
    const fix = quietly(() => {
      const text = readConfig(path) ?? "";
      return wiredAdvice(adapter, path, text, self).rules && ruleGaps(adapter, path, text, self);
    });
    const message = `${path} does not send ${adapter.label} every rule`;
    return fix ? warning("unseen_rules", message, fix) : [];
  });
}

/** What keeps `--rules` from doing its work for those of `agents` that have it. */
export function inspectRules(agents: string[], cwd: string, self: Program): Finding[] {
  const served = agents.map(requireAdapter).filter((adapter) => getsRules(adapter, cwd, self));
  const findings = served.flatMap((adapter) => {
    const wired = adviceIn(adapter, "user", cwd, self);
    if (!wired?.rules || wired.loads.join() === loadsByUser(adapter).join()) return [];
    const message =
      `The files that ${adapter.label}'s settings name have changed since \`install\``;
    return warning("outdated_wiring", message, `Run \`cleat install ${adapter.name}\``);
  });
  findings.push(...served.flatMap((adapter) => gapsOf(adapter, cwd, self)));
  const decisions = served.length &&
    quietly(() => new RuleQuery(cwd, undefined, MAX_FOLDERS).decisions(""));
  const broken = (decisions || []).filter(({ rule }) => rule.scope.kind === "broken")
    .map(({ rule }) => relativeTo(rule.root, rule.path));
  if (!broken.length) return findings;
  const message = `cleat cannot read, and so does not send, ${someOf(broken)}`;
  return [...findings, warning("bad_rule", message, "`cleat rules` says why")];
}
