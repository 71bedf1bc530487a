// A recommender for `cleat offer` that reads a skill-rules.json. It depends on nothing.
// Usage: deno run --allow-read skill_rules.ts [--whole-words] RULES_FILE < payload

const PRIORITIES = ["critical", "high", "medium", "low"];

interface Triggers {
  keywords?: unknown;
  intentPatterns?: unknown;
  prompt?: Triggers | string[];
}

interface Rule {
  description?: string;
  priority?: unknown;
  promptTriggers?: Triggers | string[];
  triggers?: Triggers | string[];
}

function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string" && item) : [];
}

function matches(pattern: string, prompt: string, flags = "i"): boolean {
  try {
    return new RegExp(pattern, flags).test(prompt);
  } catch {
    return false;
  }
}

function triggersOf(rule: Rule | null): { keywords: string[]; patterns: string[] } {
  const outer = rule?.promptTriggers ?? rule?.triggers ?? {};
  const given = (outer as Triggers).prompt ?? outer;
  const { keywords, intentPatterns }: Triggers = Array.isArray(given) ? { keywords: given } : given;
  return { keywords: strings(keywords), patterns: strings(intentPatterns) };
}

/** A pattern scores above `offer`'s 0.8 and a keyword below it. Priority orders each group. */
function confidenceOf(rule: Rule, prompt: string, wholeWords: boolean): number {
  const { keywords, patterns } = triggersOf(rule);
  const hasKeyword = (word: string) =>
    wholeWords
      ? matches(`(?<![\\p{L}\\p{N}_])${RegExp.escape(word)}(?![\\p{L}\\p{N}_])`, prompt, "iu")
      : prompt.toLowerCase().includes(word.toLowerCase());
  const isIntent = patterns.some((pattern) => matches(pattern, prompt));
  if (!isIntent && !keywords.some(hasKeyword)) return 0;
  // Numeric priorities run both ways in the wild, so they count as medium.
  const rank = PRIORITIES.indexOf(String(rule.priority));
  return ((isIntent ? 95 : 55) - (rank < 0 ? 2 : rank)) / 100;
}

const file = JSON.parse(new TextDecoder().decode(Deno.readFileSync(Deno.args.at(-1)!)));
const rules: Record<string, Rule | null> = file.skills ?? file.rules ?? file;
const triggers = Object.values(rules).map(triggersOf);
if (!triggers.some(({ keywords, patterns }) => keywords.length + patterns.length)) {
  console.error(`${Deno.args.at(-1)} has no keywords or intentPatterns for prompts`);
  Deno.exit(1);
}
const { prompt = "" } = await new Response(Deno.stdin.readable).json();

for (const [id, rule] of Object.entries(rules)) {
  const confidence = rule && confidenceOf(rule, prompt, Deno.args.includes("--whole-words"));
  if (!confidence) continue;
  const text = `Consider the skill "${id}"${rule.description ? `: ${rule.description}` : "."}`;
  console.log(JSON.stringify({ id, confidence, text }));
}
