import { printable, sizeText } from "../../system/text.ts";
import type { AgentReport } from "../../doctor/doctor.ts";
import type { HookReport } from "../../doctor/own_hooks.ts";
import { commandLine } from "../../system/shell.ts";
import { type Advice, warning } from "../../system/finding.ts";
import { command } from "../command.ts";
import { narrow, staysInside } from "../permissions.ts";
import { thisProgram } from "../program.ts";
import { table } from "../table.ts";
import { age, tilde } from "../words.ts";

const NOT_NARROWED = warning(
  "not_narrowed",
  "Started this way, a hook keeps access outside the state dir",
  "Install cleat from its package, or with `deno task setup`, and run `cleat install` with that",
);

function agentTable(agents: AgentReport[]): string[] {
  return table<AgentReport>([
    { title: "AGENT", value: (a) => a.agent },
    { title: "WIRED IN", value: (a) => a.files.map(tilde).join(", "), cut: "start" },
    { title: "COMMAND", value: (a) => a.wired ? (a.commandExists ? "found" : "missing") : null },
    { title: "LAST EVENT", value: (a) => a.lastEventAt ? `${age(a.lastEventAt)} ago` : "never" },
  ], agents);
}

function hookTable(hooks: HookReport[]): string[] {
  return table<HookReport>([
    { title: "AGENT", value: (h) => h.agent },
    { title: "YOUR HOOK", value: (h) => commandLine("posix", h.command), cut: "start" },
    { title: "ON", value: (h) => h.on.join(", ") },
    { title: "CAN RUN", value: (h) => h.problem ? "no" : "yes" },
    { title: "WIRED IN", value: (h) => tilde(h.path), cut: "start" },
  ], hooks);
}

function describe({ level, message, fix }: Advice & { level: string }): string[] {
  return ["", printable(`${level}: ${message}`), printable(`  fix: ${fix}`)];
}

export const doctor = command({
  brief: "Find out why an agent or a hook does not work",
  details:
    "It checks your own settings, this project's settings and cleat's records, and names the fix for each problem. It exits 1 if something is broken.",
  examples: ["cleat doctor"],
  async run(context) {
    const stateDir = context.enter("episodes");
    const { examine } = await import("../../doctor/doctor.ts");
    const { agents, hooks, trash, findings, advice } = await examine(stateDir, thisProgram());

    // Last, since there is no way back.
    narrow("hook", stateDir);
    const narrowing = staysInside(stateDir);
    if (!narrowing) findings.push(NOT_NARROWED);
    const ok = !findings.some(({ level }) => level === "broken");
    context.result({ ok, stateDir, narrowing, agents, hooks, trash, findings, advice }, () => [
      ...agentTable(agents),
      ...hooks.length ? ["", ...hookTable(hooks)] : [],
      "",
      printable(`State: ${tilde(stateDir)}${narrowing ? " (hooks can write nowhere else)" : ""}`),
      ...trash.entries
        ? [
          `Trash: ${sizeText(trash.bytes)} in ${trash.entries} removed ${
            trash.entries > 1 ? "workspaces" : "workspace"
          }. See \`cleat workspace trash\` in each repository`,
        ]
        : [],
      ...findings.length
        ? findings.flatMap(describe)
        : [agents.every((a) => a.confirmed || !a.wired) ? "Nothing is wrong." : "Found no fault."],
      ...advice.flatMap((each) => describe({ ...each, level: "note" })),
    ]);
    if (!ok) context.process.exitCode = 1;
  },
});
