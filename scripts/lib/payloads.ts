import { listDir } from "../../lib/system/files.ts";
import { ROOT } from "./task.ts";

const RECORDINGS = `${ROOT}/tests/fixtures/recordings`;

/** A hook's payload, or for an agent whose payloads do not name their event, `{ event, payload }`. */
export type RecordedLine = Record<string, string> & { payload?: Record<string, string> };

/** What a real client sent to its hooks, by a name such as `claude/compact`. */
export function recording(name: string): RecordedLine[] {
  const text = Deno.readTextFileSync(`${RECORDINGS}/${name}.jsonl`);
  return text.trim().split("\n").map((line) => JSON.parse(line));
}

export function recordingNames(agent: string): string[] {
  return listDir(`${RECORDINGS}/${agent}`, ".jsonl").sort()
    .map((file) => `${agent}/${file.slice(0, -".jsonl".length)}`);
}

/** The least that Claude Code sends for an event. */
export function claudePayload(name: string, id: string, fields?: object): object {
  return { session_id: id, transcript_path: `/t/${id}.jsonl`, hook_event_name: name, ...fields };
}
