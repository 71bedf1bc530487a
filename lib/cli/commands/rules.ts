import { adapters } from "../../agents/registry.ts";
import type { RuleRow } from "../../workflows/rules/explain.ts";
import { choice, command, text } from "../command.ts";
import { thisProgram } from "../program.ts";
import { table } from "../table.ts";

function render(rows: RuleRow[]): string[] {
  if (!rows.length) return ["This project has no rules there."];
  return table<RuleRow>([
    { title: "RULE", value: ({ file }) => file, cut: "start" },
    { title: "PATTERNS", value: ({ patterns }) => patterns.join(", "), cut: "end", max: 40 },
    { title: "MATCHES", value: ({ matches }) => matches ? "yes" : "no" },
    { title: "SENT", value: ({ sent }) => sent ? "yes" : "no" },
    { title: "WHY", value: ({ reason }) => reason, cut: "end" },
  ], rows);
}

export const rules = command<{ agent?: string }, [string?]>({
  brief: "Tell which of the project's rules match, and why each is sent or skipped",
  details:
    "It answers for an agent that is started here, and reads the path with its own tool. With no\n" +
    "path it lists every rule, and only those that are always on match.",
  examples: ["cleat rules", "cleat rules src/api/users.ts --agent codex"],
  args: [text("path", "A file, which need not exist")],
  flags: {
    agent: {
      ...choice(adapters.map(({ name }) => name), "Leave out what this agent loads itself"),
      placeholder: "A",
    },
  },
  async run(context, { agent }, path) {
    context.enter("locating");
    const { explainRules } = await import("../../workflows/rules/explain.ts");
    const { getsRules } = await import("../../workflows/rules/unseen.ts");
    const rows = explainRules(Deno.cwd(), path, agent, context.note);
    const isWired = adapters.filter(({ name }) => name === (agent ?? name))
      .some((adapter) => getsRules(adapter, Deno.cwd(), { words: thisProgram(), flags: [] }));
    const hint = rows.length && !isWired ? ["", "None is sent until `cleat install --rules`."] : [];
    context.result(rows, () => [...render(rows), ...hint]);
  },
});
