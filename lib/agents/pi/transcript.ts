import { tolerate } from "../../system/error.ts";
import { basename, resolve } from "../../system/path.ts";
import { readObject, withHome } from "../common/client_files.ts";
import { fieldOf, LineFile, pathsIn } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import { type TreeFormat, treeTranscript } from "../common/tree_file.ts";
import type { TranscriptStore } from "../transcript.ts";
import { transcriptFormat as format } from "./entries.ts";

/** A file's name is `TIME_ID.jsonl`. */
function idOf(path: string): string {
  return basename(path).replace(/^[^_]*_|\.jsonl$/g, "");
}

const TREE: TreeFormat = {
  format,
  mark: /"type": ?"session"/,
  id: /"id": ?"([^"]+)", ?"parentId"/,
  parent: (line) => fieldOf(line, /"id": ?"[^"]+", ?"parentId": ?(?:null|"([^"]+)")/) ?? "",
  promptLines: /"role": ?"user"/,
  typedLines: /"customType": ?"cleat-input"/,
  outline(file) {
    const { cwd, parentSession } = file.first(TREE.mark, ({ type }) => type === "session") ?? {};
    const parent = textOf(parentSession);
    return { cwd: textOf(cwd) ?? null, branch: null, forkedFrom: parent ? idOf(parent) : null };
  },
};

export const store: TranscriptStore = {
  list({ configDir, env }, onProblem) {
    // A folder that the user has chosen has the files of all projects.
    const chosen = env("PI_CODING_AGENT_SESSION_DIR") ??
      textOf(readObject(`${configDir}/settings.json`).sessionDir);
    const own = chosen ? [resolve(withHome(chosen, env))] : [];
    return [...pathsIn(`${configDir}/sessions`, onProblem), ...own]
      .flatMap((folder) => pathsIn(folder, onProblem))
      .filter((path) => path.endsWith(".jsonl"))
      .flatMap((path) => tolerate(onProblem, () => LineFile.at(path, onProblem)) ?? [])
      .map((file) => treeTranscript(file, idOf(file.path), TREE));
  },
};
