import { tolerate } from "../../system/error.ts";
import { basename } from "../../system/path.ts";
import { objectOf, readObject, withHome } from "../common/client_files.ts";
import { fieldOf, LineFile, pathsIn } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import { type TreeFormat, treeTranscript } from "../common/tree_file.ts";
import type { StoreLocation, TranscriptStore } from "../transcript.ts";
import { transcriptFormat as format } from "./entries.ts";

const TREE: TreeFormat = {
  format,
  mark: /"parentUuid"/,
  id: /"uuid": ?"([^"]+)"/,
  parent: (line) =>
    /"subtype": ?"rewind"/.test(line.raw)
      ? fieldOf(line, /"parentUuid": ?(?:null|"([^"]+)")/) ?? ""
      : undefined,
  promptLines: /"type": ?"user"/,
  typedLines: /"sentToModel": ?true/,
  outline(file) {
    const { cwd, gitBranch, forkedFrom } = file.first(/"cwd"/, ({ cwd }) => cwd) ?? {};
    return {
      cwd: textOf(cwd) ?? null,
      branch: textOf(gitBranch) ?? null,
      forkedFrom: textOf(objectOf(forkedFrom).sessionId) ?? null,
    };
  },
};

function runtimeDir({ configDir, env }: StoreLocation): string {
  const { advanced } = readObject(`${configDir}/settings.json`);
  return withHome(
    env("QWEN_RUNTIME_DIR") ?? textOf(objectOf(advanced).runtimeOutputDir) ?? configDir,
    env,
  );
}

export const store: TranscriptStore = {
  list: (location, onProblem) =>
    pathsIn(`${runtimeDir(location)}/projects`, onProblem)
      .flatMap((project) => [`${project}/chats`, `${project}/chats/archive`])
      .flatMap((folder) => pathsIn(folder, onProblem))
      // Other logs lie beside them, as `ID.KIND.jsonl`.
      .filter((path) => /^[^.]+\.jsonl$/.test(basename(path)))
      .flatMap((path) => tolerate(onProblem, () => LineFile.at(path, onProblem)) ?? [])
      .map((file) => treeTranscript(file, basename(file.path).replace(/\.jsonl$/, ""), TREE)),
};
