import { type OnProblem, tolerate } from "../../system/error.ts";
import { readText } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { lazy, tryJson } from "../../system/schema.ts";
import { DAY_MS } from "../../system/time.ts";
import { objectOf } from "../common/client_files.ts";
import { entry } from "../common/entries.ts";
import { fieldOf, isWithin, LineFile, pathsIn, recordOf, type Span } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { Transcript, TranscriptStore } from "../transcript.ts";
import { transcriptFormat as format } from "./entries.ts";

const FORMAT = /"(?:sessionId|parentUuid|messageId|leafUuid)"/;
const CONTENT = new RegExp(`${format.turnLines.source}|${format.title.lines.source}`);
const LANDMARK = /type": ?"(?:user|local_command|custom-title|ai-title)"/;
const TOOL_RESULT = /"type": ?"tool_result"/;
const ANSWER = /"(?:answers|toolDenialKind)"/;
const USEFUL = new RegExp(`${ANSWER.source}|"(?:filePath|notebook_path)"`);

/** Abandoned turns stay in the file. What replaces one has the same parent. */
function scan(file: LineFile, from: number, to: number): { cuts: Span[]; title: string | null } {
  const cuts: Span[] = [];
  const titles: Payload[] = [];
  const children = new Map<string, { start: number; uuid?: string }>();
  const isChained = lazy(() => file.lines(/"parentUuid": ?"/).some(() => true));
  for (const line of file.lines(LANDMARK, from, to)) {
    if (TOOL_RESULT.test(line.raw)) continue;
    const parent = fieldOf(line, /"parentUuid": ?("[^"]*"|null)/);
    if (!parent && format.title.lines.test(line.raw)) titles.push(recordOf(line));
    if (!parent || line.raw.includes('"isSidechain":true')) continue;
    const [earlier, uuid] = [children.get(parent), fieldOf(line, /"uuid": ?"([^"]*)"/)];
    // A half-written record may lack its id, and replaces nothing.
    if (!uuid) continue;
    if (earlier && earlier.uuid !== uuid && isChained()) cuts.push([earlier.start, line.start]);
    children.set(parent, { start: line.start, uuid });
  }
  return { cuts, title: format.title.after(titles) ?? null };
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
        const entries = format.entriesIn(record).filter(({ kind }) => !term || kind !== "command");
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
