import { FOLDER_RULE, type Load, type OwnRules } from "../rule_format.ts";

export const rules: OwnRules = {
  loads: (named) =>
    (named.length ? named : ["QWEN.md", FOLDER_RULE]).map((source): Load => ({
      source,
      on: [],
      imports: true,
    })),
  settings: {
    projectFiles: [".qwen/settings.json"],
    userFiles: ["settings.json"],
    field: ["context", "fileName"],
    overrides: true,
  },
};
