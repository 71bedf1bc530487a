// A file is a log to replay: a record replaces the one with its id, and a rewind drops a stretch.
import { Failure, type OnProblem, tolerate } from "../../system/error.ts";
import { readText } from "../../system/files.ts";
import { resolve } from "../../system/path.ts";
import { tryJson } from "../../system/schema.ts";
import { DAY_MS } from "../../system/time.ts";
import { objectOf } from "../common/client_files.ts";
import { answered, entry, objectsOf, pathsIn, textsOf } from "../common/entries.ts";
import {
  fieldOf,
  isWithin,
  LineFile,
  MAX_LINE_BYTES,
  recordOf,
  type Span,
} from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import { parseSettings, valueAt } from "../config_check.ts";
import type {
  Transcript,
  TranscriptEntry,
  TranscriptOutline,
  TranscriptStore,
} from "../transcript.ts";

const MESSAGE = /"type": ?"(?:user|gemini)"/;
const CONTENT = new RegExp(`${MESSAGE.source}|"summary"`);
const OWN =
  /^(<(session_context|state_snapshot|hook_context)>|I ran the following shell command|System: )/;

function answersIn(args: unknown, result: unknown): unknown[][] {
  const { output } = objectOf(objectOf(objectsOf(result)[0]?.functionResponse).response);
  const questions = objectsOf(objectOf(args).questions);
  return Object.entries(objectOf(objectOf(tryJson(String(output))).answers))
    .map(([index, answer]) => [questions[Number(index)]?.question, answer]);
}

function entriesIn(
  { type, timestamp: at, content, displayContent, toolCalls }: Payload,
): TranscriptEntry[] {
  if (type === "user") {
    const texts = textsOf(displayContent ?? content).filter((text) => !OWN.test(text.trimStart()));
    const text = texts.join("\n").replace(/\s*<hook_context>[^]*?<\/hook_context>/g, "");
    return entry("user", text, at);
  }
  return type !== "gemini" ? [] : [
    ...entry("assistant", textsOf(content).join(""), at),
    ...objectsOf(toolCalls).flatMap(({ name, args, status, result, resultDisplay }) => [
      ...status === "cancelled" ? [] : entry("command", objectOf(args).command, at),
      ...name === "ask_user" ? answered(answersIn(args, result), at) : [],
      ...status === "success" ? entry("edit", objectOf(resultDisplay).filePath, at) : [],
    ]),
  ];
}

/** A compaction writes the kept turns again under new ids. A rewind to such a copy means its original. */
function originalOf(file: LineFile, copy: number, cuts: Span[]): number {
  const promptIn = (record: Payload) => entriesIn(record).find((e) => e.kind === "user")?.text;
  const [text] = file.lines(MESSAGE, copy).map((line) => promptIn(recordOf(line)));
  let original = copy;
  for (const line of text ? file.lines(/"type": ?"user"/) : []) {
    if (line.start >= copy) break;
    if (!isWithin(cuts, line) && promptIn(recordOf(line)) === text) original = line.start;
  }
  return original;
}

