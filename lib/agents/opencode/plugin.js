// Written by `cleat install`, which replaces any change to this file.
// `reporter` tells cleat what happens. `server` feeds it from opencode 1, and `setup` from opencode 2.
import { existsSync, realpathSync, statSync, watch } from "node:fs";
import process from "node:process";
import { fileURLToPath } from "node:url";
import {
  callCleat,
  commandsIn,
  hasTerminal,
  LIMIT_MS,
  parsed,
  run,
  runLines,
  succeeds,
} from "../common/plugin.js";

const COMMAND = ["cleat", "hook", "opencode"];
// One begins each message of `cleat tell`.
const MARKS = /\[cleat message \w+/g;

// A throw in a callback would fail the user's prompt.
const guard = (hook) => async (...args) => {
  try {
    await hook(...args);
  } catch {
    // There is nobody to tell.
  }
};

const SELF = fileURLToPath(import.meta.url);
const COMMANDS_FILE = fileURLToPath(new URL("../cleat-hooks.json", import.meta.url));

// `lookUp` gives a session's `parentID`, `directory` and `title`, and `isNew` if it has had no turn.
// `clientOf` gives the process in which the user has it, as `{ pid, hasTerminal(), isHeadless }`, if
// that is known. `submit` gives a session a prompt, and `notify` shows the person a line.
// With `isShared` that process has many users, so a prompt in one session does not leave another.
function reporter({ major, directory, worktree, lookUp, clientOf, isShared, submit, notify }) {
  const sessions = new Map();
  const started = new Set();
  const busy = new Set();
  const dialogs = new Map();
  // Each prompted session's pid, and each pid's session of the last prompt.
  const prompted = new Map();
  const current = new Map();
  // The project's commands run only through the project's plugin, which it is for opencode to load.
  const unwired = [worktree, directory].filter(Boolean).find((dir) =>
    existsSync(dir + "/.opencode/cleat-hooks.json") &&
    !existsSync(dir + "/.opencode/plugins/cleat.js")
  );
  // Each session's watch on its bell, and the prompt that this plugin is sending it.
  const watchers = new Map();
  const submitted = new Map();
  // The marks of the messages that cleat has handed over, until opencode has stored them.
  const unconfirmed = new Set();
  let starting;
  // opencode does not wait for bus events, so a queue keeps them in order.
  let queue = Promise.resolve();

  function tell(event) {
    return queue = queue.then(async () => {
      const reply = await callCleat(COMMAND, event);
      for (const mark of reply.match(MARKS) ?? []) unconfirmed.add(mark);
      return reply;
    });
  }

  function rootOf(id) {
    const parent = sessions.get(id)?.parentID;
    return parent ? rootOf(parent) : id;
  }

  const isBusy = (root) => [...busy].some((id) => rootOf(id) === root);

  function eventFor(id, event, fields) {
    const root = rootOf(id);
    const { directory: cwd = directory, title } = sessions.get(root) ?? {};
    return {
      agent: "opencode",
      major,
      event,
      providerSession: root,
      subagent: root === id ? undefined : id,
      cwd,
      title: title?.startsWith("New session - ") ? undefined : title,
      pid: clientOf(root)?.pid,
      ...fields,
    };
  }

  function linesFor(name, warn = () => {}) {
    if (unwired) {
      warn(`cleat: the hooks in ${unwired} need \`cleat install opencode --scope project\``);
    }
    return commandsIn(COMMANDS_FILE, name, warn);
  }

  // Runs the user's own commands for an event, and resolves to their replies.
  function runCommands(name, event) {
    const id = event.providerSession;
    // Once for each turn is enough.
    const warn = (text) =>
      name === "prompt" &&
      (clientOf(id)?.isHeadless ? console.error(text) : guard(notify)(id, text));
    return runLines(linesFor(name, warn), name, directory, event);
  }

  // Sends an event, runs the user's own commands for it, and returns all text for the model.
  async function send(id, name, fields) {
    if (!id) return "";
    const event = eventFor(id, name, fields);
    // A command may send the agent back, so cleat hears of the end only after them.
    const early = event.ownEnd && linesFor(name).length > 0 && await runCommands(name, event);
    // The user may have begun the next turn meanwhile.
    if (early && busy.has(id)) return "";
    const own = await tell(event);
    const replies = await (early || runCommands(name, event));
    const { notice } = parsed(() => own);
    if (notice && !event.ownEnd) await guard(notify)(id, notice);
    return [own, ...replies]
      .map((reply) => parsed(() => reply)[event.ownEnd ? "goOn" : "context"])
      .filter(Boolean).join("\n\n");
  }

  // A headless run exits as soon as its session is idle, and would leave another prompt unread.
  const takesPrompts = (id) => started.has(id) && !clientOf(id)?.isHeadless;

  async function startTurn(id, text) {
    busy.add(id);
    submitted.set(id, text);
    try {
      // A transcript shows a message, whose heading names its sender, but no hook's words.
      await submit(id, text, text.match(MARKS) ? undefined : { typed: "" });
    } catch (error) {
      submitted.delete(id);
      await stop(id, `opencode refused a prompt from cleat: ${error?.message ?? error}`);
    }
  }

  // While a session works, the replies to its events bring the messages.
  let collecting = Promise.resolve();
  const collect = (id) =>
    collecting = collecting.then(guard(async () => {
      if (!watchers.has(id) || !takesPrompts(id) || isBusy(id)) return;
      const reply = await tell(eventFor(id, "mail", { take: true }));
      const { text } = parsed(() => reply);
      if (text) await startTurn(id, text);
    }));

  const listen = guard(async (id) => {
    if (!COMMAND.includes("--messages") || watchers.has(id) || !takesPrompts(id)) return;
    const reply = await tell(eventFor(id, "mail"));
    const { bell } = parsed(() => reply);
    if (!bell || watchers.has(id)) return;
    watchers.set(id, watch(bell, { persistent: false }, () => collect(id)).on("error", () => {}));
  });

  function stopListening(id) {
    watchers.get(id)?.close();
    watchers.delete(id);
  }

  // `isOwnEnd` is false after Esc, a refused dialog or a failure.
  async function stop(id, problem, isOwnEnd) {
    busy.delete(id);
    dialogs.delete(id);
    const ownEnd = isOwnEnd && !problem && takesPrompts(id);
    // Until the reply is here, a ring must not start a turn with later messages.
    const stopping = send(id, "stop", { problem, ownEnd });
    collecting = collecting.then(guard(async () => {
      const text = await stopping;
      if (text && ownEnd) await startTurn(id, text);
    }));
    if (await stopping && ownEnd) return;
    // Nothing rings when a subagent is the last to stop.
    if (rootOf(id) !== id) collect(rootOf(id));
    await retireLeft();
  }

  function start(id, source) {
    const root = rootOf(id);
    if (started.has(root)) return starting;
    started.add(root);
    return starting = send(root, "start", { source, terminal: clientOf(root)?.hasTerminal() });
  }

  function end(id, reason) {
    if (!started.delete(id)) return;
    stopListening(id);
    return send(id, "end", { reason, terminal: clientOf(id)?.hasTerminal() });
  }

  async function learn(id) {
    if (sessions.has(id)) return;
    const session = await lookUp(id).catch(() => {}) ?? {};
    sessions.set(id, session);
    if (session.parentID) await learn(session.parentID);
  }

  // A resume has no event: its first sign is a session that was never announced.
  async function meet(id) {
    if (!id) return;
    await learn(id);
    const session = sessions.get(id);
    const source = session.isNew ? "startup" : "resume";
    session.isNew = false;
    await start(id, source);
  }

  // Nothing tells that the user has left a session, and it finishes its turn. So it ends once it is idle.
  async function retireLeft() {
    if (isShared) return;
    for (const [id, pid] of prompted) {
      if (pid && current.get(pid) !== id && !isBusy(id)) await end(id, "switched");
    }
  }

  return {
    sessions,
    started,
    busy,
    isBusy,
    learn,
    meet,
    start,
    end,
    send,
    stop,
    stopListening,
    isSubmitted: (id, prompt) => prompt !== undefined && submitted.get(id) === prompt,
    // `text` is something that opencode has put into the conversation.
    stored(id, text) {
      const marks = String(text).match(MARKS)?.filter((mark) => unconfirmed.delete(mark));
      return marks?.length && tell(eventFor(id, "mail", { received: marks.join("\n") }));
    },
    async prompt(id, fields) {
      busy.add(id);
      if (this.isSubmitted(id, fields.prompt)) {
        submitted.delete(id);
        // The user has not typed it, nor come back to this session.
        return await send(id, "prompt", { ...fields, prompt: undefined });
      }
      await meet(id);
      // A message waits behind an open dialog, also behind a subagent's.
      const asking = [...dialogs].some(([other, open]) => open.length && rootOf(other) === id);
      const text = await send(id, "prompt", { ...fields, ...asking && { asking } });
      if (started.has(id)) {
        const pid = clientOf(id)?.pid;
        prompted.set(id, pid);
        current.set(pid, id);
        await listen(id);
      }
      await retireLeft();
      return text;
    },
    // Both versions take a throw for a denial.
    async beforeTool(id, name, args) {
      const event = eventFor(id, "tool", { tool: { name, args, phase: "before" }, mute: true });
      const replies = await runCommands("before-tool", event);
      const reasons = replies.map((reply) => parsed(() => reply).deny).filter(Boolean);
      if (reasons.length) throw new Error(reasons.join("\n\n"));
    },
    // Nothing may be spent on a result that has no place for text.
    async afterTool(id, tool, takesText) {
      const fields = { tool, ...dialogs.get(id)?.length && { asking: true } };
      const text = await send(id, "tool", { ...fields, ...!takesText && { mute: true } });
      return takesText ? text : "";
    },
    // opencode shows a session's dialogs one at a time, in the order in which they came.
    ask(id, request, fields) {
      const waiting = [...dialogs.get(id) ?? [], { request, fields }];
      dialogs.set(id, waiting);
      return waiting.length === 1 && send(id, "permission", fields);
    },
    answered(id, done) {
      const waiting = (dialogs.get(id) ?? []).filter(({ request }) => request !== done);
      dialogs.set(id, waiting);
      if (waiting.length) return send(id, "permission", waiting[0].fields);
      return tell(eventFor(id, "tool", { mute: true }));
    },
  };
}

const permission = (name, subjects, args) => ({
  asks: [name, subjects?.join(", ")].filter(Boolean).join(": "),
  tool: { name, args },
});

// For a patch, `filepath` is a list for people to read.
function filesIn({ files, filepath } = {}) {
  return files?.flatMap(({ filePath, movePath }) => movePath ? [filePath, movePath] : filePath) ??
    filepath;
}

// opencode 1 runs the plugin in the process that the user has started.
// deno-lint-ignore require-await -- a plugin must return a promise
async function server({ client, directory, worktree } = {}) {
  const own = {
    pid: process.pid,
    hasTerminal,
    isHeadless: process.argv.includes("run"),
  };
  // Each session's agent and model. A prompt without them would leave plan mode, for one.
  const choices = new Map();
  // The sessions whose last message is a whole answer.
  const complete = new Set();
  const cleat = reporter({
    major: 1,
    directory,
    worktree,
    lookUp: async (id) => (await client?.session?.get({ path: { id } }))?.data,
    clientOf: () => own,
    isShared: process.argv.some((word) => ["serve", "web", "acp"].includes(word)),
    submit: (id, text, metadata) =>
      client.session.promptAsync({
        path: { id },
        body: { ...choices.get(id), parts: [{ type: "text", text, metadata }] },
        throwOnError: true,
      }),
    notify: (_id, message) => client.tui.showToast({ body: { message, variant: "info" } }),
  });
  const problems = new Map();
  // The calls that no hook has denied, until they end.
  const running = new Set();
  const answered = ({ sessionID, requestID }) => cleat.answered(sessionID, requestID);

  const BUS = {
    "session.created"({ info }) {
      cleat.sessions.set(info.id, info);
      return cleat.start(info.id, "startup");
    },
    "session.updated": ({ info }) => cleat.sessions.set(info.id, info),
    "permission.asked"({ id, sessionID, permission: name, patterns, metadata }) {
      const args = { command: metadata?.command, filePath: filesIn(metadata) };
      return cleat.ask(sessionID, id, permission(name, patterns, args));
    },
    "permission.replied": answered,
    "question.asked": ({ id, sessionID, questions }) =>
      cleat.ask(sessionID, id, { asks: questions?.map(({ question }) => question).join(" ") }),
    "question.replied": answered,
    "question.rejected": answered,
    "session.error"({ sessionID, error }) {
      if (error?.name === "MessageAbortedError") return;
      const problem = error?.data?.message ?? error?.name ?? "The turn failed";
      // Some errors come after the turn's end.
      if (!cleat.busy.has(sessionID)) return cleat.stop(sessionID, problem);
      problems.set(sessionID, problem);
    },
    "message.updated"({ info: { sessionID, role, finish, error } }) {
      if (role !== "assistant") return;
      if (finish && finish !== "tool-calls" && !error) complete.add(sessionID);
      else complete.delete(sessionID);
    },
    "message.part.updated"({ part: { callID, sessionID, text, tool: name, state } }) {
      if (state?.status !== "error") return cleat.stored(sessionID, text ?? state?.output);
      // No callback follows a call that has failed. After Esc it must not look like more work.
      if (!running.delete(callID) || !cleat.busy.has(sessionID)) return;
      const tool = { name, args: state.input, result: state.error, failed: true };
      return cleat.afterTool(sessionID, tool, false);
    },
    "session.idle": ({ sessionID }) =>
      cleat.stop(sessionID, problems.get(sessionID), complete.delete(sessionID)),
    "session.compacted"({ sessionID }) {
      // A full window is reported as an error, and the turn goes on from here.
      problems.delete(sessionID);
      return cleat.send(sessionID, "compact");
    },
  };

  const hooks = {
    event: ({ event }) => BUS[event.type]?.(event.properties),
    async "chat.message"({ sessionID, variant }, { message, parts }) {
      choices.set(sessionID, { agent: message?.agent, model: message?.model, variant });
      problems.delete(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.length
        ? typed.map((part) => part.metadata?.typed || part.text).join("\n")
        : undefined;
      const text = await cleat.prompt(sessionID, { prompt });
      // Parts are kept in the order of their ids.
      const id = (parts.at(-1)?.id ?? "prt_") + Math.random().toString(36).slice(2, 6);
      if (text) {
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },
    async "command.execute.before"({ sessionID, command, arguments: words }, { parts } = {}) {
      // opencode stores the command's template as the user's words, and not what was typed.
      const template = parts?.find((part) => part.type === "text");
      const typed = `/${command} ${words ?? ""}`.trim();
      if (template) template.metadata = { ...template.metadata, typed };
      await cleat.meet(sessionID);
      await cleat.send(sessionID, "activity", { skill: command });
    },
    async "tool.execute.after"({ sessionID, callID, tool: name, args }, result) {
      running.delete(callID);
      const takesText = typeof result?.output === "string";
      const text = await cleat.afterTool(sessionID, {
        name,
        args,
        result: result?.output ?? result?.content,
      }, takesText);
      if (text) result.output += "\n\n" + text;
    },
    async dispose() {
      for (const id of cleat.started) await cleat.end(id, "exit");
    },
  };

  // `cleat open --say` on a resume. What this process starts must not say it again.
  const { id, text } = parsed(() => process.env.CLEAT_SAY);
  delete process.env.CLEAT_SAY;
  if (id) {
    client?.session?.promptAsync({ path: { id }, body: { parts: [{ type: "text", text }] } })
      .catch(() => {});
  }

  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guard(hook)])),
    async "tool.execute.before"({ sessionID, callID, tool }, { args } = {}) {
      await cleat.beforeTool(sessionID, tool, args);
      running.add(callID);
    },
  };
}

