// Finds rules. It looks only in the folders above a path, so a big repository costs no more.
import { FOLDER_RULE, type RuleFormat, STAND_INS } from "../agents/rule_format.ts";
import { Failure, hasCode } from "../system/error.ts";
import { exists } from "../system/files.ts";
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
import { checkPatterns, deadPatterns } from "./patterns.ts";
import { Tracked } from "./tracked.ts";

export interface Rule {
  path: string;
  /** The checkout that holds it. */
  root: string;
  /** The folder that it governs, and that its patterns are relative to. */
  base: string;
  /** Absent for a folder's own rule. */
  format?: RuleFormat;
  /** Its name among `STAND_INS`, if it is one of those. */
  standIn?: string;
  /** Where a file of a rule folder really is. */
  real?: string;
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

/** The problem of a file that has more folders above it than are searched. */
export function tooDeep(root: string, path: string): Failure | undefined {
  if (path.slice(root.length + 1).split("/").length <= MAX_DEPTH + 1) return undefined;
  return new Failure(
    "too_large",
    `Looked for rules only in the first ${MAX_DEPTH} folders of ${path}`,
  );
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
  if (scope.kind === "patterns") {
    checkPatterns(scope.patterns);
    const { faults, isAll } = deadPatterns(scope.patterns);
    if (isAll) throw new Failure("bad_rule", faults.join("; "));
  }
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

  /** Only git's index shows that no list ignores a file. Outside git nothing is ignored. */
  isShared({ root, path }: Rule): boolean {
    return !exists(`${root}/.git`) || this.#tracked.has(root, path) === true;
  }

  #standIn(root: string, base: string, name: string): Rule | undefined {
    const path = `${base}/${name}`;
    const content = orBroken(() => {
      const body = ruleAt(root, path, this.#tracked)?.trim();
      if (body === undefined) return undefined;
      const isImport = (word: string) =>
        [FOLDER_RULE, ...STAND_INS].some((file) => word === `@${file}` || word === `@./${file}`);
      return body.split(/\s+/).every(isImport)
        ? contentOf({ kind: "off", why: "it only imports another instruction file" }, body)
        : contentOf({ kind: "always" }, body);
    });
    if (!content) return undefined;
    // It was written for one client, which may well read it, so it is no fault of the project's.
    if (content.scope.kind === "broken") content.scope = { kind: "off", why: content.scope.why };
    return { path, root, base, standIn: name, ...content };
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
    rules.push(...STAND_INS.flatMap((name) => this.#standIn(root, base, name) ?? []));
    // A file that holds another's text must come first, so that the other counts as its copy.
    rules.sort((a, b) => b.body().length - a.body().length);
    let cache: HeaderCache | undefined;
    for (const format of this.#formats) {
      const folder = `${base}/${format.folder}`;
      for (const file of filesBelow(root, folder, format.suffix, this.budget, this.#tracked)) {
        this.budget.check();
        if (this.#stateDir) cache ??= new HeaderCache(this.#stateDir, base);
        const content = orBroken(() => contentIn(file, format, cache));
        rules.push({
          path: file.path,
          real: file.real,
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
