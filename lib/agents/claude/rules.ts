import { FOLDER_RULE, type OwnRules, type RuleFormat } from "../rule_format.ts";

const format: RuleFormat = {
  folder: ".claude/rules",
  suffix: ".md",
  field: "paths",
  catchAll: ["**"],
  likeGitignore: true,
};

const MEMORY = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

export const rules: OwnRules = {
  format,
  loads: () => [
    {
      source: format.folder,
      on: ["read", "edit", "print"],
      staysInStart: true,
      style: { likeGitignore: true, negates: true, anchors: ["/"] },
    },
    ...MEMORY.map((source) => ({
      source,
      on: ["read" as const, "edit" as const, "print" as const],
      imports: true,
      staysInStart: true,
    })),
    {
      source: FOLDER_RULE,
      on: ["read"],
      hiddenBy: MEMORY,
      turnedOffBy: MEMORY,
      imports: true,
      staysInStart: true,
    },
  ],
  prints: /^(cat|nl|sed -n|head|tail) [^|;&<>\n]*$/,
};
