import { adapters } from "../../agents/registry.ts";
import { printable } from "../../base/text.ts";
import { type Finding, warning } from "../../workflows/doctor/finding.ts";
import { inspectState } from "../../workflows/doctor/state.ts";
import { command } from "../command.ts";
import { narrow, staysInside } from "../permissions.ts";
import { thisProgram } from "../program.ts";
import { table } from "../table.ts";
import { age, tilde } from "../words.ts";

interface AgentReport {
  agent: string;
  wired: boolean;
  files: string[];
  commandExists: boolean | null;
  lastEventAt: string | null;
}

function agentTable(agents: AgentReport[]): string[] {
  return table<AgentReport>([
    { title: "AGENT", value: (a) => a.agent },
    { title: "WIRED IN", value: (a) => a.files.map(tilde).join(", "), cut: "start" },
    { title: "COMMAND", value: (a) => a.wired ? (a.commandExists ? "found" : "missing") : null },
    { title: "LAST EVENT", value: (a) => a.lastEventAt ? `${age(a.lastEventAt)} ago` : "never" },
  ], agents);
}

function describe({ level, message, fix }: Finding): string[] {
  return ["", printable(`${level}: ${message}`), printable(`  fix: ${fix}`)];
}

export const doctor = command({
  brief: "Check the wiring and the state, and name each fix",
  details: "Reads your own config and this project's. Exits 1 if something is broken.",
  examples: ["cleat doctor"],
  async run(context) {
    const dir = context.enter("episodes");
    const { inspectWiring } = await import("../../workflows/doctor/wiring.ts");
    const { lastEvents, findings } = inspectState(dir);
    const agents: AgentReport[] = [];
    for (const adapter of adapters) {
      const { files, findings: own } = inspectWiring(adapter, Deno.cwd(), {
        words: thisProgram(),
        flags: [],
      });
      const wired = files.length > 0;
      const commandExists = wired ? !own.some(({ code }) => code === "missing_command") : null;
      const lastEventAt = lastEvents.get(adapter.name) ?? null;
      agents.push({ agent: adapter.name, wired, files, commandExists, lastEventAt });
      findings.push(...own);
    }

    // Last, since there is no way back.
    narrow("hook", dir);
    const narrowing = staysInside(dir);
    if (!narrowing) {
      findings.push(warning(
        "not_narrowed",
        "Started this way, a hook keeps access outside the state dir",
        "Use an installed cleat: Deno cannot narrow -A, or a bare --allow-read or --allow-write",
      ));
    }
    const ok = !findings.some(({ level }) => level === "broken");
    context.result({ ok, stateDir: dir, narrowing, agents, findings }, () => [
      ...agentTable(agents),
      "",
      printable(`State: ${tilde(dir)}${narrowing ? " (hooks can reach nothing else)" : ""}`),
      ...findings.length ? findings.flatMap(describe) : ["Nothing is wrong."],
    ]);
    if (!ok) context.process.exitCode = 1;
  },
});
