// A rule file's header, read line by line: most real ones are not valid YAML.
import { Failure, quoted } from "../system/error.ts";
import type { RuleFormat } from "../agents/rule_format.ts";

/** When a rule holds. */
export type RuleScope =
  | { kind: "always" }
  | { kind: "patterns"; patterns: string[] }
  | { kind: "off"; why: string };

const MAX_HEADER_LENGTH = 32 * 1024;

/** Generators and people mix the formats up. What they mean by any of these is plain. */
const PATTERN_FIELDS = ["paths", "path", "globs", "glob", "applyto"];

const PROSE_FIELDS = ["description", "name", "title"];

const FENCE = /^[ \t]*-{3,}[ \t]*$/m;
const FIELD = /^["']?([A-Za-z][\w-]*)["']?[ \t]*:(.*)$/;

function badHeader(cause: string): Failure {
  return new Failure("bad_rule", `its header ${cause}`);
}

function keyOf(field: string): string {
  return field.toLowerCase().replaceAll("_", "").replaceAll("-", "");
}

function namesPatterns(line: string): boolean {
  return PATTERN_FIELDS.includes(keyOf(line.trim().match(FIELD)?.[1] ?? ""));
}

/** A field for patterns near the top, outside any example, is a header whose dashes went wrong. */
function withoutHeader(text: string): { lines: string[]; body: string } {
  const top = text.slice(0, 1000).split(/```|~~~/, 1)[0].split("\n");
  // Further down it counts only if a fence follows, as below a long description.
  const end = Math.max(
    6,
    top.findLastIndex((line) => /^\s*([-+\u2013\u2014]{2,}|\u2014)\s*$/.test(line)),
  );
  const field =
    /^(\W{0,8}(paths|globs|applyTo)["']? *[:=]\s*\S*[*/[]|(---.?.?)? *(paths|globs|applyTo) *:)/;
  if (top.slice(0, end).some((line) => field.test(line))) {
    throw badHeader("does not start with a line of ---");
  }
  return { lines: [], body: text };
}

/** The header's lines, and what follows them. */
function split(text: string): { lines: string[]; body: string } {
  const opening = FENCE.exec(text.slice(0, MAX_HEADER_LENGTH));
  const above = text.slice(0, opening?.index ?? MAX_HEADER_LENGTH);
  const isComment = (part: string) => /^(<!--|#|\/\/)/.test(part.trim()) || !part.trim();
  const parts = above.includes("<!--") ? above.split("-->") : above.split("\n");
  if (!opening || !parts.every(isComment)) return withoutHeader(text);

  const rest = text.slice(opening.index + opening[0].length);
  const start = rest.slice(0, MAX_HEADER_LENGTH);
  const closing = FENCE.exec(start);
  const lines = start.slice(0, closing?.index).split("\n").filter((line) => line.trim());
  // Below a title, three dashes are more often a line across the page.
  const isHeader = !above.trim() ||
    (FIELD.test(lines[0] ?? "") && lines.slice(0, 8).some(namesPatterns));
  if (!isHeader) return withoutHeader(text);
  if (!closing) throw badHeader("has no closing ---");
  return { lines, body: rest.slice(closing.index + closing[0].length) };
}

/** Each field's lines, and the first line that belongs to none. */
function fieldsIn(lines: string[]): { fields: Map<string, string[][]>; stray?: string } {
  const indentOf = (line: string) => line.length - line.trimStart().length;
  const indent = indentOf(lines[0] ?? "");
  const fields = new Map<string, string[][]>();
  let current: string[] | undefined;
  let stray: string | undefined;
  for (const line of lines) {
    const text = line.trim();
    if (text.startsWith("#")) continue;
    const isIndented = indentOf(line) > indent;
    const [, name, value] = !isIndented && text.match(FIELD) || [];
    if (name) {
      const key = keyOf(name);
      current = [value.trim()];
      if (fields.has(key)) fields.get(key)!.push(current);
      else fields.set(key, [current]);
    } else if (current && (isIndented || /^[-\]"']/.test(text))) {
      current.push(text);
      // It may have been indented by mistake.
      if (namesPatterns(text)) stray ??= text;
    } else stray ??= text;
  }
  return { fields, stray };
}

/** Splits at the commas that stand outside quotes, braces and brackets. */
function itemsIn(text: string): string[] {
  const items: string[] = [];
  let [start, depth] = [0, 0];
  const signs = /\\.|[{}[\],"']|$/g;
  for (let i = -1; i < text.length;) {
    const { 0: sign, index } = signs.exec(text)!;
    i = index;
    if (sign === "{" || sign === "[") depth++;
    else if (sign === "}" || sign === "]") depth--;
    else if ((sign === '"' || sign === "'") && !text.slice(start, i).trim()) {
      const end = text.indexOf(sign, i + 1);
      if (end < 0) throw badHeader("has a quote that is not closed");
      const inner = text.slice(i + 1, end);
      items.push(...itemsIn(sign === '"' ? inner.replaceAll("\\\\", "\\") : inner));
      signs.lastIndex = start = end + 1;
    } else if ((sign === "," || !sign) && depth === 0) {
      items.push(text.slice(start, i).trim());
      start = i + 1;
    }
  }
  if (depth !== 0) throw badHeader("has a brace or bracket with no partner");
  return items.filter(Boolean);
}

/** A field's values, whether it is a word, a list in either form, a block or a line with commas. */
function valuesOf(fields: Map<string, string[][]>, name: string): string[] {
  const [lines, second] = fields.get(keyOf(name)) ?? [];
  if (!lines) return [];
  if (second) throw badHeader(`has ${name} twice`);
  const text = lines
    .map((line) => line.includes("#") ? line.replace(/(^|\s)#(\s.*|[^"']*)$/, "") : line)
    .map((line) => line.replace(/^-(\s+|$)/, "").trim())
    .filter((line, i) => line && !(i === 0 && /^([|>][+-]?|null|~)$/.test(line)))
    .join(",");
  if (/[\u2018\u2019\u201c\u201d]/.test(text)) throw badHeader(`has curly quotes in ${name}`);
  return itemsIn(text.startsWith("[") && text.endsWith("]") ? text.slice(1, -1) : text);
}

function isTrue(fields: Map<string, string[][]>, name: string): boolean {
  const value = valuesOf(fields, name).join().toLowerCase();
  if (/^(true|yes|on)$/.test(value)) return true;
  if (/^(false|no|off|)$/.test(value)) return false;
  throw badHeader(`has ${name}: ${quoted(value)}, which is neither true nor false`);
}

/** The names that other tools, and slips of the hand, give to a field for patterns. */
const LIKE_PATTERN_FIELD =
  /^(p[ath]{3}s?|globs?|appl(y|ies)(to)?|files?|includes?|folders?|dirs?|directories)$|(path|glob|pattern|match)(s|es)?$/;

/** Whether a field that cleat does not know may have been meant to limit the rule. */
function mayHoldPatterns(name: string, lines: string[]): boolean {
  const text = lines.join(" ").trim();
  if (PROSE_FIELDS.includes(name)) return /\b(paths|globs|applyTo): *\S*[*/]/.test(text);
  if (/\*[./]|\/\*/.test(text)) return true;
  return !PATTERN_FIELDS.includes(name) && LIKE_PATTERN_FIELD.test(name) && text !== "";
}

function scopeOf(lines: string[], { field, alwaysField, catchAll, optOut }: RuleFormat): RuleScope {
  const { fields, stray } = fieldsIn(lines);
  const word = optOut && valuesOf(fields, optOut[0]).find((each) => optOut.includes(each, 1));
  if (word) return { kind: "off", why: `it has ${optOut[0]}: ${word}` };
  if (alwaysField && isTrue(fields, alwaysField)) return { kind: "always" };
  const own = valuesOf(fields, field);
  const patterns = own.length ? own : PATTERN_FIELDS.flatMap((name) => valuesOf(fields, name));
  const odd = patterns.find((pattern) =>
    /\*\S* +\S*\*|[@+!?*]\(.*\|.*\)/.test(pattern.slice(0, 200))
  );
  if (odd) throw badHeader(`has ${quoted(odd)}, where several patterns need commas or braces`);
  if (patterns.length) {
    const isAll = patterns.some((pattern) => catchAll.includes(pattern)) &&
      !patterns.some((pattern) => pattern.startsWith("!"));
    return isAll ? { kind: "always" } : { kind: "patterns", patterns };
  }
  // It may be the very line that was meant to limit the rule.
  if (stray) throw badHeader(`has a line that is no field: ${quoted(stray)}`);
  for (const [name, values] of fields) {
    if (!mayHoldPatterns(name, values.flat())) continue;
    throw badHeader(`has patterns under ${quoted(name)}, in place of ${field}`);
  }
  if (!alwaysField && valuesOf(fields, "alwaysApply").length && !isTrue(fields, "alwaysApply")) {
    throw badHeader(`has alwaysApply: false, and no ${field}`);
  }
  if (!alwaysField) return { kind: "always" };
  return { kind: "off", why: `it has neither ${field} nor ${alwaysField}: true` };
}

/** Takes text with `\n` line ends. Throws `bad_rule` where the scope cannot be told. */
export function readRule(text: string, format: RuleFormat): { scope: RuleScope; body: string } {
  const { lines, body } = split(text);
  return { scope: scopeOf(lines, format), body: body.trim() };
}
