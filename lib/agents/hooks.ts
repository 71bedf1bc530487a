// The list of clients that a hook loads: their events, replies and rules. It must stay light, since
// it is loaded for every event. `all.ts` lists the whole adapters.
import { isObject } from "../system/schema.ts";
import { protocol as claude } from "./claude/protocol.ts";
import { protocol as codex } from "./codex/protocol.ts";
import { protocol as copilot } from "./copilot/protocol.ts";
import { protocol as cursor } from "./cursor/protocol.ts";
import { custom } from "./custom/protocol.ts";
import { type AgentProtocol, Match, type Payload, type Protocol } from "./protocol.ts";
import { protocol as gemini } from "./gemini/protocol.ts";
import { protocol as opencode } from "./opencode/protocol.ts";
import { protocol as pi } from "./pi/protocol.ts";
import { protocol as qwen } from "./qwen/protocol.ts";
import type { OwnRules, RuleFormat } from "./rule_format.ts";

/** The order is also that in which rule folders are read. */
export const protocols: readonly AgentProtocol[] = [
  claude,
  codex,
  cursor,
  copilot,
  gemini,
  opencode,
  qwen,
  pi,
];

/** Any word that names no adapter is a home-made agent. */
export function protocolOf(agent: string): Protocol {
  return protocols.find(({ name }) => name === agent) ?? custom;
}

export const RULE_FORMATS: RuleFormat[] = protocols.flatMap(({ rules }) => rules.format ?? []);

/** A home-made agent loads nothing itself. */
export function ownRulesOf(agent: string): OwnRules {
  return protocols.find(({ name }) => name === agent)?.rules ?? { loads: () => [] };
}

/** The agent whose payload this looks most like, among `candidates`. */
export function bestMatch(
  payload: Payload,
  candidates: readonly AgentProtocol[],
): string | undefined {
  const matches: number[] = candidates.map((protocol) => protocol.match(payload));
  const best = Math.max(Match.none, ...matches);
  return best === Match.none ? undefined : candidates[matches.indexOf(best)].name;
}

/** The text for the model in any agent's reply: `""` if it has none, `undefined` for no reply. */
export function textInReply(reply: unknown): string | undefined {
  if (!isObject(reply)) return undefined;
  const texts = [...protocols, custom].flatMap((protocol) => protocol.textIn(reply) ?? []);
  return texts.find(Boolean) ?? texts[0];
}
