// Drives each client's interactive interface. What a client is doing is learnt from its screen,
// the mock model or a file, and never from cleat, which is on trial.

import { readText } from "../../lib/system/files.ts";
import { endProcesses } from "../../lib/system/end_processes.ts";
import { readProcessTable } from "../../lib/system/processes.ts";
import { sleep } from "../../lib/system/time.ts";
import { until } from "../support/box.js";
import { Terminal } from "../support/terminal.js";
import { SHORT_LIST } from "./short_list.js";

/** Clients take a key that comes right after a paste, or a new dialog, for part of it or a slip. */
const KEY_GUARD_MS = 400;

function editJson(box, path, edit) {
  const file = JSON.parse(readText(`${box.home}/${path}`));
  edit(file);
  box.write(`${box.home}/${path}`, JSON.stringify(file, null, 2));
}

const codexConfig = (box) => `${box.home}/.codex/config.toml`;

export function setCodexFeature(box, name, value) {
  box.write(codexConfig(box), `features.${name} = ${value}\n${readText(codexConfig(box))}`);
}

const CHOICES = ["Postgres", "SQLite"];
const options = CHOICES.map((label) => ({ label, description: `Use ${label}` }));
const questions = (question, more) => ({
  questions: [{ question, header: "Database", options, ...more }],
});

/**
 * `ready`, `busy` and `dialog` match the screen at the prompt, in a turn and in a permission dialog.
 * `shell` and `question` are turns for the model. `prepare` makes both of them ask the user.
 */
export const INTERFACES = {
  claude: {
    prepare: (box) =>
      editJson(box, ".claude/settings.json", (file) => file.permissions.ask = ["Bash"]),
    ready: /manual mode on/,
    busy: /esc to interrupt/,
    dialog: /Do you want to proceed/,
    shell: (command) => ({ tool: "Bash", input: { command } }),
    question: (text) => ({
      tool: "AskUserQuestion",
      input: questions(text, { multiSelect: false }),
    }),
    clear: "/clear",
    exit: "/exit",
  },
  codex: {
    prepare: (box) => setCodexFeature(box, "default_mode_request_user_input", true),
    async greet(box, terminal) {
      if (readText(codexConfig(box)).includes("trusted_hash")) return;
      await terminal.waitFor(/Trust all and continue/);
      // It drops the keys that come as the dialog opens.
      await until("the choice", async () => {
        await sleep(KEY_GUARD_MS);
        if (/› 2\. Trust all/.test(await terminal.screen())) return true;
        await terminal.keys("2");
      });
      await terminal.keys("Enter");
      await until("the approval", () => readText(codexConfig(box)).includes("trusted_hash"));
    },
    ready: /mock-model default/,
    busy: /esc to interrupt/,
    dialog: /Would you like to run/,
    shell: (cmd) => ({
      tool: "exec_command",
      input: {
        cmd,
        sandbox_permissions: "require_escalated",
        justification: "May I?",
        yield_time_ms: 30_000,
      },
    }),
    question: (text) => ({ tool: "request_user_input", input: questions(text, { id: "db" }) }),
    clear: "/clear",
    exit: "/quit",
  },
  gemini: {
    ready: /Type your message|Shift\+Tab to accept edits/,
    busy: /esc to cancel|Executing Hook/i,
    dialog: /Allow once/,
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    question: (text) => ({ tool: "ask_user", input: questions(text, { type: "choice" }) }),
    clear: "/clear",
    exit: "/quit",
  },
  copilot: {
    ready: /Manual Approval/,
    busy: /Working.* esc /,
    confirmsEscape: /esc again/i,
    dialog: /Do you want to run/,
    shell: (command) => ({
      tool: "bash",
      input: { command, description: "Run it", initial_wait: 120 },
    }),
    question: (message) => ({
      tool: "ask_user",
      input: {
        message,
        requestedSchema: { properties: { database: { type: "string", enum: CHOICES } } },
      },
    }),
    clear: "/clear",
    exit: "/exit",
  },
  opencode: {
    prepare: (box) =>
      editJson(box, ".config/opencode/opencode.json", (file) => file.permission = { bash: "ask" }),
    ready: /ctrl\+p commands/,
    busy: /esc (again to )?interrupt/,
    dialog: /Permission required/,
    confirmsEscape: /again to interrupt/,
    shell: (command) => ({ tool: "bash", input: { command } }),
    question: (text) => ({ tool: "question", input: questions(text) }),
    clear: "/new",
    exit: "/exit",
  },
};

/** The pids of `root` and of all below it, but for the shared servers, which outlive a terminal. */
function family(root) {
  const table = readProcessTable(true);
  const isBelow = (pid) => {
    const process = table.get(pid);
    if (!process || / app-server | serve --service/.test(process.command)) return false;
    return pid === root || isBelow(process.parent);
  };
  return [...table.keys()].filter(isBelow);
}

