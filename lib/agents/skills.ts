import { basename, resolve } from "../base/path.ts";
import { isObject } from "../base/schema.ts";

/** An agent's tools that can load a skill: for each, what it does and the argument that says on what. */
export type SkillTools = Record<string, [does: "load" | "read" | "shell", argument: string]>;

const MAX_COMMAND_LENGTH = 64 * 1024;
const READERS = /^(cat|head|tail|sed|awk|nl|less|more|bat|type|gc|get-content)$/i;

/** A skill's id is the name of the folder that holds its SKILL.md. */
export function skillsInFile(path: string, cwd = "/"): string[] {
  if (!/(^|[\\/])SKILL\.md$/.test(path)) return [];
  const id = basename(resolve(cwd.replaceAll("\\", "/"), path.replaceAll("\\", "/"), ".."));
  return id && !/[*?$]/.test(id) ? [id] : [];
}

/** The skills that a shell command prints. One that only names the file, such as `git add`, loads none. */
export function skillsInCommand(command: string, cwd = "/"): string[] {
  if (command.length > MAX_COMMAND_LENGTH || !command.includes("SKILL.md")) return [];
  const found: string[] = [];
  for (const step of command.match(/(?:'[^']*'|"[^"]*"|[^;&|\n()])+/g) ?? []) {
    const words = step.replace(/\d>\s*\S*/g, "").match(/>|(?:'[^']*'|"[^"]*"|[^\s>])+/g) ?? [];
    const [program = "", ...args] = words.map((word) =>
      word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2")
    );
    const writes = args.some((arg) => arg === ">" || arg.startsWith("-i"));
    if (program === "cd" && args[0]) cwd = resolve(cwd, args[0]);
    else if (/^(ba|z)?sh$/.test(basename(program))) {
      found.push(...skillsInCommand(args.at(-1) ?? "", cwd));
    } else if (READERS.test(basename(program)) && !writes) {
      found.push(...args.flatMap((arg) => skillsInFile(arg, cwd)));
    }
  }
  return found;
}

/** The skills that a finished tool call loaded. */
export function skillsInTool(
  tools: SkillTools,
  tool: unknown,
  input: unknown,
  cwd?: string,
): string[] {
  if (typeof tool !== "string" || !Object.hasOwn(tools, tool) || !isObject(input)) return [];
  const [does, argument] = tools[tool];
  const value = input[argument];
  if (typeof value !== "string") return [];
  if (does === "load") return [value];
  return does === "read" ? skillsInFile(value, cwd) : skillsInCommand(value, cwd);
}
