// Written by `cleat install`, which replaces any change to this file.
import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, watch } from "node:fs";
import process from "node:process";

const COMMAND = ["cleat", "hook", "pi"];
const LIMIT_MS = 10_000;
// A command at the end of a turn may run the project's tests.
const STOP_LIMIT_MS = 600_000;
// It begins each message of `cleat tell`.
const MARK = "[cleat message ";
const START_MS = 1000;
// Only the file beside this one: pi loads a project's extension once the user trusts the project.
const COMMANDS_FILE = new URL("../cleat-hooks.json", import.meta.url);

const SOURCES = { new: "clear", resume: "resume", fork: "fork" };
const END_REASONS = { quit: "exit", new: "clear" };

// Strings come first, so that nothing inside one is taken for a comment or a comma.
const COMMENTS = /("(?:[^"\\]|\\.)*")|\/\/[^\r\n]*|\/\*[^]*?\*\/|\ufeff/g;
const LAST_COMMAS = /("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])/g;

// Takes all that `cleat install` takes. A broken file turns its hooks off, so `warn` hears of it.
function commandsIn(file, name, warn) {
  try {
    const json = readFileSync(file, "utf8").replace(COMMENTS, "$1 ").replace(LAST_COMMAS, "$1");
    return [JSON.parse(json.trim() || "{}")[name] ?? []].flat();
  } catch (error) {
    if (error.code !== "ENOENT" && error.code !== "ENOTDIR") {
      warn(`cleat: no hook in ${file} runs until you mend the file: ${error.message}`);
    }
    return [];
  }
}

// cleat's own hook has no use for a tool's result, which may be large.
const withoutResult = (event) =>
  event.tool ? { ...event, tool: { ...event.tool, result: undefined } } : event;

function parsed(read) {
  try {
    return JSON.parse(read()) ?? {};
  } catch {
    return {};
  }
}

// Resolves to the program's reply, which is empty if it fails. Status 2 is a denial.
function run(program, args, options, event) {
  return new Promise((done) => {
    const child = spawn(program, args, options);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (chunk) => output[name] += chunk);
    }
    const finish = (code) => {
      clearTimeout(timer);
      child.stdout.destroy();
      child.stderr.destroy();
      if (code === 2) done({ deny: output.stderr.trim() || "A hook has denied this call." });
      else done(code === 0 ? parsed(() => output.stdout) : {});
    };
    let timer = setTimeout(() => {
      child.kill();
      finish();
    }, options.limit);
    child.on("error", () => finish()).on("close", finish).on("exit", (code) => {
      // What it has left running may hold the pipes.
      clearTimeout(timer);
      timer = setTimeout(finish, 500, code);
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => ({}));
}

// Runs the user's own commands for an event, and resolves to their replies.
function runCommands(ctx, name, event) {
  const lines = commandsIn(COMMANDS_FILE, name, (text) => {
    // Once for each turn is enough.
    if (name !== "prompt") return;
    if (ctx.hasUI) ctx.ui.notify(text, "warning");
    else console.error(text);
  });
  const options = {
    shell: true,
    cwd: event.cwd,
    limit: name === "stop" ? STOP_LIMIT_MS : 3 * LIMIT_MS,
  };
  return Promise.all(lines.map((line) => run(line, [], options, event)));
}

const joined = (replies, field) => replies.flatMap((reply) => reply[field] || []).join("\n\n");

function hasTerminal() {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}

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

  function tell(event) {
    const shell = COMMAND[0].endsWith(".cmd");
    const [program, ...args] = COMMAND.map((word) => shell ? `"${word}"` : word);
    return queue = queue.then(() => run(program, args, { shell, limit: LIMIT_MS }, event));
  }

  // Sends an event, runs the user's own commands for it, and returns all text for the model.
  async function send(ctx, name, fields) {
    const event = eventOf(ctx, name, fields);
    // A command may send the agent back, so cleat hears of the end only after them.
    const early = event.ownEnd && (queue = queue.then(() => runCommands(ctx, name, event)));
    const own = await tell(withoutResult(event));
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
