import { tellJob, type Told } from "../../jobs/tell.ts";
import { usage } from "../../system/error.ts";
import { decodeUtf8, printable, printableWithTabs } from "../../system/text.ts";
import { command, required, text, timeSpan } from "../command.ts";
import { enterJobs } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { receiptOf } from "../receipt.ts";
import { forward } from "../hosts/forward.ts";

async function readStdin(): Promise<string> {
  return decodeUtf8("stdin", await new Response(Deno.stdin.readable).bytes()).trimEnd();
}

function describe(job: string, told: Told): string[] {
  const { reply } = told;
  if (reply !== undefined) {
    return reply.split(/\r?\n/).map(printableWithTabs);
  }
  return [printable(receiptOf(job, told))];
}

export const tell = command<{ wait: boolean; timeout?: number }, [string, string?]>({
  brief: "Send a message to a running agent",
  usage: ["<job> <text> [flags]"],
  details:
    "The agent must have started after `cleat install --messages`. The receipt is `delivered` if the agent has taken the message, `queued` if it is busy and gets the message next, or `held` if it cannot be woken and gets the message with your next prompt.",
  examples: [
    'cleat tell fix-auth "Also cover the expired token"',
    'cleat tell fix-auth "What is left?" --wait --timeout 10m',
    "git diff | cleat tell review -",
  ],
  args: [required(episodeArg), text("text", "The message, or - to read it from stdin")],
  trailing: true,
  flags: {
    wait: { brief: "Wait for the agent's answer, and print it" },
    timeout: timeSpan("Give up after this long, such as 10m"),
  },
  async far(context, job, words, _job, given) {
    const input = given === "-" ? await readStdin() : undefined;
    await forward(context, job, ["tell", ...words], { input });
  },
  async run(context, { wait, timeout: timeoutMs }, job, given) {
    const words = [...given === undefined ? [] : [given], ...context.trailing ?? []];
    if (words.length !== 1) throw usage("Give the message as one argument, or - for stdin");
    const stateDir = await enterJobs(context);
    const message = given === "-" ? context.asked?.input ?? await readStdin() : words[0];
    const told = await tellJob(stateDir, job, message, { wait, timeoutMs }, context.warn);
    context.result(told, () => describe(job, told));
  },
});
