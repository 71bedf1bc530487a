import { tryJson } from "../../system/schema.ts";
import type { PluginWiring } from "../wiring.ts";
import { PLUGIN_TEXT as source } from "./plugin_text.ts";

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

/** Git may have checked a project's copy out with other line ends. */
function isCurrent(text: string): boolean {
  const code = (whole: string) => whole.replace(COMMAND_LINE, "").replaceAll("\r\n", "\n").trim();
  return code(text) === code(source);
}

export const wiring: PluginWiring = {
  kind: "plugin",
  configDir: (env, home) =>
    env("OPENCODE_CONFIG_DIR") ?? `${env("XDG_CONFIG_HOME") ?? `${home}/.config`}/opencode`,
  userFile: "plugins/cleat.js",
  projectFile: ".opencode/plugins/cleat.js",
  moments: { start: "start", prompt: "prompt", "before-tool": "before-tool", "after-tool": "tool" },
  commandsFile: "../cleat-hooks.json",
  pluginSource,
  pluginCommand,
  isCurrent,
};
