// All that cleat knows about each client is in that client's folder. The rest of cleat calls an
// `Adapter`, and names no client. `install` renders the client's wiring into its config; the client
// then runs `cleat hook`, whose protocol turns the payload into an event and a text into a reply;
// commands later read the client's status and transcripts, and launch it.
//
// To add a client, copy the folder of gemini (a hooks file) or of opencode (a plugin):
//   protocol.ts  its payloads and replies, with rules.ts, the rule files that it loads itself
//   wiring.ts    its config file, by way of common/hooks_file.ts or common/plugin_file.ts
//   launch.ts    its command line
//   mod.ts       the adapter, which may add config_check.ts, status.ts and mock.ts, and for its
//                transcripts entries.ts and transcript.ts
// Then list the protocol in hooks.ts and the adapter here, and give the client its row in
// tests/agents/adapter_test.js.
import { Failure, quoted } from "../system/error.ts";
import type { Adapter } from "./adapter.ts";
import { claude } from "./claude/mod.ts";
import { codex } from "./codex/mod.ts";
import { copilot } from "./copilot/mod.ts";
import { cursor } from "./cursor/mod.ts";
import { gemini } from "./gemini/mod.ts";
import { opencode } from "./opencode/mod.ts";
import { pi } from "./pi/mod.ts";
import { qwen } from "./qwen/mod.ts";

/** Every known agent. `open` starts the first that it finds. */
export const adapters: readonly Adapter[] = [
  claude,
  codex,
  copilot,
  gemini,
  cursor,
  opencode,
  qwen,
  pi,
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
    `There is no agent ${quoted(agent)}`,
    { fix: `Use one of ${known}` },
  );
}
