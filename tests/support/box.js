import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "./assert.js";
import { isSkipped } from "./long.js";
import { TestSandbox } from "./sandbox.js";

export { claudePayload, recording } from "../../scripts/lib/payloads.ts";
export { SILENT } from "../../scripts/lib/sandbox.ts";
export { kill } from "../../scripts/lib/task.ts";
export { times, until } from "../../scripts/lib/wait.ts";

export const IS_WINDOWS = Deno.build.os === "windows";

/** A test that hangs fails by its name, and lets the others finish. */
const TIMEOUT_MS = 10 * 60_000;

/** A test with a fresh sandbox. */
export function test(name, body, { ignore = false } = {}) {
  ignore ||= isSkipped(name);
  const options = { sanitizeResources: false, sanitizeOps: false, timeout: TIMEOUT_MS };
  Deno.test({ name, ignore, ...options }, async (t) => {
    await using box = new TestSandbox();
    try {
      await body(box, t);
    } finally {
      box.checkTripwire();
    }
  });
}

/** A test that needs signals, links, modes, or POSIX tools on PATH. */
export function posixTest(name, body, { ignore = false } = {}) {
  test(name, body, { ignore: ignore || IS_WINDOWS });
}

function onlyField(object, name) {
  deepEqual(Object.keys(object), [name]);
  return object[name];
}

function textOf(reply, agent) {
  if (["claude", "codex", "gemini", "qwen"].includes(agent)) {
    const { hookEventName, ...rest } = onlyField(reply, "hookSpecificOutput");
    match(hookEventName, /^[A-Z]\w+$/);
    return onlyField(rest, "additionalContext");
  }
  const field = { copilot: "additionalContext", cursor: "additional_context" }[agent];
  return onlyField(reply, field ?? "context");
}

/** The text for the model in a hook's stdout, or "" for silence. The reply must be just what `agent` reads. */
export function contextOf(stdout, agent = "claude") {
  if (!stdout) return "";
  const text = textOf(JSON.parse(stdout), agent);
  match(text, /\S/);
  return text;
}

/** Compares with a file in tests/snapshots. UPDATE_SNAPSHOTS=1 rewrites it. */
export function snapshot(name, text) {
  const path = `${ROOT}/tests/snapshots/${name}`;
  if (Deno.env.get("UPDATE_SNAPSHOTS")) Deno.writeTextFileSync(path, `${text}\n`);
  equal(`${text}\n`, Deno.readTextFileSync(path));
}
