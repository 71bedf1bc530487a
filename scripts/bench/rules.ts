import type { Sandbox } from "../lib/sandbox.ts";
import { emptyDeno, hookRun, payload } from "./hooks.ts";
import { type Case, interleave, report } from "./measure.ts";

const BODY = "Keep functions short, and name them for what they do.\n".repeat(30);

/** Rules in the three formats, each for one package. A tenth are for the package that is read. */
function writeRules(box: Sandbox, root: string, count: number): void {
  for (let i = 0; i < count; i++) {
    const [path, field] = [
      [`.claude/rules/${i}.md`, "paths"],
      [`.cursor/rules/${i}.mdc`, "globs"],
      [`.github/instructions/${i}.instructions.md`, "applyTo"],
    ][i % 3];
    const header = `description: Style\n${field}: "packages/p${i % 10}/**/*.{ts,tsx}"`;
    box.write(`${root}/${path}`, `---\n${header}\n---\n# Rule ${i}\n${BODY}`);
  }
}

async function project(box: Sandbox, rules: number, files: number): Promise<string> {
  const root = `${box.home}/project-${rules}-${files}`;
  await box.initRepo({ "AGENTS.md": "# Project\n", "packages/p0/AGENTS.md": "# Package\n" }, root);
  writeRules(box, root, rules);
  for (let i = 0; i < files; i++) box.write(`${root}/packages/p${i % 50}/src/${i}.ts`, "");
  return root;
}

export async function rules(box: Sandbox, rounds: number): Promise<void> {
  const event = (cwd: string, tool: string, id: string, flags = ["--collisions", "--rules"]) =>
    hookRun(box, ["hook", "claude", ...flags], {
      ...payload("PostToolUse", id),
      cwd,
      tool_name: tool,
      tool_input: { file_path: `${cwd}/packages/p0/src/0.ts` },
    });
  const [small, big] = [await project(box, 50, 50), await project(box, 50, 50_000)];
  const many = await project(box, 1000, 50);
  const cases: Case[] = [
    emptyDeno(box),
    { name: "edit, no flag", next: () => event(small, "Edit", "a", []) },
    { name: "edit, --collisions", next: () => event(small, "Edit", "b", ["--collisions"]) },
    { name: "read, 50 rules, 50 files", next: () => event(small, "Read", "c") },
    { name: "read, 50 rules, 50,000 files", next: () => event(big, "Read", "d") },
    { name: "edit, 50 rules, 50,000 files", next: () => event(big, "Edit", "e") },
    {
      name: "read that sends rules, 50 rules, 50,000 files",
      async next(round) {
        await box.claude("SessionStart", `f${round}`);
        return event(big, "Read", `f${round}`);
      },
    },
    { name: "read, 1,000 rules", next: () => event(many, "Read", "g") },
  ];
  report(await interleave(cases, rounds));
}
