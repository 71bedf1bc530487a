import { usage } from "../../system/error.ts";
import { HOOK_FLAGS } from "../../hook/flags.ts";
import { choice, command, type Parameter, required, text } from "../command.ts";

// Hook commands run from `hook_mode.ts`. These declarations give them help and completions.

const shared = {
  noJson: true,
  run(): never {
    throw usage("A hook command must be the first argument");
  },
};

function flagsOf(name: string): Record<string, Parameter<string>> {
  return Object.fromEntries(
    Object.entries(HOOK_FLAGS[name]).map(([flag, [value, brief]]) => [
      flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
      !value
        ? { brief }
        : value.includes("|")
        ? choice(value.split("|"), brief)
        : text(value, brief),
    ]),
  );
}

const SILENCE = "It always exits 0. Failures go to cleat.log, and with CLEAT_DEBUG=1 to stderr.";

export const hook = command<Record<string, string>>({
  ...shared,
  brief: "Record an agent's event",
  details:
    "Reads the agent's event on stdin. `cleat install` wires this for you. Any other lower-case word is a home-made agent, which sends cleat's own event JSON.\n" +
    SILENCE,
  examples: [
    `echo '{"event":"prompt","providerSession":"job-7"}' | cleat hook builder`,
    "cleat hook claude --provider-session job-7 --event end </dev/null",
  ],
  args: [required(text("agent", "Who is calling"))],
  flags: flagsOf("hook"),
});

const NO_BLOCKING =
  "Never wrap a hook that blocks: CMD's exit status and decisions do not reach the agent.";

export const once = command<Record<string, string>>({
  ...shared,
  brief: "Say a text once per context window",
  details:
    "A context window is what one model can see, until it is compacted. The text is said again after a compaction, and when --text or --file changes. CMD gets the hook's input on stdin and prints the text. It does not run once the text has been said.\n" +
    `${NO_BLOCKING}\n${SILENCE}`,
  usage: ["<key> [--per window|conversation] (--text T | --file F | --check | -- CMD...)"],
  examples: ["cleat once style --file docs/STYLE.md", "cleat once recent -- git log --oneline -5"],
  args: [required(text("key", "A word of your choice, under which cleat remembers the text"))],
  flags: flagsOf("once"),
});

export const offer = command<Record<string, string>>({
  ...shared,
  brief: "Suggest skills to the model, each only once",
  details: "CMD gets the hook's input on stdin, and prints one candidate on each line:\n" +
    '  {"id": "pdf", "confidence": 0.9, "text": "Use the pdf skill."}\n' +
    `${NO_BLOCKING}\n${SILENCE}`,
  usage: ["[--high 0.8] -- CMD..."],
  examples: ["cleat offer -- ./recommend.sh"],
  flags: flagsOf("offer"),
});
