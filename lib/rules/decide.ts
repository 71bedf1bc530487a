// Which rules an agent should get. The hook and `cleat rules` both ask here.
import { dirname } from "../system/path.ts";
import { normalisedText } from "./essence.ts";
import {
  appliesTo,
  type OwnText,
  ownTexts,
  type Place,
  type Reader,
  type Touch,
} from "./own_texts.ts";
import { foldersDownTo, type Rule, type RuleFiles } from "./rule_files.ts";

export type Verdict =
  /** It does not apply, is off, or cannot be read. */
  | { kind: "idle" }
  | { kind: "send" }
  /** The agent has its text from the file `from`. */
  | { kind: "own"; from: string }
  /** The agent loads `from` on another way to the file, and would then have the text twice. */
  | { kind: "point"; from: string }
  /** Its text goes with the rule `from`. */
  | { kind: "twin"; from: string };

/** Where an agent is, and the files that it has come to. */
export interface Question {
  here: Place;
  touches: Touch[];
}

export interface RuleDecision {
  rule: Rule;
  verdict: Verdict;
}

/** Gives the rules that apply their verdicts. `isWhole` says whether a rule is sent as it is. */
export function judge(
  applying: Rule[],
  own: OwnText[],
  isWhole: (rule: Rule) => boolean,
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
    const twin = sent.get(text) ?? folderRules.find(([whole]) => whole.includes(text))?.[1];
    if (twin) return { kind: "twin", from: twin.path };
    sent.set(text, rule);
    if (holders.length) return { kind: "point", from: holders[0].path };
    if (!rule.format && isWhole(rule)) folderRules.push([text, rule]);
    return { kind: "send" };
  };
  return new Map(applying.map((rule) => [rule, verdictOn(rule)]));
}

/** Every rule above `here` and the touched files, outer ones first, so that the nearest is read last. */
export function rulesAbove(shelf: RuleFiles, { here, touches }: Question): Rule[] {
  const places = [here, ...touches.map(({ root, path }) => ({ root, path: dirname(path) }))];
  const above = places.flatMap(({ root, path }) =>
    foldersDownTo(root, path).map((folder) => shelf.rulesIn(root, folder))
  );
  return [...new Set(above)].flat();
}

export function applies(shelf: RuleFiles, rule: Rule, { here, touches }: Question): boolean {
  shelf.budget.check();
  if (rule.scope.kind === "always" && appliesTo(rule, here)) return true;
  return touches.some((touch) => appliesTo(rule, touch));
}

export function decide(
  shelf: RuleFiles,
  reader: Reader,
  question: Question,
  isWhole: (rule: Rule) => boolean,
): RuleDecision[] {
  const rules = rulesAbove(shelf, question);
  const applying = rules.filter((rule) => applies(shelf, rule, question));
  const verdicts = judge(applying, ownTexts(shelf, reader, question.touches, rules), isWhole);
  return rules.map((rule) => ({ rule, verdict: verdicts.get(rule) ?? { kind: "idle" } }));
}
