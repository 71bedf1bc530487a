import { FOLDER_RULE, type OwnRules } from "../rule_format.ts";

const OVERRIDE = "AGENTS.override.md";

export const rules: OwnRules = {
  loads: () => [
    { source: OVERRIDE, on: [] },
    { source: FOLDER_RULE, on: [], hiddenBy: [OVERRIDE] },
  ],
};
