// Which of a project's rules an agent should get. The hook (`hook/rules.ts`) and `cleat rules`
// (`explain.ts`) both ask here. The steps, in order:
// 1. find the checkout that holds each file that the agent has touched (`project.ts`);
// 2. read the rules in the folders above those files (`rule_files.ts`, `header.ts`);
// 3. keep those whose patterns cover a file (`patterns.ts`);
// 4. leave out what the agent loads itself (`own_texts.ts`), and what another rule says already.
// `message.ts` words the rest for the model.
import { dirname } from "../system/path.ts";
import {
  type AgentLoads,
  appliesTo,
  ownInstructions,
  type OwnText,
  ownTexts,
  type ProjectPath,
  type TouchedFile,
} from "./own_texts.ts";
import { foldersDownTo, normalisedText, type Rule, type RuleFiles } from "./rule_files.ts";

export type Verdict =
  /** It does not apply, is off, or cannot be read. */
  | { kind: "idle" }
  | { kind: "send" }
  /** It is another client's instruction file, and the agent has its own, `from`. */
  | { kind: "needless"; from: string }
  /** It is another client's instruction file, and may be personal. */
  | { kind: "private" }
  /** The agent has its text from the file `from`. */
  | { kind: "own"; from: string }
  /** The agent loads `from` on another way to the file, and would then have the text twice. */
  | { kind: "point"; from: string }
  /** Its text goes with the rule `from`. */
  | { kind: "duplicate"; from: string };

/** Where an agent is, and the files that it has come to. */
export interface WorkingSet {
  here: ProjectPath;
  touches: TouchedFile[];
}

export interface RuleDecision {
  rule: Rule;
  verdict: Verdict;
}

/** Gives the rules that apply their verdicts. `isWhole` says whether a rule is sent as it is. */
function verdictsFor(
  applying: Rule[],
  own: OwnText[],
  isWhole: (rule: Rule) => boolean,
  withheld: (rule: Rule) => Verdict | undefined,
): Map<Rule, Verdict> {
  // Whole lines, so that "Use tabs" is not found in "Use tabs only in Makefiles".
  const framed = (text: string) => `\n${normalisedText(text)}\n`;
  const held = own.map((each) => ({ ...each, text: framed(each.text) }));
  const byPath = Map.groupBy(held, ({ path }) => path);
  const sent = new Map<string, Rule>();
  const folderRules: [text: string, rule: Rule][] = [];
  const verdictOn = (rule: Rule): Verdict => {
    const text = framed(rule.body());
    const holders = byPath.get(rule.path)?.some(({ isLoaded }) => isLoaded)
      ? byPath.get(rule.path)!
      : held.filter((each) => each.text.includes(text));
    const loaded = holders.find(({ isLoaded }) => isLoaded);
    if (loaded) return { kind: "own", from: loaded.path };
    const refusal = withheld(rule);
    if (refusal) return refusal;
    const original = sent.get(text) ?? folderRules.find(([whole]) => whole.includes(text))?.[1];
    if (original) return { kind: "duplicate", from: original.path };
    sent.set(text, rule);
    if (holders.length) return { kind: "point", from: holders[0].path };
    if (!rule.format && isWhole(rule)) folderRules.push([text, rule]);
    return { kind: "send" };
  };
  return new Map(applying.map((rule) => [rule, verdictOn(rule)]));
}

/** Every rule above `here` and the touched files, outer ones first, so that the nearest is read last. */
export function rulesAbove(files: RuleFiles, { here, touches }: WorkingSet): Rule[] {
  const places = [here, ...touches.map(({ root, path }) => ({ root, path: dirname(path) }))];
  const above = places.flatMap(({ root, path }) =>
    foldersDownTo(root, path).map((folder) => files.rulesIn(root, folder))
  );
  return [...new Set(above)].flat();
}

export function applies(files: RuleFiles, rule: Rule, { here, touches }: WorkingSet): boolean {
  files.budget.check();
  if (rule.scope.kind === "always" && appliesTo(rule, here)) return true;
  return touches.some((touch) => appliesTo(rule, touch, files.budget));
}

export function decide(
  files: RuleFiles,
  agentLoads: AgentLoads,
  workingSet: WorkingSet,
  isWhole: (rule: Rule) => boolean,
): RuleDecision[] {
  const rules = rulesAbove(files, workingSet);
  const applying = rules.filter((rule) => applies(files, rule, workingSet));
  const withheld = (rule: Rule): Verdict | undefined => {
    if (!rule.standIn) return undefined;
    const from = ownInstructions(files, agentLoads, rule);
    if (from) return { kind: "needless", from };
    return files.isShared(rule) ? undefined : { kind: "private" };
  };
  const verdicts = verdictsFor(
    applying,
    ownTexts(files, agentLoads, workingSet.touches, rules),
    isWhole,
    withheld,
  );
  return rules.map((rule) => ({ rule, verdict: verdicts.get(rule) ?? { kind: "idle" } }));
}
