import { withHome } from "../common/client_files.ts";
import { pluginWiring } from "../common/plugin_file.ts";
import { onlyFromTheRoot } from "../wiring.ts";
import { PLUGIN_TEXT } from "./plugin_text.ts";

export const wiring = pluginWiring({
  agent: "pi",
  configDir: (env, home) => withHome(env("PI_CODING_AGENT_DIR") ?? `${home}/.pi/agent`, env),
  userFile: "extensions/cleat.js",
  projectFile: ".pi/extensions/cleat.js",
  findsProjectFile: onlyFromTheRoot,
  commandsFile: "../cleat-hooks.json",
  source: PLUGIN_TEXT,
});
