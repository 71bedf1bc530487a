// Written by `cleat install`, which replaces any change to this file.
import { watch } from "node:fs";
import process from "node:process";
import { callCleat, commandsIn, hasTerminal, parsed, runLines } from "../common/plugin.js";

const COMMAND = ["cleat", "hook", "pi"];
// It begins each message of `cleat tell`.
const MARK = "[cleat message ";
const START_MS = 1000;
// Only the file beside this one: pi loads a project's extension once the user trusts the project.
const COMMANDS_FILE = new URL("../cleat-hooks.json", import.meta.url);

const SOURCES = { new: "clear", resume: "resume", fork: "fork" };
const END_REASONS = { quit: "exit", new: "clear" };

// Runs the user's own commands for an event, and resolves to their replies.
async function runCommands(ctx, name, event) {
  const lines = commandsIn(COMMANDS_FILE, name, (text) => {
    // Once for each turn is enough.
    if (name !== "prompt") return;
    if (ctx.hasUI) ctx.ui.notify(text, "warning");
    else console.error(text);
  });
  return (await runLines(lines, name, event.cwd, event)).map((reply) => parsed(() => reply));
}

const joined = (replies, field) => replies.flatMap((reply) => reply[field] || []).join("\n\n");

function eventOf({ sessionManager: session, cwd }, event, fields) {
  return {
    agent: "pi",
    event,
    providerSession: session.getSessionId(),
    transcript: session.getSessionFile(),
    title: session.getSessionName(),
    cwd,
    pid: process.pid,
    ...fields,
  };
}

const hidden = (content) => ({ customType: "cleat", content, display: false });
const shown = (content) => ({ customType: "cleat", content, display: true });