function scan(
  file: LineFile,
  from: number,
  to: number,
): { cuts: Span[]; replaced: Set<number>; title: string | null } {
  const [cuts, replaced] = [[] as Span[], new Set<number>()];
  const known = new Map<string, { first: number; last: number }>();
  let [title, snapshot]: [string | null, number | undefined] = [null, undefined];
  for (const line of file.lines(/\{/, from, to)) {
    const { start, raw } = line;
    const id = fieldOf(line, /^\{"id": ?"([^"]*)"/);
    if (id) {
      const earlier = known.get(id);
      // A half-written record replaces nothing.
      if (earlier && /\}\s*$/.test(raw.slice(-3))) replaced.add(earlier.last);
      known.set(id, { first: earlier?.first ?? start, last: start });
      if (/"text": ?"\s*<state_snapshot>/.test(raw.slice(0, 200))) snapshot = start;
    } else if (raw.startsWith('{"$patch"')) {
      if (snapshot !== undefined && raw.includes('"removeIds"')) cuts.push([snapshot, start]);
      snapshot = undefined;
    } else if (raw.startsWith('{"$rewindTo"')) {
      const target = known.get(String(recordOf(line).$rewindTo))?.first;
      if (target === undefined) continue;
      const isCopy = isWithin(cuts, { start: target, raw });
      cuts.push([isCopy ? originalOf(file, target, cuts) : target, start]);
    } else if (raw.includes('"summary"')) {
      const record = recordOf(line);
      title = textOf(objectOf(record.$set ?? record).summary) ?? title;
    }
  }
  return { cuts, replaced, title };
}

function outlineOf(
  file: LineFile,
  kind: unknown,
  title: string | null,
): TranscriptOutline | undefined {
  const cwd = readText(resolve(file.path, "../../.project_root"))?.trim() || null;
  return kind === "subagent" ? undefined : { title, cwd, branch: null, forkedFrom: null };
}

function basicsOf(file: LineFile, id: unknown): Omit<Transcript, "outline" | "entries"> {
  if (!textOf(id)) throw new Failure("unreadable", `Cannot understand ${file.path}`);
  const { path, bytes, writtenAt } = file;
  const updatedAt = () => file.updatedAt();
  return {
    id: String(id),
    path,
    bytes,
    writtenAt,
    updatedAt,
    mayContain: (w) => file.mayContain(w),
  };
}

function fromLog(file: LineFile): Transcript {
  const [header] = file.lines(/\S/).map(recordOf);
  const scanned = file.scanner((from, to) => scan(file, from, to));
  const title = (near = 0) => scanned(file.bytes).title ?? scanned(near).title;
  return {
    ...basicsOf(file, header?.sessionId),
    outline: () => outlineOf(file, header.kind, title()),
    *entries(term) {
      for (const line of file.select(CONTENT, term)) {
        if (term && !MESSAGE.test(line.raw)) yield* entry("title", title(line.start));
        const entries = entriesIn(recordOf(line));
        if (!entries.length) continue;
        const { replaced, cuts } = scanned(term && line.start);
        if (!replaced.has(line.start) && !isWithin(cuts, line)) yield* entries;
      }
    },
  };
}

/** Earlier versions keep a conversation as one JSON document. */
function fromDocument(file: LineFile): Transcript {
  const read = () => {
    if (file.bytes <= MAX_LINE_BYTES) return objectOf(tryJson(readText(file.path) ?? ""));
    throw new Failure("too_large", `Skipped ${file.path}, which is too large to read in one piece`);
  };
  const [id] = file.lines(/"sessionId"/).map((line) => fieldOf(line, /"sessionId": ?"([^"]*)"/));
  return {
    ...basicsOf(file, id),
    outline() {
      const { kind, summary } = read();
      return outlineOf(file, kind, textOf(summary) ?? null);
    },
    entries(term) {
      const { messages, summary } = read();
      return [...objectsOf(messages).flatMap(entriesIn), ...term ? entry("title", summary) : []];
    },
  };
}

function transcriptAt(path: string, onProblem: OnProblem): Transcript | undefined {
  const file = /\/session-[^/]*\.jsonl?$/.test(path) ? LineFile.at(path, onProblem) : undefined;
  return file && (path.endsWith(".json") ? fromDocument(file) : fromLog(file));
}

const UNIT_DAYS: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 };

export const store: TranscriptStore = {
  list: ({ configDir }, onProblem) =>
    pathsIn(`${configDir}/tmp`, onProblem)
      .flatMap((project) => pathsIn(`${project}/chats`, onProblem))
      .flatMap((path) => tolerate(onProblem, () => transcriptAt(path, onProblem)) ?? []),
  retention({ configDir }) {
    const file = `${configDir}/settings.json`;
    const { settings } = parseSettings(file, readText(file), ["comment"]);
    const { enabled, maxAge } = objectOf(valueAt(settings, "general", "sessionRetention"));
    if (enabled === false) return undefined;
    const [, count = 30, unit = "d"] = String(maxAge).match(/^(\d+)([hdwm])$/) ?? [];
    const ms = Number(count) * UNIT_DAYS[unit] * DAY_MS;
    return { ms, setting: "general.sessionRetention", file };
  },
};
