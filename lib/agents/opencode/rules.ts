import { FOLDER_RULE, type Load, type OwnRules } from "../rule_format.ts";

const FILES = ["opencode.json", "opencode.jsonc"];

const FALLBACK: Load = {
  source: "CLAUDE.md",
  on: ["read"],
  hiddenBy: [FOLDER_RULE],
  turnedOffBy: [FOLDER_RULE],
};

export const rules: OwnRules = {
  // Version 2 has dropped the fallback.
  loads: (_named, major = 1) => [
    { source: FOLDER_RULE, on: ["read"] },
    ...major < 2 ? [FALLBACK] : [],
  ],
  preloads: (named) => named,
  settings: {
    projectFiles: [...FILES, ...FILES.map((file) => `.opencode/${file}`)],
    userFiles: FILES,
    field: ["instructions"],
  },
};
