// Written by `cleat install`, which replaces any change to this file.
import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";

const COMMAND = ["cleat", "hook", "opencode"];
const LIMIT_MS = 10_000;

// Resolves to the program's stdout, or to "" if it fails. Status 2 is a denial, as on other agents.
function run(program, args, options, event) {
  return new Promise((done) => {
    const child = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "pipe"] });
    const timer = setTimeout(() => {
      child.kill();
      done("");
    }, options.limit);
    const finish = (text) => {
      clearTimeout(timer);
      done(text);
    };
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (chunk) => output += chunk);
    let reason = "";
    child.stderr.setEncoding("utf8").on("data", (chunk) => reason = (reason + chunk).slice(-8000));
    const denial = () => JSON.stringify({ deny: reason.trim() || "A hook has denied this call." });
    child.on("error", () => finish("")).on("exit", (code) => {
      const end = () => finish(code === 0 ? output : code === 2 ? denial() : "");
      // What it has left running may hold the pipes.
      const late = setTimeout(end, 500);
      child.on("close", () => {
        clearTimeout(late);
        end();
      });
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => "");
}

const readText = (file) => new TextDecoder().decode(readFileSync(file));

// For a patch, `filepath` is a list for people to read.
function filesIn({ files, filepath } = {}) {
  return files?.flatMap(({ filePath, movePath }) => movePath ? [filePath, movePath] : filePath) ??
    filepath;
}

