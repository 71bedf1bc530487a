import { Failure, quoted } from "../base/error.ts";
import type { Adapter, Dialect } from "./adapter.ts";
import { claude } from "./claude/mod.ts";
import { codex } from "./codex/mod.ts";
import { copilot } from "./copilot/mod.ts";
import { cursor } from "./cursor/mod.ts";
import { custom } from "./custom/dialect.ts";
import { gemini } from "./gemini/mod.ts";
import { opencode } from "./opencode/mod.ts";

/** Every known agent. Payloads overlap, so the more particular come later and are asked first. */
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

/** Any word that names no adapter is a home-made agent. */
export function dialectOf(agent: string): Dialect {
  return adapterOf(agent) ?? custom;
}
