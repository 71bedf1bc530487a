// The registry that hooks use. `registry.ts` has the whole adapters.
import { isObject } from "../system/schema.ts";
import { dialect as claude } from "./claude/protocol.ts";
import { dialect as codex } from "./codex/protocol.ts";
import { dialect as copilot } from "./copilot/protocol.ts";
import { dialect as cursor } from "./cursor/protocol.ts";
import { custom } from "./custom/protocol.ts";
import { type AgentDialect, type Dialect, Match, type Payload } from "./protocol.ts";
import { dialect as gemini } from "./gemini/protocol.ts";
import { dialect as opencode } from "./opencode/protocol.ts";

export const dialects: readonly AgentDialect[] = [claude, codex, copilot, gemini, cursor, opencode];

/** Any word that names no adapter is a home-made agent. */
export function dialectOf(agent: string): Dialect {
  return dialects.find(({ name }) => name === agent) ?? custom;
}

/** The agent whose payload this looks most like, among `candidates`. */
export function bestMatch(
  payload: Payload,
  candidates: readonly AgentDialect[],
): string | undefined {
  const matches: number[] = candidates.map((dialect) => dialect.match(payload));
  const best = Math.max(Match.none, ...matches);
  return best === Match.none ? undefined : candidates[matches.indexOf(best)].name;
}

/** The text for the model in any agent's reply: `""` if it has none, `undefined` for no reply. */
export function textInReply(reply: unknown): string | undefined {
  if (!isObject(reply)) return undefined;
  const texts = [...dialects, custom].flatMap((dialect) => dialect.textIn(reply) ?? []);
  return texts.find(Boolean) ?? texts[0];
}
