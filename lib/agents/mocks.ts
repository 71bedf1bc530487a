// The registry of `@cleat/cleat/testing`: the agents whose payloads have been recorded.
import type { Act } from "./mock.ts";
import { act as claude } from "./claude/mock.ts";
import { act as codex } from "./codex/mock.ts";
import { act as copilot } from "./copilot/mock.ts";
import { act as gemini } from "./gemini/mock.ts";
import { act as opencode } from "./opencode/mock.ts";

export const acts: Record<string, Act> = { claude, codex, gemini, copilot, opencode };
