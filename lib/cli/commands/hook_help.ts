import { command, required, text } from "../command.ts";
import { usage } from "../hook_args.ts";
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
  },
});