// The system notes a terminal's last input only every eight seconds.
const TYPED_MS = 12_000;
const WATCH_MS = 500;

const outputOf = (program, ...args) => run(program, args, { limit: LIMIT_MS }, {});

// The opencode processes that are no servers.
async function clientProcesses() {
  const list = await outputOf("ps", "-A", "-o", "pid=", "-o", "tty=", "-o", "args=");
  const lines = list.matchAll(
    /^ *(\d+) +(\S+) +(?:\/(?:\S| (?![/-]))*\/|\S*\/)?opencode2?(?:\.exe)?( .*)?$/gm,
  );
  return [...lines].filter(([, , , args = ""]) => !/^ (serve|service|api)\b/.test(args))
    .map(([, pid, tty, args = ""]) => ({
      pid: Number(pid),
      hasTerminal: () => existsSync("/dev/" + tty),
      isHeadless: / run( |$)/.test(args.replace(/ --prompt[= ].*/, "")),
      mayHavePrompted: () =>
        args.startsWith(" run") ||
        Date.now() - statSync("/dev/" + tty, { throwIfNoEntry: false })?.atimeMs < TYPED_MS,
    }));
}

async function directoryOf(pid) {
  const link = `/proc/${pid}/cwd`;
  if (existsSync(link)) return realpathSync(link);
  return (await outputOf("lsof", "-a", "-d", "cwd", "-Fn", "-p", `${pid}`)).match(/^n(.*)/m)?.[1];
}

