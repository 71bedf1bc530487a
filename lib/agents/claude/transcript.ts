import { type OnProblem, tolerate } from "../../system/error.ts";
import { readText } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { lazy, tryJson } from "../../system/schema.ts";
import { DAY_MS } from "../../system/time.ts";
import { objectOf } from "../common/client_files.ts";
import { anyOf, entry, textsOf, withoutRepeats } from "../common/entries.ts";
import {
  fieldOf,
  isWithin,
  type Line,
  LineFile,
  pathsIn,
  recordOf,
  type Span,
} from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { SearchTerm } from "../search_term.ts";
import type { Transcript, TranscriptEntry, TranscriptStore } from "../transcript.ts";
import { transcriptFormat as format } from "./entries.ts";

const FORMAT = /"(?:sessionId|parentUuid|messageId|leafUuid)"/;
const ENQUEUE = /"operation": ?"enqueue"/;
const CONTENT = anyOf(format.turnLines, format.title.lines, ENQUEUE);
const LANDMARK = /type": ?"(?:user|local_command|custom-title|ai-title)"/;
const TOOL_RESULT = /"type": ?"tool_result"/;
/** In a tool's result, the signs that the user may have said something. */
const WORDS = /"(?:answers|toolDenialKind|plan|text)"|"is_error": ?true/;
const USEFUL = anyOf(WORDS, /"(?:filePath|notebook_path)"/);

/**
 * The offsets of the queued prompts that no later record repeats or takes back. Up to 2.1.91 the
 * queue's own record is all there is of a prompt that was typed during a turn.
 */
function onlyQueued(file: LineFile): Set<number> {
  const queued: { start: number; text: string; isDequeued?: boolean }[] = [];
  for (const line of file.lines(/"type": ?"(?:queue-operation|queued_command|user)"/)) {
    if (TOOL_RESULT.test(line.raw) || !(queued.length || ENQUEUE.test(line.raw))) continue;
    const { type, operation, content, reason, attachment, message } = recordOf(line);
    const text = textsOf(content ?? objectOf(attachment).prompt ?? objectOf(message).content)
      .join("\n").trim();
    if (operation === "enqueue") {
      // A slash command waits for the turn to end, and then has a record in another form.
      if (!/^\/[\w:-]+(\s|$)/.test(text)) queued.push({ start: line.start, text });
    } else if (operation === "dequeue") queued.forEach((each) => each.isDequeued = true);
    // In those versions, a removal with no reason means that the turn has taken the prompt.
    else if (operation !== "remove" || reason) {
      // One record may join several prompts, and repeats each of them once.
      const joined = `\n${text.replace(/<\/?(?:bash-input|pasted_content[^>]*)>/g, "")}\n`;
      const repeated = queued.filter((each) =>
        (type !== "user" || each.isDequeued) &&
        (text === each.text || joined.includes(`\n${each.text}\n`))
      );
      for (const same of Map.groupBy(repeated, ({ text }) => text).values()) {
        queued.splice(queued.indexOf(same.at(-1)!), 1);
      }
    }
  }
  return new Set(queued.map(({ start }) => start));
}

/** Abandoned turns stay in the file. What replaces one has the same parent. */
function scan(file: LineFile): { cuts: Span[]; title: string | null } {
  const cuts: Span[] = [];
  const titles: Payload[] = [];
  const children = new Map<string, { start: number; uuid?: string }>();
  const isChained = lazy(() => file.lines(/"parentUuid": ?"/).some(() => true));
  for (const line of file.lines(LANDMARK)) {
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
  const scanned = lazy(() => scan(file));
  const queued = lazy(() => onlyQueued(file));

  function* entries(term?: SearchTerm): Generator<TranscriptEntry> {
    file.checkFormat(FORMAT);
    file.checkUnderstood(format, term);
    const counts = (line: Line) =>
      !isWithin(scanned().cuts, line) &&
      (!ENQUEUE.test(line.raw) || queued().has(line.start));
    for (const line of file.select(CONTENT, term)) {
      // Tools' output is most of a file, and little of it is of use.
      if (TOOL_RESULT.test(line.raw) && !(term ? WORDS : USEFUL).test(line.raw)) continue;
      const record = recordOf(line);
      if (term && /-title$/.test(String(record.type))) yield* entry("title", scanned().title);
      const entries = format.entriesIn(record).filter(({ kind }) => !term || kind !== "command");
      if (entries.length && counts(line)) yield* entries;
    }
  }

  return {
    id: basename(file.path).replace(/\.jsonl$/, ""),
    ...file.facts(),
    // One that a person has resumed is a conversation.
    isHeadless: () =>
      !file.lines(/"entrypoint": ?"(?!sdk)/).some(() => true) &&
      file.lines(/"entrypoint": ?"sdk/).some(() => true),
    mayContain(term) {
      file.checkFormat(FORMAT);
      return file.mayContain(term);
    },
    outline() {
      const { cwd, gitBranch, forkedFrom, isSidechain } = file.first(/"cwd"/, (r) => r.cwd) ?? {};
      return isSidechain ? undefined : {
        title: scanned().title,
        cwd: textOf(cwd) ?? null,
        branch: textOf(gitBranch) ?? null,
        forkedFrom: textOf(objectOf(forkedFrom).sessionId) ?? null,
      };
    },
    entries: (term) => withoutRepeats(entries(term)),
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
