// What an agent has loaded itself, or would: its adapter's data, applied to one project.
import { dirname, isInside, resolve } from "../system/path.ts";
import type { Access, GlobStyle, Load } from "../agents/rule_format.ts";
import type { Budget } from "./checkout_files.ts";
import { checkPatterns, covers } from "./patterns.ts";
import { foldersDownTo, type Rule, type RuleFiles } from "./rule_files.ts";

/** A file or folder, with the checkout that holds it. */
export interface ProjectPath {
  root: string;
  path: string;
  /** It stands for every file at or below its folder, so that all patterns match. */
  isAny?: boolean;
}

export interface TouchedFile extends ProjectPath {
  access: Access;
}

export interface AgentLoads {
  /** Where the agent was started. */
  start: ProjectPath;
  loads: Load[];
  /** Patterns of more files that it loads at its start. */
  preloads: string[];
}

export interface OwnText {
  path: string;
  text: string;
  /** If not, another way to the same file would load it. */
  isLoaded: boolean;
}

const MAX_IMPORTS = 50;
const PLAIN: GlobStyle = { likeGitignore: false, negates: false, anchors: ["./"] };

/** Whether the rule holds for a file. By default its patterns mean what their author evidently did. */
export function appliesTo(
  rule: Rule,
  { root, path, isAny }: ProjectPath,
  budget?: Budget,
  style?: GlobStyle,
): boolean {
  if (rule.root !== root || !isInside(path, rule.base)) return false;
  if (rule.scope.kind !== "patterns") return rule.scope.kind === "always";
  return isAny || path !== rule.base && covers(
        rule.scope.patterns,
        path.slice((style?.fromRoot ? root : rule.base).length + 1),
        style ?? { likeGitignore: rule.format!.likeGitignore, negates: true, anchors: ["/", "./"] },
        budget,
      );
}

/** A text, and the files of `within` that it pulls in with `@path`. */
function withImports(files: RuleFiles, root: string, within: string, first: OwnText): OwnText[] {
  const texts = [first];
  let looks = 0;
  for (const { path: from, text: whole } of texts) {
    if (!whole.includes("@")) continue;
    const prose = whole.split("```").filter((_, i) => i % 2 === 0).join(" ");
    for (const [, name] of prose.matchAll(/(?:^|\s)@([^\s`]+)/g)) {
      if (++looks > MAX_IMPORTS) return texts;
      const path = resolve(dirname(from), name);
      if (!isInside(path, within) || texts.some((known) => known.path === path)) continue;
      const text = files.text(root, path);
      if (text) texts.push({ path, text, isLoaded: first.isLoaded });
    }
  }
  return texts;
}

/** `rules` are all those above the touched files. */
function preloaded(
  files: RuleFiles,
  { start: { root }, preloads }: AgentLoads,
  rules: Rule[],
): OwnText[] {
  const globs = preloads.map((glob) => glob.startsWith("./") ? glob : `./${glob}`);
  checkPatterns(globs);
  const named = preloads.map((name) => resolve(root, name)).filter((path) => isInside(path, root));
  return [
    ...named.map((path) => ({ path, text: files.text(root, path) ?? "" })),
    ...rules.filter((rule) =>
      rule.root === root && covers(globs, rule.path.slice(root.length + 1), PLAIN, files.budget)
    ).map(({ path, body }) => ({ path, text: body() })),
  ].map((text) => ({ ...text, isLoaded: true }));
}

/** Each text that the agent loads at its start, or for these files. */
export function ownTexts(
  files: RuleFiles,
  agentLoads: AgentLoads,
  touches: TouchedFile[],
  rules: Rule[],
): OwnText[] {
  const { start, loads } = agentLoads;
  const atStart = foldersDownTo(start.root, start.path);
  const folders = new Map(atStart.map((folder) => [folder, start.root]));
  for (const { root, path } of touches) {
    for (const folder of foldersDownTo(root, dirname(path))) {
      if (isInside(folder, start.root)) folders.set(folder, root);
    }
  }
  const has = (folder: string, names: string[] = []) =>
    names.some((name) => files.text(folders.get(folder)!, `${folder}/${name}`) !== undefined);

  const texts = agentLoads.preloads.length ? preloaded(files, agentLoads, rules) : [];
  for (const load of loads) {
    const { source, on, anywhere, skipsLinks, style, hiddenBy, turnedOffBy, imports } = load;
    if (atStart.some((folder) => has(folder, turnedOffBy))) continue;
    for (const [folder, root] of folders) {
      const isAtStart = atStart.includes(folder);
      if (!isAtStart && !(on.length && (anywhere || isInside(folder, start.path)))) continue;
      const within = load.staysInStart ? start.path : root;
      const add = (path: string, read: () => string, isAlways: boolean, by: TouchedFile[]) => {
        const isLoaded = (isAlways && isAtStart) || by.some(({ access }) => on.includes(access));
        if (!isLoaded && !by.length) return;
        const own = { path, text: read(), isLoaded };
        texts.push(...imports ? withImports(files, root, within, own) : [own]);
      };
      const inFolder = files.rulesIn(root, folder).filter(({ format }) =>
        format?.folder === source
      );
      for (const rule of inFolder) {
        files.budget.check();
        if (skipsLinks && rule.isBehindLink) continue;
        if (rule.real && rule.real !== rule.path && !isInside(rule.real, within)) continue;
        const by = touches.filter((touch) => appliesTo(rule, touch, files.budget, style));
        add(rule.path, rule.body, rule.scope.kind === "always", by);
      }
      const text = !inFolder.length && files.text(root, `${folder}/${source}`);
      if (!text || has(folder, hiddenBy)) continue;
      const inside = touches.filter(({ path }) => isInside(path, folder));
      add(`${folder}/${source}`, () => text, true, inside);
    }
  }
  return texts;
}

/** The agent's own instruction file, beside or above another client's, which makes that needless. */
export function ownInstructions(
  files: RuleFiles,
  { loads }: AgentLoads,
  { root, base, standIn }: Rule,
): string | undefined {
  if (loads.some(({ source }) => source === standIn)) return undefined;
  return foldersDownTo(root, base)
    .flatMap((folder) => loads.map(({ source }) => `${folder}/${source}`))
    .find((path) => files.text(root, path)?.trim());
}
