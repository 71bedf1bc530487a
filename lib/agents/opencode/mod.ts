import type { Adapter } from "../adapter.ts";
import { custom } from "../custom/dialect.ts";
import { pluginCommand, pluginSource } from "./plugin.ts";

/** opencode has no hook commands. A plugin sends cleat's own event JSON in their place. */
export const opencode: Adapter = {
  ...custom,
  name: "opencode",
  label: "opencode",
  recognises: (payload) => payload.agent === "opencode",
  delivery: (event) => event.kind === "start" ? undefined : custom.delivery(event),
  wiring: {
    kind: "plugin",
    configDir: (env, home) =>
      env("OPENCODE_CONFIG_DIR") ?? `${env("XDG_CONFIG_HOME") ?? `${home}/.config`}/opencode`,
    userFile: "plugins/cleat.js",
    projectFile: ".opencode/plugins/cleat.js",
    pluginSource,
    pluginCommand,
  },
  launch: {
    program: "opencode",
    canFork: true,
    args: ({ token, fork, prompt, extra }) => [
      ...prompt === undefined ? [] : ["run"],
      ...extra,
      ...token ? [`--session=${token}`] : [],
      ...fork ? ["--fork"] : [],
      ...prompt === undefined ? [] : ["--", prompt],
    ],
  },
};