// The shared service does not say who has sent a prompt. It is the one opencode in the directory,
// or of several the one whose terminal has just had input. Where that leaves a doubt, there is none.
async function findSender(directory) {
  const here = [];
  for (const client of await clientProcesses()) {
    if (await directoryOf(client.pid) === realpathSync(directory)) here.push(client);
  }
  const senders = here.length > 1 ? here.filter((client) => client.mayHavePrompted()) : here;
  return senders.length === 1 ? senders[0] : undefined;
}

// opencode 2 runs the plugin in a server, once for each directory. That is a service which all
// terminals share and which outlives them, or with `--standalone` a child of the user's process.
async function setup(context) {
  // opencode 1 calls this too, with less in the context.
  if (!context?.session?.hook) return;
  const { directory, project } = context.location;
  const isPrivate = process.argv.includes("--stdio");
  // The service has the environment of whoever came first, and is no part of that launch.
  if (!isPrivate) delete process.env.CLEAT_TICKET;
  const parent = isPrivate &&
    ((await clientProcesses()).find(({ pid }) => pid === process.ppid) ??
      { pid: process.ppid, hasTerminal() {} });
  const clients = new Map();
  const cleat = reporter({
    major: 2,
    directory,
    worktree: project?.directory,
    async lookUp(sessionID) {
      const { parentID, location, title, time } = await context.session.get({ sessionID });
      return { parentID, title, directory: location.directory, isNew: !time.idle };
    },
    clientOf: (id) => parent || clients.get(id),
    submit: (sessionID, text, metadata) => context.session.prompt({ sessionID, text, metadata }),
    notify: (sessionID, text) =>
      context.session.synthetic({ sessionID, text, description: text, resume: false }),
  });

  // Sessions whose terminal has gone while the service finishes their turn, each with its end's reason.
  const abandoned = new Map();
  function follow(id, client) {
    clients.set(id, client);
    abandoned.delete(id);
    const timer = setInterval(
      guard(async () => {
        if (clients.get(id) !== client) return clearInterval(timer);
        if (succeeds(() => process.kill(client.pid, 0))) return;
        const ending = cleat.end(id, "exit");
        clients.delete(id);
        await ending;
        if (!ending || !cleat.isBusy(id)) return;
        abandoned.set(id, client.hasTerminal() ? "exit" : "interrupted");
        await cleat.prompt(id, { mute: true });
      }),
      WATCH_MS,
    );
    timer.unref?.();
  }

  await context.session.hook(
    "prompt",
    guard(async ({ sessionID, prompt }) => {
      await cleat.learn(sessionID);
      const isOwn = cleat.isSubmitted(sessionID, prompt.text);
      if (!isOwn && !isPrivate && !cleat.sessions.get(sessionID).parentID) {
        const sender = await findSender(directory).catch(() => {});
        if (sender) follow(sessionID, sender);
      }
      // The reply's text goes before the prompt, where later messages would overtake this one.
      const text = await cleat.prompt(sessionID, { prompt: prompt.text, mute: isOwn || undefined });
      for (const { id } of prompt.skills ?? []) {
        await cleat.send(sessionID, "activity", { skill: id });
      }
      if (text) await context.session.synthetic({ sessionID, text, resume: false });
    }),
  );
  await context.tool.hook(
    "execute.before",
    ({ sessionID, tool, input }) => cleat.beforeTool(sessionID, tool, input),
  );
  await context.tool.hook(
    "execute.after",
    guard(async ({ sessionID, tool: name, input: args, result, error }) => {
      // A call that has failed has no result.
      const ending = result
        ? { result: result.content }
        : { result: error?.message ?? error, failed: true };
      const text = await cleat.afterTool(
        sessionID,
        { name, args, ...ending },
        Array.isArray(result?.content),
      );
      if (text) result.content = [...result.content, { type: "text", text }];
    }),
  );

  async function stop({ sessionID, error }, isOwnEnd) {
    const problem = error && (error.message || "The turn failed");
    await cleat.stop(sessionID, problem, isOwnEnd && !abandoned.has(sessionID));
    for (const [id, reason] of abandoned) {
      if (!cleat.isBusy(id) && abandoned.delete(id)) await cleat.end(id, reason);
    }
  }
  const answered = ({ sessionID, requestID, id }) => cleat.answered(sessionID, requestID ?? id);
  const BUS = {
    "session.renamed": ({ sessionID, title }) => cleat.sessions.get(sessionID).title = title,
    // A turn may begin with no prompt, as when a background command ends.
    "session.execution.started": ({ sessionID }) =>
      !cleat.busy.has(sessionID) && cleat.prompt(sessionID, { mute: true }),
    "session.execution.succeeded": (fields) => stop(fields, true),
    "session.execution.interrupted": stop,
    "session.execution.failed": stop,
    "permission.asked"({ id, sessionID, action, resources }) {
      const args = action === "shell" ? { command: resources?.join("; ") } : { path: resources };
      return cleat.ask(sessionID, id, permission(action, resources, args));
    },
    "permission.replied": answered,
    "form.created"({ id, sessionID, title, fields }) {
      const asks = fields?.map((field) => field.description ?? field.title).join(" ") || title;
      return cleat.ask(sessionID, id, { asks });
    },
    "form.replied": answered,
    "form.cancelled": answered,
    "session.inbox.enqueued": ({ sessionID, item }) => cleat.stored(sessionID, item.payload?.text),
    "session.tool.success": ({ sessionID, content }) =>
      cleat.stored(sessionID, content?.at(-1)?.text),
    "session.compaction.ended": ({ sessionID }) => cleat.send(sessionID, "compact"),
    "session.deleted": ({ sessionID }) => cleat.end(sessionID, "exit"),
  };
  const listening = new AbortController();
  guard(async () => {
    for await (const { type, data } of context.event.subscribe({ signal: listening.signal })) {
      const fields = data?.form ?? data;
      // The events of other directories come here too.
      if (BUS[type] && cleat.sessions.has(fields?.sessionID)) guard(BUS[type])(fields);
    }
  })();

  // The service also unloads a plugin while terminals stay open. Those are still followed.
  return guard(async () => {
    listening.abort();
    for (const id of cleat.started) cleat.stopListening(id);
    for (const id of cleat.started) if (!clients.has(id)) await cleat.end(id, "exit");
  });
}

// opencode 2 loads only one plugin with an id, and the user and a project may both have this one.
const id = /[\\/]\.opencode[\\/]/.test(SELF) ? "cleat-project" : "cleat";

export default { id, server, setup };
