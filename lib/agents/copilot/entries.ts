import { yaml } from "../../state/yaml.ts";
import { Failure, messageOf } from "../../system/error.ts";
import { objectOf } from "../common/client_files.ts";
import { entry, objectsOf } from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

function entriesIn({ type, agentId, data, timestamp: at }: Payload): TranscriptEntry[] {
  const { content, source, arguments: input, fileEdits } = objectOf(data);
  switch (agentId ? undefined : type) {
    case "user.message":
      return source && source !== "user" ? [] : entry("user", content, at);
    case "assistant.message":
      return entry("assistant", content, at);
    case "tool.execution_start":
      return entry("command", objectOf(input).command, at);
    case "tool.execution_complete":
      return objectsOf(fileEdits).flatMap(({ path }) => entry("edit", path, at));
    default:
      return [];
  }
}

export const transcriptFormat: TranscriptFormat = {
  turnLines: /"type": ?"(?:user|assistant)\.message"/,
  entriesIn,
};

/** `workspace.yaml` lies beside the transcript, and has the title and the directory. */
export function parseWorkspace(path: string, text = ""): Payload {
  try {
    return objectOf(yaml.parse(text || "{}"));
  } catch (error) {
    throw new Failure("unreadable", `Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
}

export function titleIn({ name, summary }: Payload): string | undefined {
  return textOf(name) ?? textOf(summary);
}
