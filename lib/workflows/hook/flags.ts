const EVENT_FLAGS = ["event", "provider-session", "pid", "state-dir"];

/** The flags of each hook command. */
export const HOOK_FLAGS: Record<string, string[]> = {
  hook: [...EVENT_FLAGS, "collisions", "rules", "loads"],
  once: [...EVENT_FLAGS, "agent", "per", "text", "file", "check", "timeout"],
  offer: [...EVENT_FLAGS, "agent", "high", "timeout"],
};
