import { pluginWiring } from "../common/plugin_file.ts";
import { PLUGIN_TEXT } from "./plugin_text.ts";

export const wiring = pluginWiring({
  agent: "opencode",
  configDir: (env, home) =>
    env("OPENCODE_CONFIG_DIR") ?? `${env("XDG_CONFIG_HOME") ?? `${home}/.config`}/opencode`,
  userFile: "plugins/cleat.js",
  projectFile: ".opencode/plugins/cleat.js",
  commandsFile: "../cleat-hooks.json",
  source: PLUGIN_TEXT,
  // Every later plugin knows this variable.
  isOld: (text) => !text.includes("CLEAT_SAY"),
});
