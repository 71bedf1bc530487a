// The flags that make a wired hook speak: `--collisions`, `--rules`, and with that `--loads`.
import type { HooksWiring } from "../agents/wiring.ts";
import { splitNames } from "../rules/reader.ts";

export interface HookFlags {
  collisions: boolean;
  rules: boolean;
  /** What the user's own settings make the agent load. */
  loads: string[];
}

export function adviceWords({ collisions, rules, loads }: HookFlags): string[] {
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
  advice: HookFlags,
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
export function adviceAmong(words: string[]): HookFlags {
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
