// The transcript of a client that only appends. Each record names its parent, and the conversation is
// the way back from the last one, so a rewind is a record whose parent lies further back.
import { lazy } from "../../system/schema.ts";
import type { Transcript, TranscriptFormat, TranscriptOutline } from "../transcript.ts";
import { anyOf, entry } from "./entries.ts";
import { fieldOf, isWithin, type Line, type LineFile, recordOf, type Span } from "./line_file.ts";

export interface TreeFormat {
  format: TranscriptFormat;
  /** Matches a field that the first records of every such file have. */
  mark: RegExp;
  /** Its group is a record's id. */
  id: RegExp;
  /** The id of its parent, `""` for a root, or `undefined` for a record that follows the one before. */
  parent(line: Line): string | undefined;
  outline(file: LineFile): Omit<TranscriptOutline, "title">;
  promptLines: RegExp;
  /** Matches a record that has what the user typed, where the next prompt is what the client made of it. */
  typedLines: RegExp;
}

function rewound(file: LineFile, tree: TreeFormat): Span[] {
  const records = file.lines(tree.id)
    // A half-written record undoes nothing.
    .filter(({ raw }) => /\}\s*$/.test(raw.slice(-3)))
    .map((line) => ({ start: line.start, id: fieldOf(line, tree.id), parent: tree.parent(line) }))
    .toArray();
  const positions = new Map<string | undefined, number>(records.map(({ id }, i) => [id, i]));
  const cuts: Span[] = [];
  for (let i = records.length - 1; i > 0; i--) {
    const { start, parent } = records[i];
    const at = parent === "" ? -1 : positions.get(parent);
    if (at === undefined || at >= i - 1) continue;
    cuts.push([records[at + 1].start, start]);
    i = at + 1;
  }
  return cuts;
}

function expansions(file: LineFile, { promptLines, typedLines }: TreeFormat): Span[] {
  const cuts: Span[] = [];
  let isNext = false;
  for (const { start, raw } of file.lines(anyOf(promptLines, typedLines))) {
    const isTyped = typedLines.test(raw);
    if (isNext && !isTyped) cuts.push([start, start + 1]);
    isNext = isTyped;
  }
  return cuts;
}

export function treeTranscript(file: LineFile, id: string, tree: TreeFormat): Transcript {
  const { format, mark } = tree;
  const cuts = lazy(() => rewound(file, tree));
  const expanded = lazy(() => expansions(file, tree));
  const title = lazy(() =>
    format.title?.after(file.lines(format.title.lines).map(recordOf).toArray()) ?? null
  );
  return {
    id,
    ...file.facts(),
    mayContain(term) {
      file.checkFormat(mark);
      return file.mayContain(term);
    },
    outline: () => ({ ...tree.outline(file), title: title() }),
    *entries(term) {
      file.checkFormat(mark);
      file.checkUnderstood(format, term);
      for (const line of file.select(format.turnLines, term)) {
        const entries = format.entriesIn(recordOf(line));
        if (!entries.length || isWithin(cuts(), line)) continue;
        // A message that came with the command is no part of its expansion.
        yield* isWithin(expanded(), line) ? entries.filter(({ mark }) => mark) : entries;
      }
      if (term) yield* entry("title", title());
    },
  };
}
