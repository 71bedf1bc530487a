import { lastAnswer } from "../../conversations/answer.ts";
import { conversationsFor } from "../../jobs/caller.ts";
import { printableWithTabs } from "../../system/text.ts";
import { command, required } from "../command.ts";
import { callerOf } from "../job_args.ts";
import { episodeArg } from "../parameters.ts";
import { forward } from "../hosts/forward.ts";

export const last = command<object, [string]>({
  brief: "Print a job's last answer",
  details: "It also works after the job has ended, or has been merged or handed over.",
  examples: ["cleat last fix-auth", "cleat wait fix-auth && cleat last fix-auth --json"],
  args: [required(episodeArg)],
  far: (context, job, words) => forward(context, job, ["last", ...words]),
  async run(context, _flags, which) {
    context.enter("episodes");
    const answer = await lastAnswer(await conversationsFor(callerOf(context)), which, context.note);
    context.result(
      answer,
      () => answer.text.split(/\r?\n/).map(printableWithTabs),
    );
  },
});
