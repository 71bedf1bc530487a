import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { tryJson } from "../../system/schema.ts";
import { objectOf } from "../common/client_files.ts";
import { entry } from "../common/entries.ts";
import { reading } from "../common/line_file.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { Transcript, TranscriptEntry, TranscriptStore } from "../transcript.ts";
import { databaseOf } from "./protocol.ts";

const BUSY_MS = 2000;
/** Only the keys are sorted, so that no conversation is ever in memory as a whole. */
const PARTS = `SELECT p.rowid AS row, m.id AS message, p.id, m.time_created AS at
  FROM part p JOIN message m ON m.id = p.message_id
  WHERE p.session_id = ? AND instr(p.data, ?) ORDER BY m.time_created, m.id, p.id`;
const PART = `SELECT p.data, m.data ->> 'role' AS role, json_type(m.data, '$.summary') AS summary,
  EXISTS (SELECT 1 FROM part q WHERE q.message_id = m.data ->> 'parentID'
    AND instr(q.data, '"The following tool was executed by the user"')) AS isUsers
  FROM part p JOIN message m ON m.id = p.message_id WHERE p.rowid = ? AND json_valid(m.data)`;

type Query = (sql: string, ...values: SQLInputValue[]) => Payload[];

function entriesIn({ data, role, summary, isUsers }: Payload, at: unknown): TranscriptEntry[] {
  const { type, text, synthetic, ignored, state, files } = objectOf(tryJson(String(data)));
  if (synthetic || ignored || isUsers || summary === "true") return [];
  if (type === "text") return entry(role === "user" ? "user" : "assistant", text, at);
  if (type === "patch") return [files].flat().flatMap((path) => entry("edit", path, at));
  if (type !== "tool") return [];
  const { input, status, metadata } = objectOf(state);
  // Outside git there are no patches. An edit's result has a diff, and a write's the path.
  const { diff, filepath } = status === "completed" ? objectOf(metadata) : {} as Payload;
  return [
    ...entry("command", objectOf(input).command, at),
    ...entry("edit", diff ? objectOf(input).filePath : filepath, at),
  ];
}

function transcriptOf(path: string, query: Query, session: Payload): Transcript {
  const [id, title] = [String(session.id), textOf(session.title) ?? null];
  const writtenAt = Number(session.time_updated);
  // Until the next prompt, an undo only marks where the conversation now ends.
  const { messageID, partID } = objectOf(tryJson(String(session.revert)));
  return {
    id,
    path,
    bytes: 0,
    writtenAt,
    updatedAt: () => writtenAt,
    mayContain: () => true,
    outline: () => ({
      title,
      cwd: textOf(session.directory) ?? null,
      branch: null,
      forkedFrom: null,
    }),
    *entries(term) {
      for (const part of query(PARTS, id, term ? '"text"' : "")) {
        if (partID ? part.id === partID : part.message === messageID) break;
        yield* query(PART, part.row as number).flatMap((row) => entriesIn(row, part.at));
      }
      if (term) yield* entry("title", title);
    },
  };
}

export const store: TranscriptStore = {
  list({ env }) {
    const path = databaseOf(env);
    if (!path || !reading(path, () => Deno.statSync(path))?.isFile) return [];
    const database = reading(path, () => new DatabaseSync(path, { readOnly: true }))!;
    database.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    const statements = new Map<string, StatementSync>();
    const query: Query = (sql, ...values) =>
      reading(
        path,
        () => statements.getOrInsertComputed(sql, () => database.prepare(sql)).all(...values),
      )!;
    // A store of another shape is named once, and not for each conversation.
    query(PARTS, "", "");
    return query("SELECT * FROM session WHERE parent_id IS NULL")
      .map((session) => transcriptOf(path, query, session));
  },
};
