// `cleat rules`: what the hook would do with each rule, and why.
import type { Adapter } from "../agents/adapter.ts";
import { adapterOf, adapters } from "../agents/all.ts";
import { protocolOf, RULE_FORMATS } from "../agents/hooks.ts";
import { FOLDER_RULE, type RuleFormat, STAND_INS } from "../agents/rule_format.ts";
import { fits } from "../ledger/fit.ts";
import { Failure, ifReadable, quoted } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { resolve } from "../system/path.ts";
import { decide, type RuleDecision } from "./decide.ts";
import { patternsOf, relativeTo, wholeText } from "./message.ts";
import { appliesTo, type ProjectPath } from "./own_texts.ts";
import { deadPatterns } from "./patterns.ts";
import { Project } from "./project.ts";
import { agentLoadsOf, settingsOf } from "./reader.ts";
import { type Rule, RuleFiles } from "./rule_files.ts";
import { namesAt } from "./settings.ts";
import { loadsByUser } from "./user_settings.ts";

export interface RuleRow {
  /** From the checkout's root. */
  file: string;
  patterns: string[];
  matches: boolean;
  sent: boolean;
  reason: string;
}

/** A made-up name for a file of a folder. */
const SOME_FILE = "_";

/** Asks the hook's own question for any agent, about one file or about all of a project. */
export class RuleQuery {
  readonly here: ProjectPath;
  /** Whether every folder of the project has been looked at. */
  readonly isComplete: boolean = true;
  readonly #places: ProjectPath[];
  readonly #files: RuleFiles;

  /** With no `path`, it looks into at most `mostFolders`. */
  constructor(cwd: string, path: string | undefined, mostFolders: number) {
    const project = Project.at(cwd);
    if (!project) {
      throw new Failure("no_repository", `${cwd} is no project, and cleat reads no rules there`, {
        fix: "Run this in one",
      });
    }
    this.here = project.start;
    if (path === undefined) {
      const { root } = project.start;
      const { folders, isComplete } = foldersWithRules(root, RULE_FORMATS, mostFolders);
      this.isComplete = isComplete;
      this.#places = folders.filter((folder) => project.admit(folder)?.root === root)
        .map((folder) => ({ root, path: `${folder}/${SOME_FILE}`, isAny: true }));
    } else {
      const full = resolve(cwd, path);
      const isFolder = ifReadable(() => Deno.statSync(full).isDirectory);
      const place = project.admitFile(isFolder ? `${full}/${SOME_FILE}` : full);
      if (!place) {
        throw new Failure("usage", `${quoted(path)} is outside the project ${project.start.root}`);
      }
      this.#places = [place];
    }
    this.#files = new RuleFiles(RULE_FORMATS);
  }

