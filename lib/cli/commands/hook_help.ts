import { usage } from "../../base/error.ts";
import { choice, command, required, text } from "../command.ts";
import { sessionFlag } from "../parameters.ts";

// Hook commands run from `hook_mode.ts`. These declarations give them help and completions.

const shared = {
  noJson: true,
  run(): never {
    throw usage("A hook command must be the first argument");
  },
};

const eventFlag = text("NAME", "The event, where the payload does not name it");
const SILENCE = "It always exits 0. Failures go to cleat.log, and with CLEAT_DEBUG=1 to stderr.";

export const hook = command<Record<string, string>>({
  ...shared,
  brief: "Record an agent's event (a hook command)",
  details: "Reads the agent's payload on stdin. `cleat install` wires this for you. Any other\n" +
    "lower-case word is a home-made agent, which sends cleat's own event JSON.\n" + SILENCE,
  examples: [
    `echo '{"event":"prompt","providerSession":"job-7"}' | cleat hook builder`,
    "cleat hook claude --provider-session job-7 --event end </dev/null",
  ],
  args: [required(text("agent", "Who is calling"))],
  flags: {
    event: eventFlag,
    providerSession: {
      ...sessionFlag,
      brief: "Use this id. With no payload, the event is a start",
    },
    pid: text("PID", "The agent's process, so that cleat sees when it dies"),
    collisions: { brief: "Tell the agent when another has just edited the same file" },
    rules: { brief: "Send the project's rules. The hook then reads the project too" },
    loads: text("F,...", "With --rules: what your own settings make the agent load"),
  },
});

const wrapperFlags = {
  agent: text("A", "Who is calling, where the payload does not show it"),
  event: eventFlag,
  timeout: text("SECONDS", "How long CMD may take (default 10)"),
};

const NO_BLOCKING =
  "Never wrap a hook that blocks: CMD's exit status and decisions do not reach the agent.";

export const once = command<Record<string, string>>({
  ...shared,
  brief: "Say a text once per context window (a hook command)",
  details:
    "Says it again after a compaction, and when --text or --file changes. CMD gets the payload\n" +
    "on stdin and prints the text. It does not run once the key is spent.\n" +
    `${NO_BLOCKING}\n${SILENCE}`,
  usage: ["<key> [--per window|conversation] (--text T | --file F | --check | -- CMD...)"],
  examples: ["cleat once style --file docs/STYLE.md", "cleat once recent -- git log --oneline -5"],
  args: [required(text("key", "What the text is called in the ledger"))],
  flags: {
    text: text("T", "The text"),
    file: text("F", "A file with the text, relative to the project's root"),
    check: { brief: "Print `first` if the key was unspent, and spend it" },
    per: choice(["window", "conversation"], "With conversation, it is never said again"),
    ...wrapperFlags,
  },
});

export const offer = command<Record<string, string>>({
  ...shared,
  brief: "Pass on a recommender's new suggestions (a hook command)",
  details: "CMD gets the payload on stdin, and prints one candidate on each line:\n" +
    '  {"id": "pdf", "confidence": 0.9, "text": "Use the pdf skill."}\n' +
    `${NO_BLOCKING}\n${SILENCE}`,
  usage: ["[--high 0.8] -- CMD..."],
  examples: ["cleat offer -- ./recommend.sh"],
  flags: {
    high: text("C", "The confidence that earns a second showing (default 0.8)"),
    ...wrapperFlags,
  },
});
