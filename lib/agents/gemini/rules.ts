import type { Load, OwnRules } from "../rule_format.ts";

export const rules: OwnRules = {
  loads: (named) =>
    (named.length ? named : ["GEMINI.md"]).map((source): Load => ({
      source,
      on: ["read", "edit"],
      imports: true,
    })),
  subagentTool: "invoke_agent",
  settings: {
    projectFiles: [".gemini/settings.json"],
    userFiles: ["settings.json"],
    field: ["context", "fileName"],
    overrides: true,
  },
};
