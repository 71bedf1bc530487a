import { adapters } from "../../agents/registry.ts";
import { asFailure, type CleatError, tolerate } from "../../base/error.ts";
import { isWhole, leftBehindAt, treeTrash } from "../../workspaces/trash/entry.ts";
import { readLimitsSync } from "../../workspaces/trash/limits.ts";
import { describeAbsence, wholeEntries } from "../../workspaces/trash/trash.ts";
import { findTrashes } from "../gc/trashes.ts";
import { configDirOf } from "../install/config_file.ts";
import type { Program } from "../install/hook_command.ts";
import { type Advice, type Finding, warning } from "./finding.ts";
import { inspectState } from "./state.ts";
import { inspectWiring } from "./wiring.ts";

export interface AgentReport {
  agent: string;
  wired: boolean;
  files: string[];
  commandExists: boolean | null;
  lastEventAt: string | null;
}

/** Checks the state dir, and each agent's wiring as the current directory sees it. */
export function examine(
  dir: string,
  self: Program,
): {
  agents: AgentReport[];
  trash: { entries: number; bytes: number };
  findings: Finding[];
  advice: Advice[];
} {
  const { lastEvents, findings } = inspectState(dir);
  const agents: AgentReport[] = [];
  const advice: Advice[] = [];
  for (const adapter of adapters) {
    const { files, findings: own } = inspectWiring(adapter, Deno.cwd(), self);
    const wired = files.length > 0;
    const commandExists = wired ? !own.some(({ code }) => code === "missing_command") : null;
    const lastEventAt = lastEvents.get(adapter.name) ?? null;
    agents.push({ agent: adapter.name, wired, files, commandExists, lastEventAt });
    findings.push(...own);
    const hint = wired && adapter.wiring.advice?.(configDirOf(adapter));
    if (hint) advice.push(hint);
  }
  const onProblem = (error: CleatError) => {
    const { code, problem, fix = "Repair the file, or delete it" } = asFailure(error);
    findings.push(warning(code, problem, fix));
  };
  const entries = findTrashes(dir, Deno.cwd(), () => {}).flatMap((place) => {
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
        `Move that folder into ${treeTrash(place)}`,
      );
    }
    return all.filter((entry) => isWhole(place, entry));
  });
  const trash = {
    entries: entries.length,
    bytes: entries.reduce((sum, { bytes }) => sum + bytes, 0),
  };
  return { agents, trash, findings, advice };
}