function hasTerminal() {
  try {
    closeSync(openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}

// A server has many users, so a prompt in one session does not mean that another was left.
const IS_SERVER = process.argv.some((word) => ["serve", "web", "acp"].includes(word));

function parsed(read) {
  try {
    return JSON.parse(read()) ?? {};
  } catch {
    return {};
  }
}

// deno-lint-ignore require-await -- a plugin must return a promise
export const Cleat = async ({ client, directory, worktree } = {}) => {
  const sessions = new Map();
  const started = new Set();
  const busy = new Set();
  const prompted = new Set();
  const problems = new Map();
  const dialogs = new Map();
  // The session of the last prompt.
  let current;
  // Where the user and the project both have this plugin, the first to load runs a file's commands.
  const owners = globalThis.cleatHookFiles ??= new Map();
  const hookFiles = [
    fileURLToPath(new URL("../cleat-hooks.json", import.meta.url)),
    ...[worktree, directory].filter(Boolean).map((dir) => dir + "/.opencode/cleat-hooks.json"),
  ].filter((file) => {
    if (!owners.has(file)) owners.set(file, import.meta.url);
    return owners.get(file) === import.meta.url;
  });
  let starting;
  // opencode does not wait for bus events, so a queue keeps them in order.
  let queue = Promise.resolve();

  function tell(event) {
    // On Windows only a shell finds and runs cleat.cmd. Called by a bare name in quotes, a batch file
    // would not know its own folder.
    const shell = process.platform === "win32" && !COMMAND[0].endsWith(".exe");
    const line = COMMAND.map((word) => /\W/.test(word) ? `"${word}"` : word).join(" ");
    const [program, ...args] = shell ? [line] : COMMAND;
    return queue = queue.then(() => run(program, args, { shell, limit: LIMIT_MS }, event));
  }

  function eventFor(id, event, fields) {
    let root = id;
    while (sessions.get(root)?.parentID) root = sessions.get(root).parentID;
    const { directory: cwd = directory, title } = sessions.get(root) ?? {};
    return {
      agent: "opencode",
      event,
      providerSession: root,
      subagent: root === id ? undefined : id,
      cwd,
      title: title?.startsWith("New session - ") ? undefined : title,
      pid: process.pid,
      ...fields,
    };
  }

  function start(id, source) {
    const { providerSession } = eventFor(id);
    if (started.has(providerSession)) return starting;
    started.add(providerSession);
    return starting = send(providerSession, "start", { source, terminal: hasTerminal() });
  }

  // Runs the user's own commands for an event, and resolves to their replies.
  function runCommands(name, event) {
    const lines = hookFiles.flatMap((file) => parsed(() => readText(file))[name] ?? []);
    const options = { shell: true, cwd: directory, limit: 3 * LIMIT_MS };
    return Promise.all([...new Set(lines)].map((line) => run(line, [], options, event)));
  }

  // Sends an event, runs the user's own commands for it, and returns all text for the model.
  async function send(id, name, fields) {
    if (!id) return "";
    const event = eventFor(id, name, fields);
    const own = await tell(event);
    const replies = await runCommands(name, event);
    return [own, ...replies].map((reply) => parsed(() => reply).context).filter(Boolean).join(
      "\n\n",
    );
  }

  // A resume has no event: its first sign is a session that was never announced.
  async function meet(id) {
    if (id && !sessions.has(id)) {
      const found = await client?.session?.get({ path: { id } }).catch(() => {});
      sessions.set(id, found?.data ?? {});
    }
    if (id) await start(id, "resume");
  }

  // Nothing tells that the user has left a session, and it finishes its turn. So it ends once it is idle.
  async function retireLeft() {
    if (IS_SERVER || !current) return;
    const atWork = [...busy].map((id) => eventFor(id).providerSession);
    for (const id of started) {
      if (id === current || atWork.includes(id) || !prompted.has(id)) continue;
      started.delete(id);
      await send(id, "end", { reason: "switched" });
    }
  }

  // opencode shows a session's dialogs one at a time, in the order in which they came.
  function ask(sessionID, id, fields) {
    const waiting = [...dialogs.get(sessionID) ?? [], { id, fields }];
    dialogs.set(sessionID, waiting);
    return waiting.length === 1 && send(sessionID, "permission", fields);
  }

  function answered({ sessionID, requestID }) {
    const waiting = (dialogs.get(sessionID) ?? []).filter(({ id }) => id !== requestID);
    dialogs.set(sessionID, waiting);
    return waiting.length
      ? send(sessionID, "permission", waiting[0].fields)
      : tell(eventFor(sessionID, "tool", { mute: true }));
  }

  const BUS = {
    "session.created"({ info }) {
      sessions.set(info.id, info);
      return start(info.id, "startup");
    },
    "session.updated": ({ info }) => sessions.set(info.id, info),
    "permission.asked": ({ id, sessionID, permission, patterns, metadata }) =>
      ask(sessionID, id, {
        asks: [permission, patterns?.join(", ")].filter(Boolean).join(": "),
        tool: {
          name: permission,
          args: { command: metadata?.command, filePath: filesIn(metadata) },
        },
      }),
    "permission.replied": answered,
    "question.asked": ({ id, sessionID, questions }) =>
      ask(sessionID, id, { asks: questions?.map(({ question }) => question).join(" ") }),
    "question.replied": answered,
    "question.rejected": answered,
    "session.error"({ sessionID, error }) {
      if (error?.name === "MessageAbortedError") return;
      problems.set(sessionID, error?.data?.message ?? error?.name ?? "The turn failed");
    },
    async "session.idle"({ sessionID }) {
      busy.delete(sessionID);
      dialogs.delete(sessionID);
      await send(sessionID, "stop", { problem: problems.get(sessionID) });
      await retireLeft();
    },
    "session.compacted": ({ sessionID }) => send(sessionID, "compact"),
  };

  const hooks = {
    event: ({ event }) => BUS[event.type]?.(event.properties),
    async "chat.message"({ sessionID }, { message, parts }) {
      busy.add(sessionID);
      problems.delete(sessionID);
      await meet(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.length ? typed.map((part) => part.text).join("\n") : undefined;
      const text = await send(sessionID, "prompt", { prompt });
      if (started.has(sessionID)) prompted.add(current = sessionID);
      await retireLeft();
      // Parts are kept in the order of their ids.
      const id = (parts.at(-1)?.id ?? "prt_") + Math.random().toString(36).slice(2, 6);
      if (text) {
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },
    async "command.execute.before"({ sessionID, command }) {
      await meet(sessionID);
      await send(sessionID, "activity", { skill: command });
    },
    async "tool.execute.after"({ sessionID, tool, args }, result) {
      const event = { tool: { name: tool, args } };
      if (dialogs.get(sessionID)?.length) event.asking = true;
      // A result of another shape has no place for text, so nothing may be spent on it.
      if (typeof result?.output !== "string") {
        return tell(eventFor(sessionID, "tool", { ...event, mute: true }));
      }
      const text = await send(sessionID, "tool", event);
      if (text) result.output += "\n\n" + text;
    },
    async dispose() {
      const ids = [...started];
      started.clear();
      for (const id of ids) await send(id, "end", { reason: "exit", terminal: hasTerminal() });
    },
  };

  // `cleat open --say` on a resume. What this process starts must not say it again.
  const { id, text } = parsed(() => process.env.CLEAT_SAY);
  delete process.env.CLEAT_SAY;
  if (id) {
    client?.session?.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } })
      .catch(() => {});
  }

  // A throw in a callback would fail the user's prompt.
  const guard = (hook) => async (...args) => {
    try {
      await hook(...args);
    } catch {
      // There is nobody to tell.
    }
  };
  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guard(hook)])),
    // Here a throw is how a call is denied.
    async "tool.execute.before"({ sessionID, tool: name }, { args } = {}) {
      const event = eventFor(sessionID, "tool", {
        tool: { name, args, phase: "before" },
        mute: true,
      });
      const replies = await runCommands("before-tool", event);
      const reasons = replies.map((reply) => parsed(() => reply).deny).filter(Boolean);
      if (reasons.length) throw new Error(reasons.join("\n\n"));
    },
  };
};
