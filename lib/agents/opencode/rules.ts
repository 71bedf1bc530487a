import { FOLDER_RULE, type OwnRules } from "../rule_format.ts";

const FILES = ["opencode.json", "opencode.jsonc"];

export const rules: OwnRules = {
  // Version 1 also falls back on CLAUDE.md, and version 2 does not. Twice is better than never.
  loads: () => [{ source: FOLDER_RULE, on: ["read"] }],
  preloads: (named) => named,
  settings: {
    projectFiles: [...FILES, ...FILES.map((file) => `.opencode/${file}`)],
    userFiles: FILES,
    field: ["instructions"],
  },
};
