// Variables that reach cleat under another name, or that are not meant for what it starts.
import { dialects } from "../agents/dialects.ts";
import { takeStamp } from "../base/host.ts";
import { noteLostDirectory } from "../base/path.ts";
import { processEnv } from "../base/platform.ts";
import { TICKET_VARIABLE } from "../names/ticket.ts";

/** The launcher moves `NODE_OPTIONS` here, out of Deno's sight. */
export const NODE_OPTIONS_COPY = "CLEAT_NODE_OPTIONS";

/** The launcher sets this when it has had to leave a deleted directory. */
export const LOST_DIRECTORY = "CLEAT_LOST_DIRECTORY";

/**
 * The launcher turns these on where the user has not set them. Without the second, Deno puts itself
 * on PATH as `node` on a machine that has none, for every agent and set-up that cleat starts.
 */
export const DENO_SWITCHES = ["DENO_NO_UPDATE_CHECK", "DENO_DISABLE_NODE_SHIM"];

/** It lists here those that it has set. */
export const OWN_SWITCHES = "CLEAT_SWITCHES";

export function restoreVariables(): void {
  takeStamp();
  const switches = processEnv(OWN_SWITCHES);
  if (switches) {
    for (const name of DENO_SWITCHES) if (switches.includes(name)) Deno.env.delete(name);
    Deno.env.delete(OWN_SWITCHES);
  }
  if (processEnv(LOST_DIRECTORY)) {
    noteLostDirectory();
    Deno.env.delete(LOST_DIRECTORY);
  }
  const options = processEnv(NODE_OPTIONS_COPY);
  if (options) {
    Deno.env.set("NODE_OPTIONS", options);
    Deno.env.delete(NODE_OPTIONS_COPY);
  }
  for (const prefix of dialects.flatMap(({ keptPrefix }) => keptPrefix ?? [])) {
    if (processEnv(TICKET_VARIABLE) || !processEnv(prefix + TICKET_VARIABLE)) continue;
    for (const name of [TICKET_VARIABLE, "CLEAT_STATE_DIR"]) {
      Deno.env.set(name, processEnv(prefix + name) ?? "");
    }
  }
}
