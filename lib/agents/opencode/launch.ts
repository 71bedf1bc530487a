import { isObject, tryJson } from "../../system/schema.ts";
import type { Launch, LaunchRequest } from "../adapter.ts";
import { objectOf } from "../common/client_files.ts";
import { refuseMoved } from "../common/resume.ts";

/** The user's own permissions, and the folder. The last rule that matches counts. */
function allowing(folder: string, given: unknown): object {
  const permissions = objectOf(given);
  const { external_directory: own } = permissions;
  const rules = typeof own === "string" ? { "*": own } : objectOf(own);
  return {
    ...permissions,
    external_directory: { ...rules, [`${folder}/*`]: "allow" },
  };
}

/** opencode 2 has no variable for permissions alone. It lays this one over the config files. */
function configAllowing(folder: string, given = "{}"): string {
  const config = tryJson(given);
  // What has comments cannot be added to, and the user is asked instead.
  if (!isObject(config)) return given;
  return JSON.stringify({ ...config, permission: allowing(folder, config.permission) });
}

const isVersion1 = ({ version = "" }: LaunchRequest) => !(Number(version.match(/\d+/)?.[0]) >= 2);

function version1Args({ token, fork, prompt, say, extra }: LaunchRequest): string[] {
  return [
    ...prompt === undefined ? [] : ["run"],
    ...extra,
    ...token ? [`--session=${token}`] : [],
    ...fork ? ["--fork"] : [],
    ...prompt === undefined ? [] : ["--", prompt],
    // Beside --session only the small interface sends --prompt. For a resume the plugin does.
    ...say !== undefined && fork ? ["--mini"] : [],
    ...say !== undefined && (fork || !token) ? [`--prompt=${say}`] : [],
  ];
}

function version2Args({ token, fork, prompt, say, extra }: LaunchRequest): string[] {
  const hasServer = extra.some((word) => /^--(standalone|server)(=|$)/.test(word));
  return [
    // After `--` it would send the prompt twice, so a space keeps it from being a flag.
    ...prompt === undefined ? [] : ["run", prompt.replace(/^-/, " -")],
    // Of the two interfaces only the small one forks.
    ...fork && prompt === undefined ? ["mini"] : [],
    // The shared service has neither this launch's environment nor its process.
    ...hasServer ? [] : ["--standalone"],
    ...extra,
    ...token ? [`--session=${token}`] : [],
    ...fork ? ["--fork"] : [],
    ...say === undefined ? [] : [`--prompt=${say}`],
  ];
}

export const launch: Launch = {
  program: "opencode",
  checkResume: (request) => refuseMoved("opencode", request),
  canFork: true,
  isServer: (command) => / serve --service( |$)/.test(command),
  isShared: (command) => /opencode\S* (serve|web|acp)( |$)/.test(command),
  needsVersion: true,
  args: (request) => isVersion1(request) ? version1Args(request) : version2Args(request),
  env(request, inherited): Record<string, string> {
    const { token, fork, say, readable } = request;
    if (!isVersion1(request)) {
      if (!readable) return {};
      const given = inherited("OPENCODE_CONFIG_CONTENT");
      return { OPENCODE_CONFIG_CONTENT: configAllowing(readable, given) };
    }
    const permissions = tryJson(inherited("OPENCODE_PERMISSION") ?? "");
    return {
      ...say !== undefined && token && !fork &&
        { CLEAT_SAY: JSON.stringify({ id: token, text: say }) },
      ...readable && { OPENCODE_PERMISSION: JSON.stringify(allowing(readable, permissions)) },
    };
  },
};
