import { DatabaseSync } from "node:sqlite";
import { cpSync } from "node:fs";
import { exists, readText } from "../../lib/system/files.ts";
import { ROOT } from "../../scripts/lib/task.ts";

export const READERS = ["claude", "codex", "gemini", "copilot", "opencode"];

/** Puts a client's recorded store into the sandbox's home, and returns the conversations that it has. */
export function installSample(box, set, agent) {
  cpSync(`${ROOT}/tests/fixtures/transcripts/${set}/${agent}`, box.home, { recursive: true });
  const database = `${box.home}/.local/share/opencode/opencode.db`;
  if (agent === "opencode" && !exists(database)) {
    const opened = new DatabaseSync(database);
    opened.exec(readText(`${database}.sql`));
    opened.close();
  }
  return [JSON.parse(readText(`${box.home}/expected.json`))].flat();
}

/** Claude's lines for a conversation of texts in which the user and the model take turns. */
export function claudeLines(id, texts, { cwd = "/", at = new Date() } = {}) {
  return texts.map((text, i) => {
    const role = i % 2 ? "assistant" : "user";
    const message = { role, content: i % 2 ? [{ type: "text", text }] : text };
    const parentUuid = i ? `u${i - 1}` : null;
    const record = { parentUuid, type: role, message, uuid: `u${i}`, timestamp: at, cwd };
    return `${JSON.stringify({ ...record, sessionId: id })}\n`;
  }).join("");
}

export function writeClaude(box, id, texts, { cwd = box.project, at = new Date() } = {}) {
  const text = typeof texts === "string" ? texts : claudeLines(id, texts, { cwd, at });
  const path = box.write(`${box.home}/.claude/projects/p/${id}.jsonl`, text);
  Deno.utimeSync(path, at, at);
  return path;
}
