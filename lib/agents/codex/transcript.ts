// A fork and a rewind each begin a file that holds no history, and name the file that has it.
import { Failure, type OnProblem, tolerate } from "../../system/error.ts";
import { basename } from "../../system/path.ts";
import { lazy } from "../../system/schema.ts";
import { compareText } from "../../system/text.ts";
import { objectOf, timeOf } from "../common/client_files.ts";
import { anyOf, entry, withoutRepeats } from "../common/entries.ts";
import { isWithin, LineFile, pathsIn, recordOf, type Span } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { SearchTerm } from "../search_term.ts";
import type { Payload } from "../protocol.ts";
import type { Transcript, TranscriptEntry, TranscriptStore } from "../transcript.ts";
import { transcriptFormat as format } from "./entries.ts";

const NAME = /^rollout-[\d-]+T\d\d-\d\d-\d\d-([^_]+)(?:_(.+))?\.jsonl(?:\.zst)?$/;
/** The answers in a dialog, as the model gets them. */
const ANSWERS = /"output": ?"\{\\"answers\\"/;
const WORDS = anyOf(format.turnLines, ANSWERS);
const CONTENT = anyOf(
  WORDS,
  /"type": ?"(?:CommandExecution|FileChange|exec_command_end|patch_apply_end|local_shell_call)"/,
  /"name": ?"(?:shell|shell_command|exec_command|apply_patch)"/,
);
/** How files from before `history_mode` hold a turn. In a paginated file only the items count. */
const OLD_EVENTS: unknown[] = [
  "user_message",
  "agent_message",
  "exec_command_end",
  "patch_apply_end",
];
/** Not every version stores these events. Without them, the model's calls tell the same. */
const EVENT_OF_KIND: Record<string, RegExp> = {
  user: /"type": ?"verified_answer"/,
  command: /"type": ?"exec_command_end"/,
  edit: /"type": ?"patch_apply_end"/,
};

interface Rollout {
  file: LineFile;
  thread: string;
  segment: string | undefined;
  /** Its first record. */
  head(): { ordinal: number; at: number; meta: Payload };
  cuts(): Span[];
}

/** Files from before `history_mode` keep a rewind as a count of turns. */
function rollbacksIn(file: LineFile): Span[] {
  const [cuts, prompts]: [Span[], number[]] = [[], []];
  for (const line of file.lines(/"type": ?"(?:user_message|thread_rolled_back)"/)) {
    if (!line.raw.includes('"thread_rolled_back"')) prompts.push(line.start);
    else {
      const count = Number(objectOf(recordOf(line).payload).num_turns);
      if (count > 0 && prompts.length) cuts.push([prompts.splice(-count)[0], line.start]);
    }
  }
  return cuts;
}

function rolloutOf(file: LineFile): Rollout {
  const head = lazy(() => {
    file.checkFormat(/"session_meta"/);
    const { ordinal, timestamp, payload } = file.first(/"session_meta"/, () => true) ?? {};
    // The rest is mostly the system prompt, which would add up over thousands of files.
    const { base_instructions: _, instructions: __, ...meta } = objectOf(payload);
    return { ordinal: Number(ordinal ?? 0), at: timeOf(timestamp), meta };
  });
  const [, thread = String(head().meta.id), segment] = basename(file.path).match(NAME) ?? [];
  const cuts = lazy(() => head().meta.history_mode === "paginated" ? [] : rollbacksIn(file));
  return { file, thread, segment, head, cuts };
}

/** A file, and the ordinal at which the conversation leaves it. */
type Stretch = [Rollout, number];

function historyOf(last: Rollout, all: Map<string, Rollout[]>, onProblem: OnProblem): Stretch[] {
  const history: Stretch[] = [[last, Infinity]];
  for (let base; (base = history[0][0].head().meta.history_base);) {
    const [[later, limit]] = history;
    const { thread_id: id, end_ordinal_exclusive: end } = objectOf(base);
    const found = all.get(String(id))?.findLast((each) =>
      !history.some(([known]) => known === each) && each.head().ordinal < Number(end) &&
      !(each.head().at > later.head().at)
    );
    if (!found) {
      const problem = `The earlier part of ${last.file.path} is missing: it was in ${id}`;
      if (Number(end) > 0) onProblem(new Failure("not_found", problem));
      break;
    }
    history.unshift([found, Math.min(limit, Number(end))]);
  }
  return history;
}

