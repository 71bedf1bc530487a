import { Failure, quoted } from "../system/error.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/mod.ts";
import { codex } from "./codex/mod.ts";
import { copilot } from "./copilot/mod.ts";
import { cursor } from "./cursor/mod.ts";
import { gemini } from "./gemini/mod.ts";
import { opencode } from "./opencode/mod.ts";

/** Every known agent. `open` starts the first that it finds. */
export const adapters: readonly Adapter[] = [
  claude,
  codex,
  copilot,
  gemini,
  cursor,
  opencode,
];

export function adapterOf(agent: string): Adapter | undefined {
  return adapters.find(({ name }) => name === agent);
}

export function requireAdapter(agent: string): Adapter {
  const adapter = adapterOf(agent);
  if (adapter) return adapter;
  const known = adapters.map(({ name }) => name).join(", ");
  throw new Failure(
    "unknown_agent",
    `cleat has no adapter for ${quoted(agent)}`,
    { fix: `Use one of ${known}` },
  );
}
