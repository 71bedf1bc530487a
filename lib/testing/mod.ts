/**
 * Tests a hook against each agent's payloads, and reads its reply as that agent would. It needs no
 * client, and `deno test -A`.
 *
 * @module
 */
export { MockAgent, type MockAgentOptions } from "./mock_agent.ts";
export {
  AGENTS,
  type CallOptions,
  type Outcome,
  payloadOf,
  type PayloadOptions,
  readReply,
} from "./protocol.ts";
export type { Moment } from "../agents/wiring.ts";
