// A fork has a copy of the events, and a rewind takes them out of the file.
import { type OnProblem, tolerate } from "../../system/error.ts";
import { readText } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { lazy } from "../../system/schema.ts";
import { objectOf } from "../common/client_files.ts";
import { anyOf, entry, withoutRepeats } from "../common/entries.ts";
import { LineFile, pathsIn, recordOf } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { Transcript, TranscriptStore } from "../transcript.ts";
import { parseWorkspace, titleIn, transcriptFormat as format } from "./entries.ts";

const FORMAT = /"type": ?"\w+\.\w+"/;
const CONTENT = anyOf(format.turnLines, /"tool\.execution_start"|"fileEdits"/);

/** A fork of a fork has a copy of its parent's note before its own. */
function parentOf(file: LineFile): string | null {
  const parents = file.lines(/"infoType": ?"fork"/).flatMap((line) =>
    String(objectOf(recordOf(line).data).message).match(
      /(?<=^Forked from .*?\()[\da-f-]{36}(?=\))/,
    ) ?? []
  );
  return parents.toArray().at(-1) ?? null;
}

/** What a hook says to keep a turn going is stored like a prompt that was typed during it. */
function hookReasons(file: LineFile): Set<unknown> {
  const records = file.lines(/"decision": ?"block"/).map(recordOf);
  return new Set(records.map(({ data }) => objectOf(objectOf(data).output).reason));
}

function transcriptOf(folder: string, file: LineFile, onProblem: OnProblem): Transcript {
  const workspace = lazy((): Payload => {
    const path = `${folder}/workspace.yaml`;
    if (folder === file.path) return {};
    return tolerate(onProblem, () => parseWorkspace(path, readText(path))) ?? {};
  });
  const title = () => titleIn(workspace()) ?? null;
  const reasons = lazy(() => hookReasons(file));
  return {
    id: basename(folder).replace(/\.jsonl$/, ""),
    ...file.facts(),
    // Each start stores its system prompt, which is all that tells the two apart.
    isHeadless() {
      const prompts = file.lines(/"type": ?"system\.message"/).filter(({ raw }) =>
        !raw.includes('"agentId"')
      );
      const modes = new Set(
        prompts.map(({ raw }) => raw.includes("You are running in non-interactive mode")),
      );
      return modes.has(true) && !modes.has(false);
    },
    mayContain(term) {
      file.checkFormat(FORMAT);
      return file.mayContain(term) || term.inText.test(title()?.normalize() ?? "");
    },
    outline() {
      const start = () =>
        objectOf(objectOf(file.first(/"session\.start"/, () => true)?.data).context);
      const { cwd, branch } = workspace().cwd ? workspace() : start();
      return {
        title: title(),
        cwd: textOf(cwd) ?? null,
        branch: textOf(branch) ?? null,
        forkedFrom: parentOf(file),
      };
    },
    *entries(term) {
      file.checkFormat(FORMAT);
      file.checkUnderstood(format, term);
      const records = file.select(term ? format.turnLines : CONTENT, term).map(recordOf);
      yield* withoutRepeats(records.flatMap((record) => {
        const { delivery, content } = objectOf(record.data);
        const isHooks = delivery === "queued" && reasons().has(content);
        return format.entriesIn(record).filter(({ mark }) => mark || !isHooks);
      }));
      if (term) yield* entry("title", title());
    },
  };
}

export const store: TranscriptStore = {
  list: ({ configDir }, onProblem) =>
    pathsIn(`${configDir}/session-state`, onProblem).flatMap((folder) => {
      // Earlier versions have a file in place of the folder.
      const path = folder.endsWith(".jsonl") ? folder : `${folder}/events.jsonl`;
      const file = tolerate(onProblem, () => LineFile.at(path, onProblem));
      return file ? transcriptOf(folder, file, onProblem) : [];
    }),
};
