import { FOLDER_RULE, type Load, type OwnRules, type RuleFormat } from "../rule_format.ts";

const format: RuleFormat = {
  folder: ".github/instructions",
  suffix: ".instructions.md",
  field: "applyTo",
  catchAll: ["**", "**/*", "*"],
  optOut: ["excludeAgent", "coding-agent", "cloud-agent"],
  likeGitignore: false,
};

const SOURCES = [
  format.folder,
  ".claude/rules",
  ".github/copilot-instructions.md",
  FOLDER_RULE,
  "CLAUDE.md",
  "GEMINI.md",
];

export const rules: OwnRules = {
  format,
  startsInCwd: true,
  forgetsOnResume: true,
  loads: () =>
    SOURCES.map((source): Load => ({
      source,
      on: ["read"],
      anywhere: true,
      skipsLinks: true,
      style: { likeGitignore: false, negates: false, anchors: ["./"], fromRoot: true },
    })),
};
