// A file is a log to replay: a record replaces the one with its id, and a rewind drops a stretch.
// Some versions also write the whole history into one record, a snapshot.
import { Failure, ifReadable, type OnProblem, tolerate } from "../../system/error.ts";
import { readText } from "../../system/files.ts";
import { resolve } from "../../system/path.ts";
import { lazy, tryJson } from "../../system/schema.ts";
import { DAY_MS } from "../../system/time.ts";
import { objectOf } from "../common/client_files.ts";
import { anyOf, entry, objectsOf, withoutRepeats } from "../common/entries.ts";
import {
  fieldOf,
  isWithin,
  type Line,
  LineFile,
  MAX_LINE_BYTES,
  pathsIn,
  recordOf,
  type Span,
} from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import { parseSettings, valueAt } from "../config_check.ts";
import type { SearchTerm } from "../search_term.ts";
import type {
  Transcript,
  TranscriptEntry,
  TranscriptOutline,
  TranscriptStore,
} from "../transcript.ts";
import { snapshotIn, transcriptFormat as format } from "./entries.ts";

const CONTENT = anyOf(format.turnLines, format.title.lines);

const SNAPSHOT = /^\{(?:"\$set"|"sessionId").*?"messages": ?\[/;

/** Each message of a snapshot gets an offset within the line, so that it can be rewound or replaced alone. */
function messagesIn(line: Line): { start: number; record: Payload }[] {
  const records = SNAPSHOT.test(line.raw) ? snapshotIn(recordOf(line)) : [recordOf(line)];
  return records.map((record, index) => ({ start: line.start + index, record }));
}

/** A compaction writes the kept turns again under new ids. A rewind to such a copy means its original. */
function originalOf(file: LineFile, copy: number, cuts: Span[]): number {
  const promptIn = (record: Payload) =>
    format.entriesIn(record).find((e) => e.kind === "user")?.text;
  const [text] = file.lines(format.turnLines, copy).map((line) => promptIn(recordOf(line)));
  let original = copy;
  for (const line of text ? file.lines(/"type": ?"user"/) : []) {
    if (line.start >= copy) break;
    if (!isWithin(cuts, line) && promptIn(recordOf(line)) === text) original = line.start;
  }
  return original;
}

function scan(file: LineFile): { cuts: Span[]; replaced: Set<number>; title: string | null } {
  const [cuts, replaced] = [[] as Span[], new Set<number>()];
  const known = new Map<string, { first: number; last: number }>();
  let [title, snapshot]: [string | null, number | undefined] = [null, undefined];
  for (const line of file.lines(/\{/)) {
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
    } else if (SNAPSHOT.test(raw) || format.title.lines.test(raw)) {
      title = format.title.after([recordOf(line)]) ?? title;
      for (const { start, record: { id } } of messagesIn(line)) {
        // The copy may have lost what the user typed, or the calls, so the earlier record stays.
        if (known.has(String(id))) replaced.add(start);
        else if (textOf(id)) known.set(String(id), { first: start, last: start });
      }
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

/**
 * Only the interactive client logs its prompts. After a `/clear` it may still log the earlier id,
 * so the first prompt counts as well.
 */
function isHeadless(transcript: Transcript): boolean {
  const log = ifReadable(() => readText(resolve(transcript.path, "../../logs.json")));
  const logged = objectsOf(tryJson(log ?? ""));
  if (logged.some(({ sessionId }) => sessionId === transcript.id)) return false;
  const first = Iterator.from(transcript.entries()).find(({ kind }) => kind === "user");
  return !logged.some(({ message }) => message === first?.text);
}

function basicsOf(file: LineFile, id: unknown): Omit<Transcript, "outline" | "entries"> {
  if (!textOf(id)) throw new Failure("unreadable", `Cannot understand ${file.path}`);
  return { id: String(id), ...file.facts(), mayContain: (term) => file.mayContain(term) };
}

function fromLog(file: LineFile): Transcript {
  const [header] = file.lines(/\S/).map(recordOf);
  const scanned = lazy(() => scan(file));
  const hasSnapshots = lazy(() =>
    file.lines(/"messages": ?\[/).some(({ raw }) => SNAPSHOT.test(raw))
  );

  function* entries(term?: SearchTerm): Generator<TranscriptEntry> {
    file.checkUnderstood(format, term);
    // After a compaction or a resume, a snapshot has earlier turns under new ids.
    const earlier = new Set<string>();
    for (const line of file.select(CONTENT, term)) {
      const isSnapshot = SNAPSHOT.test(line.raw);
      if (term && (isSnapshot || !format.turnLines.test(line.raw))) {
        yield* entry("title", scanned().title);
      }
      const messages = messagesIn(line).map(({ start, record }) => ({
        start,
        entries: format.entriesIn(record),
      }));
      for (const { start, entries } of messages.filter(({ entries }) => entries.length)) {
        const { replaced, cuts } = scanned();
        if (replaced.has(start) || isWithin(cuts, { ...line, start })) continue;
        yield* entries.filter(({ kind, text }) => !isSnapshot || !earlier.has(`${kind} ${text}`));
      }
      if (term || !hasSnapshots()) continue;
      for (const { kind, text } of messages.flatMap(({ entries }) => entries)) {
        earlier.add(`${kind} ${text}`);
      }
    }
  }

  return {
    ...basicsOf(file, header?.sessionId),
    outline: () => outlineOf(file, header.kind, scanned().title),
    entries: (term) => withoutRepeats(entries(term)),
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
      const entries = objectsOf(messages).flatMap(format.entriesIn);
      const isEmpty = Array.isArray(messages) &&
        messages.every((each) => format.emptyLines.test(JSON.stringify(each)));
      if (!entries.length && !isEmpty) {
        throw new Failure("unreadable", `Cannot understand ${file.path}`);
      }
      return [
        ...entries,
        ...term ? entry("title", summary) : [],
      ];
    },
  };
}

function transcriptAt(path: string, onProblem: OnProblem): Transcript | undefined {
  const file = /\/session-[^/]*\.jsonl?$/.test(path) ? LineFile.at(path, onProblem) : undefined;
  const transcript = file && (path.endsWith(".json") ? fromDocument(file) : fromLog(file));
  return transcript && { ...transcript, isHeadless: () => isHeadless(transcript) };
}

const UNIT_DAYS: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 };

export const store: TranscriptStore = {
  list: ({ configDir }, onProblem) =>
    // The second is where it writes inside its sandbox on macOS.
    [`${configDir}/tmp`, resolve(configDir, "../.cache/.gemini/tmp")]
      .flatMap((folder) => pathsIn(folder, onProblem))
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
