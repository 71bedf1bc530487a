import type { Adapter } from "../agents/adapter.ts";
import type { InstallRequest, Plan } from "./plan.ts";

export type Action = InstallRequest["action"];

/** One agent's config file. */
export interface Target {
  adapter: Adapter;
  path: string;
}

export interface Change extends Target {
  plan(): Plan;
  todo?(): string[];
}
