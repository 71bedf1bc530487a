// `doctor` says what keeps cleat from working, and names the fix. It repairs nothing. It looks at
// the state dir (state.ts), then at each agent's wiring (wiring.ts) and at the calls of cleat that
// a person wrote there (commands.ts) and their own hooks (own_hooks.ts),
// with the evidence that it works (evidence.ts), then at the
// programs and processes around (surroundings.ts), and last at the rules, the conversations that
// will expire, and the trash (trash.ts).
import { adapters, requireAdapter } from "../agents/all.ts";
import { skipProblem } from "../state/record.ts";
import { ifReadable } from "../system/error.ts";
import { isAbsolute, realPath } from "../system/path.ts";
import { allNames } from "../conversations/names/bind.ts";
import { expiriesOf, expiryWarnings } from "../search/retention.ts";
import { configDirOf, configPathOf } from "../agents/config_file.ts";
import { inspectRules, unseenRules } from "../install/rules.ts";
import { readWiredFiles } from "../install/wired.ts";
import { inspectCommands } from "./commands.ts";
import { type Advice, type Finding, warning } from "../system/finding.ts";
import { howToConfirm, unconfirmedFiles, untestedVersion } from "./evidence.ts";
import { type HookReport, inspectOwnHooks } from "./own_hooks.ts";
import { inspectState } from "./state.ts";
import { unusablePrograms } from "./programs.ts";
import { reachOfProjectFile, silentAgents } from "./surroundings.ts";
import { inspectTrashes } from "./trash.ts";
import { inspectWiring } from "./wiring.ts";

export interface AgentReport {
  agent: string;
  wired: boolean;
  files: string[];
  commandExists: boolean | null;
  lastEventAt: string | null;
  /** An event has come since its files last changed. */
  confirmed: boolean;
}

/** Checks the state dir, and each agent's wiring as the current directory sees it. */
export async function examine(
  stateDir: string,
  self: string[],
): Promise<{
  agents: AgentReport[];
  hooks: HookReport[];
  trash: { entries: number; bytes: number };
  findings: Finding[];
  advice: Advice[];
}> {
  const { episodes, findings } = inspectState(stateDir);
  const agents: AgentReport[] = [];
  const hooks: HookReport[] = [];
  const advice: Advice[] = [];
  const heard: string[] = [];
  for (const adapter of adapters) {
    const { files, stateDirs, findings: own } = inspectWiring(adapter, Deno.cwd(), self);
    const wired = files.length > 0;
    const commandExists = wired ? !own.some(({ code }) => code === "missing_command") : null;
    const seen = episodes.filter(({ agent }) => agent === adapter.name);
    const lastEventAt = seen.at(-1)?.lastSeenAt ?? null;
    const unconfirmed = unconfirmedFiles(adapter, files, seen, Deno.cwd());
    const confirmed = wired && !unconfirmed.length;
    agents.push({ agent: adapter.name, wired, files, commandExists, lastEventAt, confirmed });
    if (unconfirmed.length) advice.push(howToConfirm(adapter, unconfirmed));
    findings.push(...own);
    const ofHooks = inspectOwnHooks(adapter, Deno.cwd(), self);
    hooks.push(...ofHooks.hooks);
    // A file that does not parse may be among the findings already.
    findings.push(
      ...ofHooks.findings.filter(({ message }) => !own.some((f) => f.message === message)),
    );
    const others = stateDirs.filter((each) =>
      isAbsolute(each) && realPath(each) !== realPath(stateDir)
    );
    if (others.length) {
      const message = `${adapter.label} records into ${
        others.join(" and ")
      }, so it is not seen in ${stateDir}`;
      findings.push(
        warning(
          "other_state_dir",
          message,
          "Set CLEAT_STATE_DIR to that, or give `cleat install` this one as --state-dir",
        ),
      );
    } else if (wired) heard.push(adapter.name);
    // A file that does not parse is among the findings already.
    const configs = readWiredFiles(adapter, Deno.cwd(), self).files;
    findings.push(...configs.flatMap((file) => inspectCommands(adapter, file)));
    if (wired && !files.includes(configPathOf(adapter, "user", Deno.cwd()))) {
      const reach = reachOfProjectFile(adapter, Deno.cwd());
      findings.push(...reach.findings);
      advice.push(...reach.advice);
    }
    const hint = wired && adapter.configCheck?.advice?.(configDirOf(adapter));
    if (hint) advice.push(hint);
  }
  findings.push(...unusablePrograms(), ...silentAgents(stateDir, heard));
  const wired = agents.filter(({ wired }) => wired).map(({ agent }) => agent);
  findings.push(...(await Promise.all(wired.map(requireAdapter).map(untestedVersion))).flat());
  findings.push(...inspectRules(wired, Deno.cwd(), self));
  advice.push(...[unseenRules(wired, Deno.cwd(), self) ?? []].flat());
  const names = ifReadable(() => allNames(stateDir, skipProblem)) ?? [];
  findings.push(...expiryWarnings(await expiriesOf(stateDir, names)));
  const { trash, findings: ofTrash } = await inspectTrashes(stateDir);
  return { agents, hooks, trash, findings: [...findings, ...ofTrash], advice };
}
