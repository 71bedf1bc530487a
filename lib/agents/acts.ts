// The registry of `@cleat/cleat/testing`: the agents whose payloads have been recorded.
import type { Act } from "./act.ts";
import { act as claude } from "./claude/act.ts";
import { act as codex } from "./codex/act.ts";
import { act as copilot } from "./copilot/act.ts";
import { act as gemini } from "./gemini/act.ts";
import { act as opencode } from "./opencode/act.ts";

export const acts: Record<string, Act> = { claude, codex, gemini, copilot, opencode };
