import { isInside, realPath, resolve } from "../../system/path.ts";
import {
  badTimeouts,
  type ConfigCheck,
  type ConfigProblem,
  parseSettings,
  refusal,
  type Setup,
  switchedOff,
  untrusted,
} from "../config_check.ts";

/** The weakest first. The same switch in the user's own settings leaves the user's hooks on. */
const PROJECT_SETTINGS = [".claude", ".github/copilot"]
  .flatMap((folder) => [`${folder}/settings.json`, `${folder}/settings.local.json`]);

function isTrusted({ configDir, project, read }: Setup): boolean {
  const path = resolve(configDir, "config.json");
  const { trustedFolders } = parseSettings(path, read(path), ["comment"]).settings;
  return Array.isArray(trustedFolders) &&
    trustedFolders.some((folder) => isInside(project, realPath(String(folder))));
}

function problemsIn(path: string, setup: Setup): ConfigProblem[] {
  const reading = parseSettings(path, setup.read(path));
  const { version = 1 } = reading.settings;
  const flaw = version === 1 ? reading.flaw : `the version ${JSON.stringify(version)}`;
  return [
    ...refusal(
      "Copilot CLI ignores",
      { ...reading, flaw },
      'Edit it until it is strict JSON, with "version": 1',
    ),
    ...badTimeouts("Copilot CLI", reading, "timeoutSec", setup),
    ...switchedOff([reading], "disableAllHooks", true),
  ];
}

export const configCheck: ConfigCheck = {
  problems(setup) {
    const own = setup.files.flatMap((path) => problemsIn(path, setup));
    if (!isTrusted(setup)) return [...own, ...untrusted("Copilot CLI", setup)];
    const layers = PROJECT_SETTINGS.map((name) => resolve(setup.project, name))
      .map((path) => parseSettings(path, setup.read(path)));
    return [...own, ...switchedOff(layers, "disableAllHooks", true)];
  },
};
