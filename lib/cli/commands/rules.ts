import { adapters } from "../../agents/all.ts";
import { currentDirectory } from "../../system/path.ts";
import type { RuleRow } from "../../rules/explain.ts";
import { choice, command, text } from "../command.ts";
import { thisProgram } from "../program.ts";
import { table } from "../table.ts";

const NONE =
  "Found no AGENTS.md, CLAUDE.md or the like, and no .claude/rules/*.md, .cursor/rules/*.mdc or .github/instructions/*.instructions.md.";

/** With no path, `matches` only says whether a rule is always on. */
function render(rows: RuleRow[], hasPath: boolean): string[] {
  if (!rows.length) return [NONE];
  return table<RuleRow>([
    { title: "RULE", value: ({ file }) => file, cut: "start" },
    { title: "PATTERNS", value: ({ patterns }) => patterns.join(", "), cut: "end", max: 40 },
    ...hasPath
      ? [
        { title: "MATCHES", value: ({ matches }: RuleRow) => matches ? "yes" : "no" },
        { title: "SENT", value: ({ sent }: RuleRow) => sent ? "yes" : "no" },
      ]
      : [],
    { title: hasPath ? "WHY" : "SENT", value: ({ reason }) => reason, cut: "end" },
  ], rows);
}

export const rules = command<{ agent?: string }, [string?]>({
  brief: "List the project's rules, or those that cover a file",
  details:
    "With a path, it says which rules an agent gets when it reads that file, and why each other rule is not sent.",
  examples: ["cleat rules", "cleat rules src/api/users.ts --agent codex"],
  args: [text("path", "A file, which need not exist")],
  flags: {
    agent: {
      ...choice(
        adapters.map(({ name }) => name),
        "Answer for this agent, which may load some rules itself",
      ),
      placeholder: "A",
    },
  },
  async run(context, { agent }, path) {
    context.enter("rules");
    const { explainRules } = await import("../../rules/explain.ts");
    const { gapsOf, getsRules } = await import("../../install/rules.ts");
    const rows = explainRules(currentDirectory(), path, agent, context.note);
    const self = thisProgram();
    const served = adapters.filter((adapter) =>
      adapter.name === (agent ?? adapter.name) && getsRules(adapter, currentDirectory(), self)
    );
    const gaps = rows.length
      ? served.flatMap((each) => gapsOf(each, currentDirectory(), self))
      : [];
    for (const { message, fix } of gaps) context.note(`${message}. ${fix}`);
    const hint = rows.length && !served.length
      ? ["", "No rule reaches an agent until `cleat install --rules`."]
      : [];
    context.result(rows, () => [...render(rows, path !== undefined), ...hint]);
  },
});