function gone(pids) {
  return until(`the end of ${pids}`, () => {
    const table = readProcessTable();
    return !pids.some((pid) => table.has(pid));
  });
}

let answers = 0;

/** One client in one pane. */
class Client {
  #model;

  constructor(agent, model, terminal) {
    this.#model = model;
    this.agent = agent;
    this.ui = INTERFACES[agent] ?? SHORT_LIST[agent].ui;
    this.terminal = terminal;
  }

  async pids() {
    return family(await this.terminal.pid());
  }

  /** Waits until it is at its prompt, with no turn and no dialog. */
  atPrompt() {
    const { ready, busy, dialog } = this.ui;
    return this.terminal.waitFor({
      test: (screen) => ready.test(screen) && !busy.test(screen) && !dialog.test(screen),
      toString: () => `the prompt of ${this.agent}`,
    });
  }

  async press(key) {
    await sleep(KEY_GUARD_MS);
    await this.terminal.keys(key);
  }

  async type(text) {
    await this.atPrompt();
    // A turn that was cancelled may have put its prompt back.
    await this.terminal.keys("C-u");
    await this.terminal.keys("-l", text);
    await this.terminal.waitFor(new RegExp(text));
    await this.press("Enter");
  }

  /** Sends a prompt, which the model answers with `turns`, and waits until the model has it. */
  async prompt(text, ...turns) {
    const model = this.#model;
    const before = model.requests.length;
    model.script = turns;
    await this.type(text);
    await this.terminal.waitFor({
      test: () => model.requests.length > before,
      toString: () => `the request for ${text}`,
    });
  }

  /** Runs a whole turn. */
  async say(text) {
    const answer = `answer-${++answers}-end`;
    await this.prompt(text, { text: answer });
    await this.answered(answer);
  }

  async answered(text) {
    await this.terminal.waitFor(new RegExp(text));
    await this.atPrompt();
  }

  async interrupt() {
    await this.terminal.waitFor(this.ui.busy);
    await this.press("Escape");
    if (this.ui.confirmsEscape) {
      await this.terminal.waitFor(this.ui.confirmsEscape);
      await this.terminal.keys("Escape");
    }
    await this.atPrompt();
  }

  /** Starts a new conversation in the same process. */
  async clear() {
    await this.type(this.ui.clear);
    await this.terminal.waitFor({
      test: (screen) => !/answer-\d+-end/.test(screen),
      toString: () => "a clear screen",
    });
  }

  /** Leaves by its own command, and gives the exit status of the pane's line. */
  async exit() {
    await this.type(this.ui.exit);
    return Number((await this.terminal.waitFor(/exited-\d+/)).match(/exited-(\d+)/)[1]);
  }

  /** Closes its pane, and waits for the end of what ran there. */
  async close() {
    const pids = await this.pids();
    await this.terminal.close();
    await gone(pids);
  }
}

/** A tmux server with clients in its windows. Nothing that they started outlives it. */
export class Desk {
  #box;
  #model;
  #server;

  constructor(box, model) {
    this.#box = box;
    this.#model = model;
  }

  /** Runs `line` in a new window, which stays and shows its exit status. */
  async run(line) {
    this.#server ??= await Terminal.start(this.#box);
    return await this.#server.window(`${line}; echo exited-$?; exec cat`);
  }

  /** The agent in a window that cleat has opened. */
  client(agent, window) {
    return new Client(agent, this.#model, this.#server.sibling(window));
  }

  /** Runs `line`, which starts `agent`, in a new window, and waits for its prompt or for `screen`. */
  async start(agent, line = agent, screen) {
    const terminal = await this.run(line);
    const client = new Client(agent, this.#model, terminal);
    await client.ui.greet?.(this.#box, terminal);
    await (screen ? terminal.waitFor(screen) : client.atPrompt());
    return client;
  }

  async #hangUp() {
    if (!this.#server) return [];
    const tmux = readProcessTable().get(await this.#server.pid()).parent;
    const pids = family(tmux);
    await this.#server[Symbol.asyncDispose]();
    this.#server = undefined;
    return pids;
  }

  /** `tmux kill-server`, and the end of what ran there. */
  async kill() {
    await gone(await this.#hangUp());
  }

  async [Symbol.asyncDispose]() {
    const pids = await this.#hangUp();
    // Codex's daemon runs from a copy in the scratch home, and its updater outlives `daemon stop`.
    const daemon = `${this.#box.home}/.codex/packages/`;
    await endProcesses(({ pid, command }) => pids.includes(pid) || command.startsWith(daemon));
  }
}
