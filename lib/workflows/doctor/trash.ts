import { asFailure, type CleatError, tolerate } from "../../base/error.ts";
import { isWhole, leftBehindAt } from "../../workspaces/trash/entry.ts";
import { readLimitsSync } from "../../workspaces/trash/limits.ts";
import { describeAbsence, wholeEntries } from "../../workspaces/trash/trash.ts";
import { findTrashes } from "../gc/trashes.ts";
import { type Finding, warning } from "./finding.ts";

/** Adds what is wrong with the trashes to `findings`, and returns their size. */
export function inspectTrashes(
  dir: string,
  findings: Finding[],
): { entries: number; bytes: number } {
  const onProblem = (error: CleatError) => {
    const { code, problem, fix = "Repair the file, or delete it" } = asFailure(error);
    findings.push(warning(code, problem, fix));
  };
  const entries = findTrashes(dir, () => {}).flatMap((place) => {
    const warn = (code: string, problem: string, fix: string) =>
      findings.push(warning(code, `${place.main}: ${problem}`, fix));
    tolerate((error) => {
      const { code, problem, fix } = asFailure(error);
      warn(code, problem, fix!);
    }, () => readLimitsSync(place));
    const all = wholeEntries(place, onProblem);
    for (const entry of all.filter((each) => leftBehindAt(place, each))) {
      warn(
        "trash_left_behind",
        describeAbsence(place, entry),
        "Restore it in the original, or let it expire there",
      );
    }
    return all.filter((entry) => isWhole(place, entry));
  });
  return {
    entries: entries.length,
    bytes: entries.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}
