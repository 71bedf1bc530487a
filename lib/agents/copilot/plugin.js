// Written by `cleat install --messages`, which replaces any change to this file.
// It wakes an idle Copilot for `cleat tell`. While Copilot works, cleat's hooks pass the messages on.
import { execFile } from "node:child_process";
import { watch } from "node:fs";
import process from "node:process";

const COMMAND = ["cleat", "hook", "copilot", "--event", "mail", "--messages"];
const LIMIT_MS = 10_000;
const MARK = "[cleat message ";
// Only Copilot can resolve this name.
const SDK = "@github/copilot-sdk/extension";

const session = await (await import(SDK)).joinSession({});

// Resolves to cleat's reply, which is empty if it fails.
function ask(fields) {
  // On Windows only a shell finds and runs cleat.cmd.
  const shell = process.platform === "win32" && !COMMAND[0].endsWith(".exe");
  const [program, ...args] = COMMAND.map((word) => shell && /\W/.test(word) ? `"${word}"` : word);
  return new Promise((done) => {
    execFile(program, args, { shell, timeout: LIMIT_MS }, (_error, output) => done(output))
      .stdin.on("error", () => {}).end(JSON.stringify({ sessionId: session.sessionId, ...fields }));
  }).then(JSON.parse).catch(() => ({}));
}

// One step at a time keeps the messages in order. The sender hears of a step that fails.
let queue = Promise.resolve();
const inTurn = (step) => () => queue = queue.then(step).catch(() => {});

let watcher;

// There is no bell until the conversation has had a prompt.
const listen = inTurn(async () => {
  if (watcher) return;
  const { bell } = await ask();
  if (bell) watcher = watch(bell, collect).on("error", () => watcher = undefined);
});

// The sender finds its receipt in the transcript.
const collect = inTurn(async () => {
  const { text } = await ask({ take: true });
  if (text) await session.send({ prompt: text, mode: "immediate" });
});

// A headless run, which has no dialogs, would exit with the message unread.
if (session.capabilities.ui?.elicitation) {
  listen();
  session.on("assistant.turn_start", listen);
  // No hook runs after Esc, so nothing rings for what had been waiting.
  session.on("session.idle", collect);
  // What a hook adds to a tool's result or to a prompt is not on screen.
  session.on("hook.end", ({ data }) => {
    if (!data.output?.additionalContext?.includes(MARK)) return;
    session.log("cleat: a message has come").catch(() => {});
  });
}