function* entriesOf([rollout, end]: Stretch, term?: SearchTerm): Generator<TranscriptEntry> {
  const { file, head, cuts } = rollout;
  const isPaginated = () => head().meta.history_mode === "paginated";
  const known = new Map<string, boolean>();
  const lacksEvent = ({ kind }: TranscriptEntry) =>
    (kind === "user" || !isPaginated()) &&
    known.getOrInsertComputed(kind, () => !file.lines(EVENT_OF_KIND[kind]).some(() => true));
  file.checkUnderstood(format, term);
  for (const line of file.select(term ? WORDS : CONTENT, term)) {
    const record = recordOf(line);
    if (Number(record.ordinal) >= end) return;
    if (OLD_EVENTS.includes(objectOf(record.payload).type) && isPaginated()) continue;
    if (isWithin(cuts(), line)) continue;
    yield* format.entriesIn(record).filter((each) =>
      record.type !== "response_item" || each.mark || lacksEvent(each)
    );
  }
}

function transcriptOf(
  { file, thread, head }: Rollout,
  history: () => Stretch[],
  title: () => string | null,
): Transcript {
  const isSubagent = () =>
    head().meta.thread_source === "subagent" || "subagent" in objectOf(head().meta.source);
  return {
    id: thread,
    ...file.facts(),
    isHeadless: () => head().meta.source === "exec",
    mayContain: (term) =>
      !isSubagent() && (term.inText.test(title()?.normalize() ?? "") ||
        history().some(([each]) => each.file.mayContain(term))),
    outline() {
      const { cwd, git, forked_from_id: parent } = head().meta;
      return isSubagent() ? undefined : {
        title: title(),
        cwd: textOf(cwd) ?? null,
        branch: textOf(objectOf(git).branch) ?? null,
        forkedFrom: textOf(parent) ?? null,
      };
    },
    *entries(term) {
      yield* withoutRepeats(history().values().flatMap((stretch) => entriesOf(stretch, term)));
      if (term) yield* entry("title", title());
    },
  };
}

function rolloutsBelow(folder: string, onProblem: OnProblem): Rollout[] {
  const paths = pathsIn(folder, onProblem);
  return paths.flatMap((path) => {
    if (/^\d+$/.test(basename(path))) return rolloutsBelow(path, onProblem);
    // While the client compresses a file or takes it up again, both forms exist.
    if (path.endsWith(".zst") && paths.includes(path.slice(0, -".zst".length))) return [];
    return /\.jsonl(\.zst)?$/.test(path) && tolerate(onProblem, () => {
          const file = LineFile.at(path, onProblem);
          return file && rolloutOf(file);
        }) || [];
  });
}

export const store: TranscriptStore = {
  list({ configDir }, onProblem) {
    const rollouts = ["sessions", "archived_sessions"]
      .flatMap((name) => rolloutsBelow(`${configDir}/${name}`, onProblem))
      // A segment's id sorts by time. The time in a name is local, and may go back.
      .sort((a, b) => compareText(a.segment ?? "", b.segment ?? ""));
    const threads = Map.groupBy(rollouts, ({ thread }) => thread);
    const all = new Map([...Map.groupBy(rollouts, ({ segment }) => segment ?? ""), ...threads]);
    const titles = lazy(() => {
      const index = LineFile.at(`${configDir}/session_index.jsonl`, onProblem);
      const records = index?.lines(/"thread_name"/).map(recordOf);
      return new Map(records?.map(({ id, thread_name: name }) => [id, textOf(name)]));
    });
    return Array.from(threads, ([id, files]) => {
      const last = files.at(-1)!;
      const history = lazy(() => historyOf(last, all, onProblem));
      return transcriptOf(last, history, () => titles().get(id) ?? null);
    });
  },
};
