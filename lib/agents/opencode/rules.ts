import { FOLDER_RULE, type OwnRules } from "../rule_format.ts";

const FILES = ["opencode.json", "opencode.jsonc"];

export const rules: OwnRules = {
  loads: () => [
    { source: FOLDER_RULE, on: ["read"] },
    // Version 2 has dropped this fallback, but an event does not tell the version.
    {
      source: "CLAUDE.md",
      on: ["read"],
      hiddenBy: [FOLDER_RULE],
      turnedOffBy: [FOLDER_RULE],
      isUnsure: true,
    },
  ],
  preloads: (named) => named,
  settings: {
    projectFiles: [...FILES, ...FILES.map((file) => `.opencode/${file}`)],
    userFiles: FILES,
    field: ["instructions"],
  },
};
