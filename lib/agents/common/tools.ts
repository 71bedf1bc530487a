// From an agent's own tool call to the one that all agents share.
import { basename, isAbsolute, resolve } from "../../system/path.ts";
import { type Env, homeDir } from "../../system/platform.ts";
import { isObject } from "../../system/schema.ts";
import type { ToolCall } from "../event.ts";
import { textOf } from "./payload.ts";
import { filesPrintedBy } from "./shell_reads.ts";

/** An agent's tools: for each, what it does, and the arguments that say on what and in which folder. */
export type ToolTable = Record<
  string,
  [does: "read" | "edit" | "patch" | "shell" | "skill", argument: string, folder?: string]
>;

export type CallOutcome = "pending" | "done" | "failed";

export interface Place {
  cwd: string | undefined;
  env: Env;
}

export const MAX_PATHS = 1000;
const MAX_PATH_LENGTH = 4096;

/** A skill's id is the name of the folder that holds its SKILL.md. */
function skillAt(steps: string[], { cwd = "/" }: Place): string[] {
  if (!/(^|[\\/])SKILL\.md$/.test(steps.at(-1)!)) return [];
  const id = basename(
    resolve(...["/", cwd, ...steps, ".."].map((step) => step.replaceAll("\\", "/"))),
  );
  return id && !/[*?$]/.test(id) ? [id] : [];
}

/** The absolute path that some steps lead to, if that can be told. */
function pathAt(steps: string[], { cwd }: Place): string[] {
  const all = cwd ? [cwd, ...steps] : steps;
  const isUsable = all.some(isAbsolute) &&
    all.every((step) => step.length <= MAX_PATH_LENGTH && !step.includes("\0"));
  return isUsable ? [resolve(...all)] : [];
}

/** Like `pathAt`, for a shell's words. Of all that it would expand, only the home is known. */
function shellPathAt(words: string[], place: Place): string[] {
  const home = homeDir(place.env);
  const steps = words.map((word) =>
    word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, (text) => home ?? text)
  );
  const counted = steps.slice(Math.max(0, steps.findLastIndex(isAbsolute)));
  return counted.some((step) => /[*?$`{]|^[~-]/.test(step)) ? [] : pathAt(counted, place);
}

/** The files that an argument names, each as the steps that lead to it. */
function* filesOf(does: ToolTable[string][0] | undefined, argument: unknown): Generator<string[]> {
  for (const text of [argument].flat().flatMap((each) => textOf(each) ?? [])) {
    if (does === "shell") yield* filesPrintedBy(text);
    else if (does === "read" || does === "edit") yield [text];
    else if (does === "patch") { for (const file of filesInPatch(text)) yield [file]; }
  }
}

/** What the agents call the new text in a write, an edit, or one of a list of `edits`. */
const NEW_TEXT = [
  "content",
  "contents",
  "file_text",
  "new_string",
  "new_str",
  "newString",
  "newText",
  "new_source",
];

function newTextsIn(input: unknown): string[] {
  if (!isObject(input)) return [];
  return [input, input.edits].flat().filter(isObject)
    .flatMap((edit) => NEW_TEXT.map((name) => edit[name]))
    .filter((text) => typeof text === "string");
}

function addedLines(patch: string): string[] {
  return patch.split(/\r?\n/).filter((line) => line.startsWith("+")).map((line) => line.slice(1));
}

/** Where the agents keep the text of a result, or of one of its parts. */
const RESULT_TEXT = ["llmContent", "textResultForLlm", "text_result_for_llm", "text"];

function textOfResult(result: unknown): string {
  if (typeof result === "string") return result;
  if (Array.isArray(result)) return result.map(textOfResult).join("\n");
  if (!isObject(result)) return String(result ?? "");
  if ("stdout" in result) return [result.stdout, result.stderr].filter(Boolean).join("\n");
  const text = RESULT_TEXT.map((name) => result[name]).find((each) => each !== undefined) ??
    (isObject(result.file) ? result.file.content : undefined);
  return text === undefined ? JSON.stringify(result) : textOfResult(text);
}

/** `cleat hook` reads none of these texts, which may be large, so each is made only when asked for. */
function addText(tool: ToolCall, name: "written" | "result", make: () => string): void {
  Object.defineProperty(tool, name, { get: make, enumerable: true });
}

interface OwnCall {
  name: unknown;
  input: unknown;
  outcome: CallOutcome;
  result?: unknown;
}

/** The tool call, and the skills that it has loaded into the context window. */
export function readToolCall(
  tools: ToolTable,
  { name, input, outcome, result }: OwnCall,
  place: Place,
): { tool?: ToolCall; skills: string[]; firstSkippedFile?: string } {
  if (typeof name !== "string") return { skills: [] };
  const [listed, argument = "", where] = Object.hasOwn(tools, name) ? tools[name] : [];
  const given = isObject(input) ? input[argument] : input;
  const value = textOf(given);
  // Some clients swap their edit tool for a patch by model, and keep its name.
  const does = listed === "edit" && isPatch(value ?? "") ? "patch" : listed;
  const folder = isObject(input) && where && textOf(input[where]) || [];
  const files = Iterator.from(filesOf(does, given)).take(MAX_PATHS + 1).toArray()
    .map((steps) => [folder, steps].flat());
  const [skipped] = files.splice(MAX_PATHS);
  const cut = skipped && { firstSkippedFile: skipped.at(-1) };
  const paths = files.flatMap((steps) =>
    does === "shell" ? shellPathAt(steps, place) : pathAt(steps, place)
  );
  const kind = does === "patch" ? "edit" : !does || does === "skill" ? "other" : does;
  const tool: ToolCall = {
    name,
    kind,
    phase: outcome === "pending" ? "before" : "after",
    paths: [...new Set(paths)],
    input,
  };
  if (kind === "shell" && value !== undefined) tool.command = value;
  if (kind === "edit") {
    const pieces = () => does === "patch" ? addedLines(value ?? "") : newTextsIn(input);
    addText(tool, "written", () => pieces().join("\n"));
  }
  if (outcome !== "pending") {
    tool.failed = outcome === "failed";
    addText(tool, "result", () => textOfResult(result));
  }

  if (outcome !== "done" || kind === "edit") return { ...cut, tool, skills: [] };
  return {
    ...cut,
    tool,
    skills: does === "skill" && value ? [value] : files.flatMap((steps) => skillAt(steps, place)),
  };
}

/** What a permission dialog for this call is about. */
export function describeCall(tool: ToolCall | undefined): string | undefined {
  const subject = tool?.command ?? tool?.paths.join(", ");
  return subject ? `${tool!.name}: ${subject}` : tool?.name;
}

/** The questions of a tool that asks the user some. */
export function questionIn(input: unknown): string | undefined {
  const questions = isObject(input) && Array.isArray(input.questions) ? input.questions : [];
  return questions.flatMap((each) => isObject(each) && textOf(each.question) || []).join(" ") ||
    undefined;
}

/** Lines of content start with a sign or a space, so none can pass for one of these. */
const FILE_LINE = /^\*\*\* (?:Add File|Update File|Delete File|Move to): ([^\r\n]+)/gm;

export function isPatch(text: string): boolean {
  return /^\s*\*\*\* Begin Patch/.test(text);
}

/** The files that an `apply_patch` text adds, changes, deletes or moves, as it spells them. */
function filesInPatch(patch: string): Iterable<string> {
  return patch.matchAll(FILE_LINE)
    // `^` also matches after a lone CR or U+2028, which may be inside a line of content.
    .filter(({ index }) => index === 0 || patch[index - 1] === "\n")
    .map(([, path]) => path.trim());
}
