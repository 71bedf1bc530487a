import { FOLDER_RULE, type OwnRules } from "../rule_format.ts";

const FILES = ["opencode.json", "opencode.jsonc"];

export const rules: OwnRules = {
  loads: () => [
    { source: FOLDER_RULE, on: ["read"] },
    { source: "CLAUDE.md", on: ["read"], hiddenBy: [FOLDER_RULE] },
  ],
  preloads: (named) => named,
  settings: {
    projectFiles: [...FILES, ...FILES.map((file) => `.opencode/${file}`)],
    userFiles: FILES,
    field: ["instructions"],
  },
};
