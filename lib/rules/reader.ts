// What one agent loads itself in one project, given its settings.
import { ownRulesOf } from "../agents/hooks.ts";
import type { AgentLoads, ProjectPath } from "./own_texts.ts";
import type { RuleFiles } from "./rule_files.ts";

/** The texts of the agent's settings in the project, and where in them files are named. */
export function settingsOf(
  agent: string,
  files: RuleFiles,
  { root, path }: ProjectPath,
): [field: string[], texts: string[]] {
  const { field = [], projectFiles = [] } = ownRulesOf(agent).settings ?? {};
  const texts = [...new Set([path, root])].flatMap((dir) =>
    projectFiles.flatMap((file) => files.text(root, `${dir}/${file}`) ?? [])
  );
  return [field, texts];
}

/** Takes the files that the settings name. A hook cannot read the user's, so its wiring tells those. */
export function agentLoadsOf(
  agent: string,
  start: ProjectPath,
  byProject: string[],
  byUser: string[],
  major?: number,
): AgentLoads {
  const { loads, preloads, settings } = ownRulesOf(agent);
  const named = settings?.overrides && byProject.length ? byProject : [...byUser, ...byProject];
  return { start, loads: loads(named, major), preloads: preloads?.(named) ?? [] };
}

/** The value of `--loads`. */
export function splitNames(list = ""): string[] {
  return list.split(/,(?![^{]*})/).filter(Boolean);
}
