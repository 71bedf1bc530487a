// Both versions use one database. Version 1 has a row for each part of a message, and version 2 one for
// each message. A part has nearly the same shape in both.
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { listDir, unlessAbsent } from "../../system/files.ts";
import { dirname } from "../../system/path.ts";
import { tryJson } from "../../system/schema.ts";
import { objectOf } from "../common/client_files.ts";
import { answered, entry, isMail, objectsOf, refusal, told, toldAfter } from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { Transcript, TranscriptEntry, TranscriptStore } from "../transcript.ts";
import { databaseOf } from "./protocol.ts";

const BUSY_MS = 2000;
/** Only the keys are sorted, so that no conversation is ever in memory as a whole. */
const PARTS = `SELECT p.rowid AS row, m.id AS message, p.id, m.time_created AS at
  FROM part p JOIN message m ON m.id = p.message_id
  WHERE p.session_id = ? ORDER BY m.time_created, m.id, p.id`;
const PART = `SELECT p.data, m.data ->> 'role' AS role, json_type(m.data, '$.summary') AS summary,
  EXISTS (SELECT 1 FROM part q WHERE q.message_id = m.data ->> 'parentID'
    AND instr(q.data, '"The following tool was executed by the user"')) AS isUsers
  FROM part p JOIN message m ON m.id = p.message_id WHERE p.rowid = ? AND json_valid(m.data)`;
const MESSAGES = `SELECT rowid AS row, id, time_created AS at FROM session_message
  WHERE session_id = ? AND type IN ('user', 'synthetic', 'assistant') ORDER BY seq`;
const MESSAGE = "SELECT type, data FROM session_message WHERE rowid = ?";

type Query = (sql: string, ...values: SQLInputValue[]) => Payload[];

/** What the user typed with a refusal, as each version wraps it. */
function feedbackIn(error: unknown): string | undefined {
  if (typeof error === "string") return error.match(/^[^\n]*?the following feedback: ([^]*)/)?.[1];
  const { type, message } = objectOf(error);
  const isByRule = String(message).startsWith("Permission denied: ");
  return type === "permission.rejected" && !isByRule ? textOf(message) : undefined;
}

function isRefusal(error: unknown): boolean {
  const { type, message = error } = objectOf(error);
  return type === "permission.rejected" || /^The user (rejected|declined) /.test(String(message));
}

function toolEntries({ name, state }: Payload, at: unknown): TranscriptEntry[] {
  const { input, status, metadata, error, output, content } = objectOf(state);
  const { command, filePath, path, questions } = objectOf(input);
  const { diff, filepath, files, answers } = objectOf(status === "completed" && metadata);
  // Outside git version 1 has no patches. Its edit's result has a diff, and its write's the path.
  const edited = !name
    ? [diff ? filePath : filepath]
    : name === "patch"
    ? objectsOf(files).map(({ file }) => file)
    : status === "completed" && (name === "edit" || name === "write")
    ? [path]
    : [];
  const replies = Array.isArray(answers)
    ? objectsOf(questions).map(({ question }, i) => [question, [answers[i]].flat().join(", ")])
    : [];
  return [
    ...entry("command", command, at),
    ...edited.flatMap((file) => entry("edit", file, at)),
    ...answered(replies.filter(([, answer]) => answer), at),
    ...isRefusal(error) ? refusal(feedbackIn(error), at) : [],
    // Version 1 has hooks' text at the end of the output, and version 2 in a part after the tool's own.
    ...toldAfter(output ?? objectsOf(content).slice(1), metadata, at),
  ];
}

/** `opencode run` puts a prompt that has a space into quotes. */
function unquoted(text: unknown): unknown {
  if (typeof text !== "string" || !text.includes(" ") || !/^"[^]*"$/.test(text)) return text;
  const inner = text.slice(1, -1);
  return /(?<!\\)"/.test(inner) ? text : inner.replaceAll('\\"', '"');
}

function promptIn({ text, prompt, metadata }: Payload, at: unknown): TranscriptEntry[] {
  if (isMail(text)) return told(text, at);
  // For a slash command the text is its template, and the plugin has noted what was typed.
  return entry("user", objectOf(metadata).typed ?? unquoted(text) ?? prompt, at);
}

