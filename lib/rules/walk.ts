import { tolerate } from "../system/error.ts";
import { FOLDER_RULE, type RuleFormat } from "../agents/rule_format.ts";

/**
 * The folders of a checkout that may hold rules, the shallow ones first, among the first `most`.
 * For people's questions only: a hook never walks a project.
 */
export function foldersWithRules(
  root: string,
  formats: RuleFormat[],
  most: number,
): { folders: string[]; isComplete: boolean } {
  const signs = [FOLDER_RULE, ...formats.map(({ folder }) => folder.split("/")[0])];
  const queue = [root];
  const folders: string[] = [];
  for (let i = 0; i < Math.min(queue.length, most); i++) {
    const entries = tolerate(() => {}, () => [...Deno.readDirSync(queue[i])]) ?? [];
    if (entries.some(({ name }) => signs.includes(name))) folders.push(queue[i]);
    for (const { name, isDirectory } of entries) {
      if (isDirectory && !/^(\.|node_modules$)/.test(name)) queue.push(`${queue[i]}/${name}`);
    }
  }
  return { folders, isComplete: queue.length <= most };
}
