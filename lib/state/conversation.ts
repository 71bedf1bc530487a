import { Failure, quoted } from "../system/error.ts";
import { safeFileName } from "../system/file_name.ts";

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

/** What every store files a conversation under. It is safe as a file name, with no `@` and no dot. */
export function conversationKey(agent: string, providerSession: string): string {
  return safeFileName(agent, providerSession);
}

/** What happened, in words that every agent shares. Later releases may add kinds. */
export type EventKind =
  | "start"
  | "prompt"
  | "tool"
  | "permission"
  | "stop"
  | "compact"
  | "activity"
  | "end";

/** The most that is kept of a question or a problem. */
export const MAX_DETAIL = 500;
