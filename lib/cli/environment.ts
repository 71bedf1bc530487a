// Variables that reach cleat under another name, or that are not meant for what it starts.
import { protocols } from "../agents/hooks.ts";
import { noteLostDirectory } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import { LAUNCH_VARIABLE } from "../conversations/launches/launch_record.ts";

/** The launcher moves `NODE_OPTIONS` here, out of Deno's sight. */
export const NODE_OPTIONS_COPY = "CLEAT_NODE_OPTIONS";

/** The launcher sets this when it has had to leave a deleted directory. */
export const LOST_DIRECTORY = "CLEAT_LOST_DIRECTORY";

/** The value that the launcher gives `DENO_NO_UPDATE_CHECK` where the user has set none. */
export const OWN_VALUE = "cleat";

/** On a machine with no Node, `deno run` puts itself on PATH as `node`, for all that it starts. */
function dropNodeShim(): void {
  if (!processEnv("DENO_NODE_SHIM_ACTIVE")) return;
  Deno.env.delete("DENO_NODE_SHIM_ACTIVE");
  const path = processEnv("PATH") ?? "";
  Deno.env.set("PATH", path.replace(/^(\w:)?[^:;]*node_compat_bin([:;]|$)/, ""));
}

export function restoreVariables(): void {
  dropNodeShim();
  if (processEnv("DENO_NO_UPDATE_CHECK") === OWN_VALUE) Deno.env.delete("DENO_NO_UPDATE_CHECK");
  if (processEnv(LOST_DIRECTORY)) {
    noteLostDirectory();
    Deno.env.delete(LOST_DIRECTORY);
  }
  const options = processEnv(NODE_OPTIONS_COPY);
  if (options) {
    Deno.env.set("NODE_OPTIONS", options);
    Deno.env.delete(NODE_OPTIONS_COPY);
  }
  for (const prefix of protocols.flatMap(({ keptPrefix }) => keptPrefix ?? [])) {
    if (processEnv(LAUNCH_VARIABLE) || !processEnv(prefix + LAUNCH_VARIABLE)) continue;
    for (const name of [LAUNCH_VARIABLE, "CLEAT_STATE_DIR"]) {
      Deno.env.set(name, processEnv(prefix + name) ?? "");
    }
  }
}
