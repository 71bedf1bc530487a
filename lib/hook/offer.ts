// Skills that a recommender would like the model to know about.
import { checkConfidence } from "../ledger/entry.ts";
import { DEFAULT_HIGH, isSkillDue, markSkillOffered } from "../ledger/keys.ts";
import type { MessageSource } from "./deliver.ts";

/** Something that a recommender would like the model to know about. */
export interface Candidate {
  /** For a skill, the name of its folder. */
  id: string;
  /** From 0 to 1. */
  confidence: number;
  /** What to tell the model. By default, a line that names the skill. */
  text?: string;
}

/** Offers the candidates that `Ledger.shouldRecommend` lets through, best first. */
export function offer(candidates: Candidate[], high: number = DEFAULT_HIGH): MessageSource {
  return async ({ window }, { lostOnResume }) => {
    const ledger = await window.read("window");
    const ranked = candidates.toSorted((a, b) => b.confidence - a.confidence);
    return ranked.flatMap(({ id, confidence, text = `The skill "${id}" may help with this.` }) => {
      if (!text.trim() || !isSkillDue(ledger, id, confidence, high)) return [];
      // Under the lock this failure would cost the other sources their texts.
      checkConfidence(confidence);
      return {
        name: id,
        text,
        claim: (ledgers) => markSkillOffered(ledgers.window, id, confidence, high, lostOnResume),
      };
    });
  };
}