function partEntries(part: Payload, role: unknown, at: unknown): TranscriptEntry[] {
  const { type, text, files, synthetic, ignored } = part;
  if (ignored) return [];
  if (synthetic) return told(text, at);
  if (type === "tool") return toolEntries(part, at);
  if (type === "patch") return [files].flat().flatMap((path) => entry("edit", path, at));
  if (type !== "text" && type !== "subtask") return [];
  return role === "user" ? promptIn(part, at) : entry("assistant", text, at);
}

/** Until the next prompt, an undo only marks where the conversation now ends. */
const undoneFrom = ({ revert }: Payload) => objectOf(tryJson(String(revert)));

function* version1Entries(query: Query, session: Payload): Iterable<TranscriptEntry> {
  const { messageID, partID } = undoneFrom(session);
  for (const { id, message, row, at } of query(PARTS, String(session.id))) {
    if (partID ? id === partID : message === messageID) break;
    for (const { data, role, summary, isUsers } of query(PART, row as number)) {
      if (isUsers || summary === "true") continue;
      yield* partEntries(objectOf(tryJson(String(data))), role, at);
    }
  }
}

function* version2Entries(query: Query, session: Payload): Iterable<TranscriptEntry> {
  const { messageID } = undoneFrom(session);
  for (const { id, row, at } of query(MESSAGES, String(session.id))) {
    if (id === messageID) break;
    for (const { type, data } of query(MESSAGE, row as number)) {
      const message = objectOf(tryJson(String(data)));
      if (type === "user") yield* promptIn(message, at);
      else if (type === "synthetic") yield* told(message.text, at);
      else yield* objectsOf(message.content).flatMap((part) => partEntries(part, type, at));
    }
  }
}

const VERSIONS = [
  { table: "session", keys: PARTS, entriesOf: version1Entries },
  { table: "session_v2", keys: MESSAGES, entriesOf: version2Entries },
];

function transcriptOf(
  path: string,
  session: Payload,
  entries: () => Iterable<TranscriptEntry>,
): Transcript {
  const [id, title] = [String(session.id), textOf(session.title) ?? null];
  const writtenAt = Number(session.time_updated);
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
      forkedFrom: textOf(session.fork_session_id) ?? null,
    }),
    *entries(term) {
      for (const each of entries()) {
        if (!term || each.kind === "user" || each.kind === "assistant") yield each;
      }
      if (term) yield* entry("title", title);
    },
  };
}

function transcriptsIn(path: string): Transcript[] {
  if (!unlessAbsent("read", path, () => Deno.statSync(path))?.isFile) return [];
  const database = unlessAbsent("read", path, () => new DatabaseSync(path, { readOnly: true }))!;
  database.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
  const statements = new Map<string, StatementSync>();
  const prepared = (sql: string) =>
    statements.getOrInsertComputed(sql, () => database.prepare(sql));
  const query: Query = (sql, ...values) =>
    unlessAbsent("read", path, () => prepared(sql).all(...values))!;
  const tables = query("SELECT name FROM sqlite_master").map(({ name }) => name);
  const found = VERSIONS.filter(({ table }) => tables.includes(table));
  return (found.length ? found : VERSIONS).flatMap(({ table, keys, entriesOf }) => {
    // A store of another shape is named once, and not for each conversation.
    query(keys, "");
    return query(`SELECT * FROM ${table} WHERE parent_id IS NULL`)
      .map((session) => transcriptOf(path, session, () => entriesOf(query, session)));
  });
}

export const store: TranscriptStore = {
  list({ env }) {
    const path = databaseOf(env);
    if (!path) return [];
    // A build of another channel, as Nix makes, has a database of its own beside the usual one.
    const others = env("OPENCODE_DB") ? [] : listDir(dirname(path), ".db")
      .filter((name) => name.startsWith("opencode-")).map((name) => `${dirname(path)}/${name}`);
    const transcripts = [...others, path].flatMap(transcriptsIn);
    // Version 2 copies the conversations of version 1. The one that went on last counts.
    transcripts.sort((a, b) => a.writtenAt - b.writtenAt);
    return [...new Map(transcripts.map((each) => [each.id, each])).values()];
  },
};
