// Written from Cursor's documentation.
import { FOLDER_RULE, type Load, type OwnRules, type RuleFormat } from "../rule_format.ts";

const format: RuleFormat = {
  folder: ".cursor/rules",
  suffix: ".mdc",
  field: "globs",
  alwaysField: "alwaysApply",
  catchAll: [],
  likeGitignore: false,
};

export const rules: OwnRules = {
  format,
  loads: () =>
    [format.folder, FOLDER_RULE, "CLAUDE.md", ".cursorrules"].map((source): Load => ({
      source,
      on: ["read", "edit"],
    })),
};
