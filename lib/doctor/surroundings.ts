// What can keep cleat blind though its wiring is right.
import type { Adapter } from "../agents/adapter.ts";
import { agentsRunning, isShared, type ProcessInside } from "../agents/programs.ts";
import { readConversations } from "../conversations/conversations.ts";
import { isLive } from "../conversations/episodes/episode.ts";
import { findCheckout } from "../git/checkout.ts";
import { ifIntact, skipProblem } from "../state/record.ts";
import { exists } from "../system/files.ts";
import { type Advice, type Finding, warning } from "../system/finding.ts";
import { realPath } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { variablesOf } from "../system/process_details.ts";
import { outputOf, readProcessTable } from "../system/processes.ts";
import { INCLUDE_FILE } from "../workspaces/tree/private_files.ts";

/** For an agent that only the project's file wires: the starts that will not get that file. */
export function reachOfProjectFile(
  { name, label, wiring }: Adapter,
  cwd: string,
): { findings: Finding[]; advice: Advice[] } {
  const [findings, advice]: [Finding[], Advice[]] = [[], []];
  const root = findCheckout(cwd)?.root;
  if (!root) return { findings, advice };
  const file = wiring.projectFile;
  const everywhere = `wire it for yourself instead, with \`cleat install ${name}\``;
  const lists = (...flags: string[]) =>
    outputOf(["git", "-C", root, "ls-files", ...flags, "--", file]) !== "";
  const isCopied = exists(`${root}/${INCLUDE_FILE}`) &&
    lists("-oi", `--exclude-from=${INCLUDE_FILE}`);
  if (lists("-oi", "--exclude-standard")) {
    const message = `git ignores ${file}, so ${label} will not be seen in a workspace`;
    if (!isCopied) {
      findings.push(
        warning("project_only", message, `Commit it, list it in ${INCLUDE_FILE}, or ${everywhere}`),
      );
    }
  } else if (lists("-o")) {
    advice.push({
      code: "project_only",
      message: `A workspace gets ${file} only once it is committed`,
      fix: "Commit it",
    });
  }
  if (wiring.findsProjectFile) {
    const hint = {
      code: "project_only",
      message: `${label} does not read ${file} when it starts in a subfolder`,
      fix: `Start it in ${root}, or ${everywhere}`,
    };
    if (wiring.findsProjectFile(realPath(cwd), root)) advice.push(hint);
    else findings.push({ ...hint, level: "warning" });
  }
  return { findings, advice };
}

/** The wired agents that run with this user's home, and that no open episode accounts for. */
export function silentAgents(stateDir: string, wired: string[]): Finding[] {
  const table = wired.length ? readProcessTable(true) : undefined;
  if (!table) return [];
  const live = ifIntact(() => readConversations(stateDir, skipProblem).open.filter(isLive)) ?? [];
  const known = live.flatMap(({ pid, others }) => [pid, ...others.map((other) => other.pid)]);
  const running = agentsRunning(table).filter(({ agent }) => wired.includes(agent!));
  // A client may be several processes, of which only one calls the hooks.
  const familyOf = ({ pid, agent }: ProcessInside) =>
    running.filter((other) => other.agent === agent && (other.pid === pid || other.parent === pid))
      .map(({ pid }) => pid);
  return running
    .filter((process) =>
      !running.some(({ pid, agent }) => pid === process.parent && agent === process.agent)
    )
    .filter((process) =>
      !familyOf(process).some((pid) => known.includes(pid)) && !isShared(process)
    )
    .filter(({ agent }) => !live.some((episode) => episode.agent === agent && episode.pid === null))
    .filter(({ pid }) => variablesOf(pid)("HOME") === processEnv("HOME"))
    .map(({ agent, pid }) =>
      warning(
        "silent_agent",
        `${agent} is running (pid ${pid}), but has sent no event`,
        "Some send none before their first prompt. If it has had one, restart it, and check that it trusts its folder",
      )
    );
}
