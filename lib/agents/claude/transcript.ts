import { type OnProblem, tolerate } from "../../system/error.ts";
import { readText } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { lazy, tryJson } from "../../system/schema.ts";
import { DAY_MS } from "../../system/time.ts";
import { objectOf } from "../common/client_files.ts";
import { answered, entry, objectsOf, pathsIn, textsOf } from "../common/entries.ts";
import { fieldOf, isWithin, LineFile, recordOf, type Span } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { Transcript, TranscriptEntry, TranscriptStore } from "../transcript.ts";

const TITLE = /"type": ?"(?:custom|ai)-title"/;
const FORMAT = /"(?:sessionId|parentUuid|messageId|leafUuid)"/;
const CONTENT = /"type": ?"(?:user|assistant|queued_command|custom-title|ai-title)"/;
const LANDMARK = /type": ?"(?:user|local_command|custom-title|ai-title)"/;
const TOOL_RESULT = /"type": ?"tool_result"/;
const ANSWER = /"(?:answers|toolDenialKind)"/;
const USEFUL = new RegExp(`${ANSWER.source}|"(?:filePath|notebook_path)"`);
/** The client writes these as the user, for its own commands, `!` commands, tasks and an Esc. */
const OWN =
  /^(<(command-name|local-command-|bash-|task-notification|system-reminder|ide_)|\[Request interrupted by user)/;

/** A skill or a custom command reaches the model, and is shown as it was typed. */
function typed(text: string): string {
  const part = (tag: string) => text.match(`<command-${tag}>([^]*?)</command-${tag}>`)?.[1] ?? "";
  return text.startsWith("<command-message>") ? `${part("name")} ${part("args")}`.trim() : text;
}

function promptIn(content: unknown): string {
  return textsOf(content).filter((text) => !OWN.test(text)).map(typed).join("\n");
}

function entriesIn(record: Payload): TranscriptEntry[] {
  const { type, timestamp: at, message, attachment, toolUseResult, origin, promptSource } = record;
  const { content, model } = objectOf(message);
  if (record.isSidechain || record.isMeta || record.isCompactSummary) return [];
  if (type === "assistant") {
    // An API error, such as a limit that was hit, is stored as a reply.
    if (record.isApiErrorMessage || model === "<synthetic>") return [];
    const calls = objectsOf(content).filter(({ type }) => type === "tool_use");
    return [
      ...entry("assistant", textsOf(content).join("\n"), at),
      ...calls.flatMap(({ input }) => entry("command", objectOf(input).command, at)),
    ];
  }
  if (type === "attachment") {
    const { type, prompt, commandMode = "prompt", isMeta, origin } = objectOf(attachment);
    const isTyped = type === "queued_command" && commandMode === "prompt" && !isMeta &&
      (objectOf(origin).kind ?? "human") === "human";
    return isTyped ? entry("user", promptIn(prompt), at) : [];
  }
  if (type !== "user" || promptSource === "system") return [];
  if (objectOf(origin).kind === "task-notification") return [];
  if (record.toolDenialKind) {
    return [
      ...entry("refusal", "The call was refused", at),
      ...entry("user", record.userFeedback, at),
    ];
  }
  if (!toolUseResult) return entry("user", promptIn(content), at);
  const { filePath, notebook_path: notebook, answers } = objectOf(toolUseResult);
  if (answers) return answered(Object.entries(objectOf(answers)), at);
  // A plan that was put up for approval has a path too.
  return "plan" in objectOf(toolUseResult) ? [] : entry("edit", filePath ?? notebook, at);
}

/** Abandoned turns stay in the file. What replaces one has the same parent. */
function scan(file: LineFile, from: number, to: number): { cuts: Span[]; title: string | null } {
  const cuts: Span[] = [];
  const titles: Payload = {};
  const children = new Map<string, { start: number; uuid?: string }>();
  const isChained = lazy(() => file.lines(/"parentUuid": ?"/).some(() => true));
  for (const line of file.lines(LANDMARK, from, to)) {
    if (TOOL_RESULT.test(line.raw)) continue;
    const parent = fieldOf(line, /"parentUuid": ?("[^"]*"|null)/);
    if (!parent && TITLE.test(line.raw)) Object.assign(titles, recordOf(line));
    if (!parent || line.raw.includes('"isSidechain":true')) continue;
    const [earlier, uuid] = [children.get(parent), fieldOf(line, /"uuid": ?"([^"]*)"/)];
    // A half-written record may lack its id, and replaces nothing.
    if (!uuid) continue;
    if (earlier && earlier.uuid !== uuid && isChained()) cuts.push([earlier.start, line.start]);
    children.set(parent, { start: line.start, uuid });
  }
  return { cuts, title: textOf(titles.customTitle) ?? textOf(titles.aiTitle) ?? null };
}

function transcriptOf(file: LineFile): Transcript {
  const scanned = file.scanner((from, to) => scan(file, from, to));
  // The client repeats the title at the end of the file.
  const title = (near = 0) => scanned(file.bytes).title ?? scanned(near).title;
  const { path, bytes, writtenAt } = file;
  return {
    id: basename(path).replace(/\.jsonl$/, ""),
    path,
    bytes,
    writtenAt,
    updatedAt: () => file.updatedAt(),
    mayContain(term) {
      file.checkFormat(FORMAT);
      return file.mayContain(term);
    },
    outline() {
      const { cwd, gitBranch, forkedFrom, isSidechain } = file.first(/"cwd"/, (r) => r.cwd) ?? {};
      return isSidechain ? undefined : {
        title: title(),
        cwd: textOf(cwd) ?? null,
        branch: textOf(gitBranch) ?? null,
        forkedFrom: textOf(objectOf(forkedFrom).sessionId) ?? null,
      };
    },
    *entries(term) {
      file.checkFormat(FORMAT);
      for (const line of file.select(CONTENT, term)) {
        // Tools' output is most of a file, and little of it is of use.
        if (TOOL_RESULT.test(line.raw) && !(term ? ANSWER : USEFUL).test(line.raw)) continue;
        const record = recordOf(line);
        if (term && /-title$/.test(String(record.type))) yield* entry("title", title(line.start));
        const entries = entriesIn(record).filter(({ kind }) => !term || kind !== "command");
        if (entries.length && !isWithin(scanned(term && line.start).cuts, line)) yield* entries;
      }
    },
  };
}

function list(folder: string, onProblem: OnProblem): Transcript[] {
  return pathsIn(folder, onProblem).flatMap((project) => pathsIn(project, onProblem))
    .filter((path) => path.endsWith(".jsonl"))
    .flatMap((path) => tolerate(onProblem, () => LineFile.at(path, onProblem)) ?? [])
    .map(transcriptOf);
}

export const store: TranscriptStore = {
  list: ({ configDir }, onProblem) => list(`${configDir}/projects`, onProblem),
  retention({ configDir }) {
    const file = `${configDir}/settings.json`;
    const { cleanupPeriodDays: days } = objectOf(tryJson(readText(file) ?? ""));
    const ms = (typeof days === "number" ? days : 30) * DAY_MS;
    return { ms, setting: "cleanupPeriodDays", file };
  },
};
