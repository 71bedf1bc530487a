// The flags that make a wired hook speak: `--collisions`, `--rules`, and with that `--loads`.
import type { Adapter } from "../agents/adapter.ts";
import { ownRulesOf } from "../agents/own_rules.ts";
import type { HooksWiring } from "../agents/wiring.ts";
import { tolerate } from "../system/error.ts";
import { readText } from "../system/files.ts";
import { splitNames } from "../rules/reader.ts";
import { namesAt } from "../rules/settings.ts";
import { configDirOf } from "../agents/config_file.ts";

export interface AdviceFlags {
  collisions: boolean;
  rules: boolean;
  /** What the user's own settings make the agent load. */
  loads: string[];
}

export function loadsByUser(adapter: Adapter): string[] {
  const { field = [], userFiles = [] } = ownRulesOf(adapter.name).settings ?? {};
  const texts = userFiles.flatMap((file) =>
    tolerate(() => {}, () => readText(`${configDirOf(adapter)}/${file}`)) ?? []
  );
  return namesAt(field, texts);
}

export function adviceWords({ collisions, rules, loads }: AdviceFlags): string[] {
  return [
    ...collisions ? ["--collisions"] : [],
    ...rules ? ["--rules"] : [],
    ...rules && loads.length ? ["--loads", loads.join(",")] : [],
  ];
}

/**
 * The flags go only where they have work. An earlier release refuses them, and a teammate who still
 * runs one then loses no other event.
 */
export function adviceOn(
  advice: AdviceFlags,
  { moments, newWindow = [] }: HooksWiring,
  event: string,
): string[] {
  return adviceWords({
    ...advice,
    collisions: advice.collisions && event === moments["after-tool"],
    rules: advice.rules && [moments.prompt, moments["after-tool"], ...newWindow].includes(event),
  });
}

/** The advice that some of these words ask for. */
export function adviceAmong(words: string[]): AdviceFlags {
  return {
    collisions: words.includes("--collisions"),
    rules: words.includes("--rules"),
    loads: splitNames(words.find((_, i) => words[i - 1] === "--loads")),
  };
}

const RULES_FLAGS = / --rules( --loads (?:'[^']*'|\\.|[^\s'])+)?(?![\w-])/g;

export function withoutRules(command: string): string {
  return command.replace(RULES_FLAGS, "");
}

export function withoutAdvice(command: string): string {
  return withoutRules(command).replaceAll(" --collisions", "");
}
