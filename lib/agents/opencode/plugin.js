// Written by `cleat install`, which replaces any change to this file.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import process from "node:process";

const COMMAND = ["cleat", "hook", "opencode"];
const LIMIT_MS = 10_000;

// What each tool's argument is called in opencode, and in cleat's event JSON.
const TOOLS = {
  skill: ["name", "skill"],
  read: ["filePath", "file"],
  bash: ["command", "command"],
};

// Resolves to the program's stdout, or to "" if it fails.
function run(program, args, options, event) {
  return new Promise((done) => {
    const child = spawn(program, args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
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
    child.on("error", () => finish("")).on("close", (code) => finish(code === 0 ? output : ""));
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => "");
}

const readText = (file) => new TextDecoder().decode(readFileSync(file));

// For a patch, `filepath` is a list for people to read.
function filesIn({ files, filepath } = {}) {
  return files?.flatMap(({ filePath, movePath }) => movePath ? [filePath, movePath] : filePath) ??
    filepath;
}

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
  const hookFiles = [new URL("../cleat-hooks.json", import.meta.url)]
    .concat(
      [worktree, directory].filter(Boolean).map((dir) => dir + "/.opencode/cleat-hooks.json"),
    );
  // opencode does not wait for bus events, so a queue keeps them in order.
  let queue = Promise.resolve();

  function tell(event) {
    const shell = COMMAND[0].endsWith(".cmd");
    const [program, ...args] = COMMAND.map((word) => shell ? '"' + word + '"' : word);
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
    if (started.has(providerSession)) return;
    started.add(providerSession);
    return tell(eventFor(providerSession, "start", { source }));
  }

  // Sends an event, runs the user's own commands for it, and returns all text for the model.
  async function send(id, name, fields) {
    if (!id) return "";
    const event = eventFor(id, name, fields);
    const lines = hookFiles.flatMap((file) => parsed(() => readText(file))[name] ?? []);
    const own = await tell(event);
    const options = { shell: true, cwd: directory, limit: 3 * LIMIT_MS };
    const replies = await Promise.all(
      [...new Set(lines)].map((line) => run(line, [], options, event)),
    );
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

  const BUS = {
    "session.created"({ info }) {
      sessions.set(info.id, info);
      return start(info.id, "startup");
    },
    "session.updated": ({ info }) => sessions.set(info.id, info),
    "permission.asked": ({ sessionID, permission, patterns, metadata }) =>
      send(sessionID, "permission", {
        asks: [permission, patterns?.join(", ")].filter(Boolean).join(": "),
        tool: {
          name: permission,
          args: { command: metadata?.command, filePath: filesIn(metadata) },
        },
      }),
    "permission.replied": ({ sessionID }) => tell(eventFor(sessionID, "tool", { mute: true })),
    "session.idle": ({ sessionID }) => send(sessionID, "stop"),
    "session.compacted": ({ sessionID }) => send(sessionID, "compact"),
  };

  const hooks = {
    event: ({ event }) => BUS[event.type]?.(event.properties),
    async "chat.message"({ sessionID }, { message, parts }) {
      await meet(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.length ? typed.map((part) => part.text).join("\n") : undefined;
      const text = await send(sessionID, "prompt", { prompt });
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
      const [argument, field] = Object.hasOwn(TOOLS, tool) ? TOOLS[tool] : [];
      const event = { ...field && { [field]: args?.[argument] }, tool: { name: tool, args } };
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
      for (const id of ids) await send(id, "end", { reason: "exit" });
    },
  };

  // A throw in a callback would fail the user's prompt.
  const guard = (hook) => async (...args) => {
    try {
      await hook(...args);
    } catch {
      // There is nobody to tell.
    }
  };
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guard(hook)]));
};
