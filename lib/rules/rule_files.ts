// Finds rules. It looks only in the folders above a path, so a big repository costs no more.
import { FOLDER_RULE, type RuleFormat } from "../agents/rule_format.ts";
import { hasCode } from "../system/error.ts";
import {
  Budget,
  filesBelow,
  type Found,
  isGitName,
  ruleAt,
  stampOf,
  textAt,
} from "./checkout_files.ts";
import { readRule, type RuleScope } from "./header.ts";
import { HeaderCache } from "./header_cache.ts";
import { checkPatterns } from "./patterns.ts";
import { Tracked } from "./tracked.ts";

export interface Rule {
  path: string;
  /** The checkout that holds it. */
  root: string;
  /** The folder that it governs, and that its patterns are relative to. */
  base: string;
  /** Absent for a folder's own rule. */
  format?: RuleFormat;
  isBehindLink?: boolean;
  scope: RuleScope | { kind: "broken"; why: string };
  /** It may be read only now, and then throws `bad_rule`. */
  body(): string;
  fingerprint: string;
}

const MAX_DEPTH = 64;

/** The folders from `root` down to `dir`, which lies in it. A dependency's rules are not the project's. */
export function foldersDownTo(root: string, dir: string): string[] {
  const folders = [root];
  for (const name of dir.slice(root.length).split("/").filter(Boolean).slice(0, MAX_DEPTH)) {
    if (name === "node_modules" || isGitName(name)) break;
    folders.push(`${folders.at(-1)}/${name}`);
  }
  return folders;
}

/** The text without what editors and generators change freely: the ends of lines, and empty ones. */
export function normalisedText(text: string): string {
  return text.split("\n").map((line) => line.trimEnd()).filter(Boolean).join("\n").trim();
}

/**
 * Stands for a rule's text in a ledger. Stored ledgers hold these values, so with another hash, such
 * as `checksumOf`, every open conversation would get all of its rules again.
 */
function fingerprintOf(body: string): string {
  const bytes = new TextEncoder().encode(`${normalisedText(body)}\0\0\0`);
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
  let [a, b] = [0, bytes.length];
  for (let i = 0; i < words.length; i++) {
    a = Math.imul(a ^ (a >>> 15) ^ words[i], 0x2c1b3c6d);
    b = (b + a) | 0;
  }
  return `${(a >>> 0).toString(16)}-${(b >>> 0).toString(16)}`;
}

type Content = Pick<Rule, "scope" | "body" | "fingerprint">;

function contentOf(scope: Rule["scope"], text: string): Content {
  const isEmpty = !text && (scope.kind === "always" || scope.kind === "patterns");
  return {
    scope: isEmpty ? { kind: "off", why: "it has no text" } : scope,
    body: () => text,
    fingerprint: fingerprintOf(text),
  };
}

function orBroken<T>(read: () => T): T | Content {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "bad_rule")) throw error;
    return contentOf({ kind: "broken", why: error.message }, "");
  }
}

function contentIn(file: Found, format: RuleFormat, cache: HeaderCache | undefined): Content {
  // Taken before the file is read, so that a change in between is read again.
  const stamp = cache && stampOf(file);
  const header = stamp && cache.get(stamp);
  if (header) {
    let text: string | undefined;
    return { ...header, body: () => text ??= readRule(file.read(), format).body };
  }
  const { scope, body } = readRule(file.read(), format);
  if (scope.kind === "patterns") checkPatterns(scope.patterns);
  const content = contentOf(scope, body);
  if (stamp) {
    cache.set(stamp, { scope: content.scope as RuleScope, fingerprint: content.fingerprint });
  }
  return content;
}

/** A project's rules and other texts, each read once. */
export class RuleFiles {
  readonly budget: Budget = new Budget();
  readonly #formats: RuleFormat[];
  readonly #stateDir: string | undefined;
  readonly #tracked = new Tracked();
  readonly #rules = new Map<string, Rule[]>();
  readonly #texts = new Map<string, string | undefined>();

  /** With a state dir, it keeps there what spares it reading the rules next time. */
  constructor(formats: RuleFormat[], stateDir?: string) {
    this.#formats = formats;
    this.#stateDir = stateDir;
  }

  /** The rules that the folder `base` holds, its own first. */
  rulesIn(root: string, base: string): Rule[] {
    if (!this.#rules.has(base)) this.#rules.set(base, this.#read(root, base));
    return this.#rules.get(base)!;
  }

  /** The text of a file that is no rule. One that cannot be read is empty. */
  text(root: string, path: string): string | undefined {
    if (!this.#texts.has(path)) {
      this.budget.check();
      try {
        this.#texts.set(path, textAt(root, path));
      } catch (error) {
        if (!hasCode(error, "bad_rule")) throw error;
        this.#texts.set(path, "");
      }
    }
    return this.#texts.get(path);
  }

  #read(root: string, base: string): Rule[] {
    this.budget.check();
    const path = `${base}/${FOLDER_RULE}`;
    const own = orBroken(() => {
      const body = ruleAt(root, path, this.#tracked)?.trim();
      return body === undefined ? undefined : contentOf({ kind: "always" }, body);
    });
    this.#texts.set(path, own?.body());
    const rules: Rule[] = own ? [{ path, root, base, ...own }] : [];
    let cache: HeaderCache | undefined;
    for (const format of this.#formats) {
      const folder = `${base}/${format.folder}`;
      for (const file of filesBelow(root, folder, format.suffix, this.budget, this.#tracked)) {
        this.budget.check();
        if (this.#stateDir) cache ??= new HeaderCache(this.#stateDir, base);
        const content = orBroken(() => contentIn(file, format, cache));
        rules.push({
          path: file.path,
          isBehindLink: file.isBehindLink,
          root,
          base,
          format,
          ...content,
        });
      }
    }
    cache?.save();
    return rules;
  }
}
