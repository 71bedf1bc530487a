// The registry of `@cleat/cleat/testing`: the agents whose payloads have been recorded.
import type { Mock } from "./mock.ts";
import { mock as claude } from "./claude/mock.ts";
import { mock as codex } from "./codex/mock.ts";
import { mock as copilot } from "./copilot/mock.ts";
import { mock as gemini } from "./gemini/mock.ts";
import { mock as opencode } from "./opencode/mock.ts";

export const mocks: Record<string, Mock> = { claude, codex, gemini, copilot, opencode };