  /**
   * For an agent that reads with its own tool, by default in its latest version. Any name that has
   * no adapter loads nothing itself.
   */
  decisions(agent: string, major = adapterOf(agent)?.testedMajors?.at(-1)): RuleDecision[] {
    const adapter = adapterOf(agent);
    this.#files.budget.renew();
    const byProject = namesAt(...settingsOf(agent, this.#files, this.here));
    const agentLoads = agentLoadsOf(
      agent,
      this.here,
      byProject,
      adapter ? loadsByUser(adapter) : [],
      major,
    );
    const touches = this.#places.map((place) => ({ ...place, access: "read" as const }));
    const workingSet = { here: this.here, touches };
    return decide(this.#files, agentLoads, workingSet, (rule) => this.isWhole(agent, rule));
  }

  isWhole(agent: string, rule: Rule): boolean {
    const wiring = adapterOf(agent)?.wiring;
    const kind = this.isAlwaysOn(rule) ? "prompt" : "tool";
    const name = wiring?.moments[kind === "tool" ? "after-tool" : "prompt"] ?? kind;
    const delivery = protocolOf(agent).delivery({ agent, name, kind, providerSession: "" });
    return fits(wholeText(rule, this.here), delivery!);
  }

  isAlwaysOn(rule: Rule): boolean {
    return rule.scope.kind === "always" && appliesTo(rule, this.here);
  }
}

const MAX_FOLDERS = 50_000;

function reasonOf(query: RuleQuery, { rule, verdict }: RuleDecision, agent: string): string {
  const { scope } = rule;
  if (scope.kind === "broken" || scope.kind === "off") return scope.why;
  if (verdict.kind === "idle") return "it does not cover the path";
  if (verdict.kind === "send") {
    const when = query.isAlwaysOn(rule) ? "with the first prompt" : "with a file that it covers";
    return query.isWhole(agent, rule) ? when : `${when}, as a pointer: it is over the limit`;
  }
  if (verdict.kind === "private") return "it may be personal: git does not show it as tracked";
  const from = relativeTo(query.here.root, verdict.from);
  if (verdict.kind === "needless") return `${agent} has its own ${from}`;
  if (verdict.kind === "duplicate") return `its text goes with ${from}`;
  return `${agent} loads ${verdict.from === rule.path ? "it itself" : `its text from ${from}`}`;
}

/** Where the checkouts of other machines usually are. */
const USUAL_TOPS = ["home", "Users", "root", "workspace", "workspaces"];

/** A first slash ties a pattern to its rule's folder, so only the folders that follow can tell. */
function looksAbsolute(pattern: string, { root, base }: Rule): boolean {
  const [, folders, top] = pattern.match(/^!?((\/[^/*?[{]+)(?:\/[^/*?[{]+)*)(?:\/|$)/) ?? [];
  if (!folders || ifReadable(() => exists(base + folders))) return false;
  return root.startsWith(`${top}/`) || root === top || USUAL_TOPS.includes(top.slice(1));
}

/** Names the patterns that can never match, of a rule that is not skipped for them. */
export function faultsOf(rule: Rule): string[] {
  if (rule.scope.kind !== "patterns") return [];
  const { patterns } = rule.scope;
  return [
    ...deadPatterns(patterns).faults,
    ...patterns.filter((pattern) => looksAbsolute(pattern, rule)).map((pattern) =>
      `the pattern ${quoted(pattern)} looks like an absolute path, and matches no file: ` +
      `a pattern starts at ${rule.base}`
    ),
  ];
}

/** For a rule that the client loads itself, its name. If only some versions do, those are named. */
function loaderOf(query: RuleQuery, { name, testedMajors }: Adapter): (rule: Rule) => string[] {
  const versions = (testedMajors ?? [undefined]).map((major) => {
    const own = query.decisions(name, major).filter(({ verdict }) => verdict.kind === "own");
    return { label: `${name} ${major}`, rules: new Set(own.map(({ rule }) => rule)) };
  });
  return (rule) => {
    const loading = versions.filter(({ rules }) => rules.has(rule));
    return loading.length === versions.length ? [name] : loading.map(({ label }) => label);
  };
}

/** With no `path` the rows are all the project's rules, and only those that are always on match. */
export function explainRules(
  cwd: string,
  path: string | undefined,
  agent: string | undefined,
  note: (message: string) => void,
): RuleRow[] {
  const query = new RuleQuery(cwd, path, MAX_FOLDERS);
  if (!query.isComplete) note(`Looked in the first ${MAX_FOLDERS} folders only. Give a path`);
  const asked = adapters.filter(({ name }) => name === (agent ?? name));
  const loaders = asked.map((adapter) => loaderOf(query, adapter));
  return query.decisions(agent ?? "").map((decision) => {
    const { rule, verdict: { kind } } = decision;
    const matches = kind !== "idle" && (path !== undefined || query.isAlwaysOn(rule));
    const others = loaders.flatMap((whoLoads) => whoLoads(rule));
    const except = kind === "send" && others.length
      ? `; loaded by ${others.join(", ")} anyway`
      : "";
    return {
      file: relativeTo(
        rule.path.startsWith(`${query.here.root}/`) ? query.here.root : rule.root,
        rule.path,
      ),
      patterns: patternsOf(rule),
      matches,
      sent: matches && kind === "send",
      reason: [reasonOf(query, decision, agent ?? "") + except, ...faultsOf(rule)].join("; "),
    };
  });
}

/**
 * The folders of a checkout that may hold rules, the shallow ones first, among the first `most`.
 * For people's questions only: a hook never walks a project.
 */
function foldersWithRules(
  root: string,
  formats: RuleFormat[],
  most: number,
): { folders: string[]; isComplete: boolean } {
  const signs = [FOLDER_RULE, ...STAND_INS, ...formats.map(({ folder }) => folder)].map((path) =>
    path.split("/")[0]
  );
  const queue = [root];
  const folders: string[] = [];
  for (let i = 0; i < Math.min(queue.length, most); i++) {
    const entries = ifReadable(() => [...Deno.readDirSync(queue[i])]) ?? [];
    if (entries.some(({ name }) => signs.includes(name))) folders.push(queue[i]);
    for (const { name, isDirectory } of entries) {
      if (isDirectory && !/^(\.|node_modules$)/.test(name)) queue.push(`${queue[i]}/${name}`);
    }
  }
  return { folders, isComplete: queue.length <= most };
}