export default function (pi) {
  // pi does not wait for the handlers of a dialog, so a queue keeps the events in order.
  let queue = Promise.resolve();
  // What was entered, and has not yet become a message.
  let inputs = [];
  let problem;
  let isAsking = false;
  let watcher;

  async function tell(event) {
    const reply = await (queue = queue.then(() => callCleat(COMMAND, event)));
    return parsed(() => reply);
  }

  // Sends an event, runs the user's own commands for it, and returns all text for the model.
  async function send(ctx, name, fields) {
    const event = eventOf(ctx, name, fields);
    // A command may send the agent back, so cleat hears of the end only after them.
    const early = event.ownEnd && (queue = queue.then(() => runCommands(ctx, name, event)));
    const own = await tell(event);
    const replies = await (early || runCommands(ctx, name, event));
    if (own.notice) ctx.ui.notify(own.notice);
    return joined([own, ...replies], event.ownEnd ? "goOn" : "context");
  }

  // Unlike a prompt, a message of this kind is not the user's, and is never expanded as a command.
  const startTurn = (text) => pi.sendMessage(shown(text), { triggerTurn: true });

  // While pi works, the replies to its events bring the messages.
  async function collect(ctx) {
    if (!watcher || isAsking || !ctx.isIdle()) return;
    const { text } = await tell(eventOf(ctx, "mail", { take: true }));
    if (text) startTurn(text);
  }

  async function listen(ctx) {
    // A headless run would exit with the message unread.
    if (!COMMAND.includes("--messages") || !ctx.hasUI) return;
    const { bell } = await tell(eventOf(ctx, "mail"));
    if (!bell) return;
    // A throw here would end pi. The sender hears that its message has not come.
    let last = Promise.resolve();
    const ring = () => last = last.then(() => collect(ctx)).catch(() => {});
    watcher = watch(bell, { persistent: false }, ring).on("error", () => {});
    // pi may have a first prompt to send, which takes what waits.
    setTimeout(ring, START_MS).unref();
  }

  pi.on("session_start", async ({ reason }, ctx) => {
    if (reason === "reload") return await listen(ctx);
    const hasHistory = ctx.sessionManager.getEntries().some(({ type }) => type === "message");
    const source = SOURCES[reason] ?? (hasHistory ? "resume" : "startup");
    const text = await send(ctx, "start", { source, terminal: hasTerminal() });
    if (text) pi.sendMessage(hidden(text));
    await listen(ctx);
  });

  pi.on("input", ({ text, source, streamingBehavior }) => {
    // What an extension sends between turns is the only trace of the words typed after its command.
    const isInjected = source === "extension" && streamingBehavior;
    inputs.push({ text, source, typed: isInjected ? undefined : text });
  });

  pi.on("before_agent_start", async ({ messageType }, ctx) => {
    problem = undefined;
    const { typed, source } = messageType !== "custom" && inputs.at(-1) || {};
    // Only the user's own prompt may end the limits on agents that keep each other going.
    const prompt = source === "extension" ? undefined : typed;
    const text = await send(ctx, "prompt", { prompt, skill: typed?.match(/^\/skill:(\S+)/)?.[1] });
    if (text) return { message: hidden(text) };
  });

  // pi stores a template's expansion and an extension's message as the user's. This note, which the
  // model never sees, says what the user has typed for the message that follows it.
  pi.on("message_start", ({ message: { role, content } }) => {
    if (role !== "user") return;
    const stored = typeof content === "string" ? content : content[0]?.text;
    const input = inputs.find(({ text }) => text === stored) ??
      inputs.find(({ text }) => text.startsWith("/"));
    inputs = inputs.filter((other) => other !== input);
    if (input && input.typed !== stored) pi.appendEntry("cleat-input", { typed: input.typed });
  });

  // pi writes no transcript before its first answer, so the sender cannot look there.
  pi.on("message_end", async ({ message: { role, content } }, ctx) => {
    if (!COMMAND.includes("--messages") || (role !== "custom" && role !== "toolResult")) return;
    const received = typeof content === "string" ? content : content.at(-1)?.text;
    if (received?.includes(MARK)) await tell(eventOf(ctx, "mail", { received }));
  });

  pi.on("tool_call", async ({ toolName: name, input: args }, ctx) => {
    const event = eventOf(ctx, "tool", { tool: { name, args, outcome: "pending" }, mute: true });
    const reason = joined(await runCommands(ctx, "before-tool", event), "deny");
    if (reason) return { block: true, reason };
  });

  pi.on("tool_result", async (result, ctx) => {
    const { toolName: name, input: args, isError, content, structuredContent } = result;
    const said = content.flatMap((part) => part.text ?? []).join("\n");
    const tool = { name, args, outcome: isError ? "failed" : "done", result: said };
    // The result of a call that a script has made goes to the script, and not to the model.
    const text = await send(ctx, "tool", { tool, mute: Boolean(result.parentToolCallId) });
    if (text) return { content: [...content, { type: "text", text }], structuredContent };
  });

  pi.on("ui_prompt_start", ({ title }, ctx) => {
    isAsking = true;
    return send(ctx, "permission", { asks: title });
  });
  pi.on("ui_prompt_end", (_, ctx) => {
    isAsking = false;
    return tell(eventOf(ctx, ctx.isIdle() ? "stop" : "tool", { mute: true }));
  });

  // pi may try again after this, so only the last one counts.
  pi.on("agent_end", ({ messages }) => {
    const { stopReason, errorMessage } = messages.findLast((m) => m.role === "assistant") ?? {};
    problem = stopReason === "error" ? errorMessage || "The turn failed" : undefined;
  });

  pi.on("agent_settled", async ({ aborted }, ctx) => {
    inputs = [];
    const ownEnd = !aborted && !problem;
    const text = await send(ctx, "stop", { problem: aborted ? undefined : problem, ownEnd });
    // A headless run waits for this turn too.
    if (text && ownEnd) startTurn(text);
  });

  // A move to another branch also takes texts out of the context window.
  for (const name of ["session_compact", "session_tree"]) {
    pi.on(name, (_, ctx) => send(ctx, "compact"));
  }

  pi.on("session_shutdown", async ({ reason }, ctx) => {
    watcher?.close();
    watcher = undefined;
    if (reason === "reload") return;
    await send(ctx, "end", { reason: END_REASONS[reason] ?? "switched", terminal: hasTerminal() });
  });
}
