// The registry that `hook --rules` uses, beside the dialects.
import type { OwnRules, RuleFormat } from "./rule_format.ts";
import { rules as claude } from "./claude/rules.ts";
import { rules as codex } from "./codex/rules.ts";
import { rules as copilot } from "./copilot/rules.ts";
import { rules as cursor } from "./cursor/rules.ts";
import { rules as gemini } from "./gemini/rules.ts";
import { rules as opencode } from "./opencode/rules.ts";

const OWN = new Map(Object.entries({ claude, codex, gemini, cursor, copilot, opencode }));

export const RULE_FORMATS: RuleFormat[] = [...OWN.values()].flatMap(({ format }) => format ?? []);

/** A home-made agent loads nothing itself. */
export function ownRulesOf(agent: string): OwnRules {
  return OWN.get(agent) ?? { loads: () => [] };
}
