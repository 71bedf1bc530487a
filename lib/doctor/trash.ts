import { skipProblem } from "../state/record.ts";
import { asFailure, type CleatError, hasCode } from "../system/error.ts";
import { Git } from "../git/git.ts";
import { findHome } from "../workspaces/place/home.ts";
import { isWhole, leftBehindAt } from "../workspaces/remove/record.ts";
import { readLimits } from "../workspaces/remove/limits.ts";
import { describeAbsence, wholeEntries } from "../workspaces/remove/trash.ts";
import { findTrashes } from "../workspaces/trashes.ts";
import { type Finding, warning } from "../system/finding.ts";

/** The size of all trashes, and what is wrong with them and with the workspaces beside them. */
export async function inspectTrashes(
  stateDir: string,
): Promise<{ trash: { entries: number; bytes: number }; findings: Finding[] }> {
  const trash = { entries: 0, bytes: 0 };
  const findings: Finding[] = [];
  const onProblem = (error: CleatError) => {
    const { code, problem, fix = "Repair the file, or delete it" } = asFailure(error);
    findings.push(warning(code, problem, fix));
  };
  for (const place of findTrashes(stateDir, skipProblem)) {
    const { main, commonDir, folder } = place;
    for (const { path } of findHome(main, commonDir, folder).strays) {
      const message = `A move has cut the workspace ${path} off from ${main}`;
      findings.push(warning("workspace_cut_off", message, `Run \`cleat gc\` in ${main}`));
    }
    await readLimits(new Git(commonDir, [], commonDir)).catch((error) => {
      // That git is missing is another finding.
      if (!hasCode(error, "bad_config")) return;
      findings.push(warning(error.code, `${main}: ${error.problem}`, error.fix!));
    });
    for (const entry of wholeEntries(place, onProblem)) {
      if (leftBehindAt(place, entry)) {
        const fix = "Restore it in the original, or let it expire there";
        findings.push(
          warning("trash_left_behind", `${main}: ${describeAbsence(place, entry)}`, fix),
        );
      }
      if (!isWhole(place, entry)) continue;
      trash.entries++;
      trash.bytes += entry.bytes;
    }
  }
  return { trash, findings };
}
