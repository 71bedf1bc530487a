import source from "./plugin.js" with { type: "text" };
import { tryJson } from "../../base/schema.ts";
import type { PluginWiring } from "../wiring.ts";

const [HEADER] = source.split("\n", 1);
const COMMAND_LINE = /^const COMMAND = (.*);/m;

function pluginSource(program: string[], flags: string[]): string {
  const command = JSON.stringify([...program, "hook", "opencode", ...flags]);
  return source.replace(COMMAND_LINE, () => `const COMMAND = ${command};`);
}

function pluginCommand(text: string): string[] | undefined {
  const command = text.includes(HEADER) && tryJson(text.match(COMMAND_LINE)?.[1] ?? "");
  return Array.isArray(command) ? command.map(String) : undefined;
}

export const wiring: PluginWiring = {
  kind: "plugin",
  configDir: (env, home) =>
    env("OPENCODE_CONFIG_DIR") ?? `${env("XDG_CONFIG_HOME") ?? `${home}/.config`}/opencode`,
  userFile: "plugins/cleat.js",
  projectFile: ".opencode/plugins/cleat.js",
  pluginSource,
  pluginCommand,
};
