import { Failure, quoted } from "../base/error.ts";

const MAX_ID_LENGTH = 4096;

function checkAgentName(agent: string): void {
  if (/^[a-z][a-z0-9_-]{0,31}$/.test(agent)) return;
  throw new Failure(
    "invalid_agent",
    `${quoted(agent)} is no agent name`,
    { fix: "Use a lower-case word of up to 32 characters" },
  );
}

/** Checks the pair that every store finds a conversation by. */
export function checkConversation(agent: string, providerSession: string): void {
  checkAgentName(agent);
  if (providerSession.length <= MAX_ID_LENGTH) return;
  throw new Failure(
    "too_large",
    `The provider session id ${quoted(providerSession)} is over ${MAX_ID_LENGTH} characters`,
  );
}
