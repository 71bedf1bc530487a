import type { Adapter, LaunchRequest } from "../agents/adapter.ts";
import type { LaunchSettings, NameKey } from "../conversations/names/records.ts";

export interface LaunchPlan extends LaunchRequest {
  adapter: Adapter;
  /** The name that the first prompt binds. */
  key: NameKey | null;
  cwd: string;
  /** The arguments that the name is to keep, where those are not `extra`. */
  kept?: Pick<LaunchSettings, "args" | "headlessArgs">;
  timeoutMs?: number;
  /** The conversation of another agent from which the name is handed over. */
  replaces?: string;
}
