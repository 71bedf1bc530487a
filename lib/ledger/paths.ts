import { safeFileName } from "../base/file_name.ts";

/** A conversation, or one subagent of it. */
export interface Window {
  agent: string;
  providerSession: string;
  subagent?: string;
}

/** What the names of all a conversation's ledgers start with. It holds no `@` and no dot. */
export function stemOf({ agent, providerSession }: Window): string {
  return safeFileName(agent, providerSession);
}

export function stemOfFile(name: string): string {
  return name.split(/[@.]/, 1)[0];
}

/** A blank session id has no ledger. */
export function ledgerPath(
  dir: string,
  window: Window,
  per: "window" | "conversation" = "window",
): string | undefined {
  if (!window.providerSession.trim()) return undefined;
  const subagent = window.subagent ? `@${safeFileName(window.subagent)}` : "";
  return `${dir}/ledgers/${stemOf(window)}${per === "window" ? subagent : ".conversation"}.json`;
}
