import { FOLDER_RULE, type OwnRules } from "../rule_format.ts";

/** Of these it loads the first that a folder has. */
const FILES = ["AGENTS.override.md", FOLDER_RULE, "CLAUDE.md"];

export const rules: OwnRules = {
  loads: () => FILES.map((source, i) => ({ source, on: [], hiddenBy: FILES.slice(0, i) })),
};
