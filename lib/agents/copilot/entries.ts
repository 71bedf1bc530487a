import { yaml } from "../../state/yaml.ts";
import { Failure, messageOf } from "../../system/error.ts";
import { objectOf } from "../common/client_files.ts";
import {
  answered,
  entry,
  goal,
  isMail,
  objectsOf,
  plan,
  refusal,
  told,
} from "../common/entries.ts";
import { textOf } from "../common/payload.ts";
import type { Payload } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

const PLAN_FILE = /[\\/]session-state[\\/][^\\/]+[\\/]plan\.md$/;
const REFUSED = /^The user rejected this tool call\.(?: User feedback: ([^]*))?/;

function promptIn(
  { content, source, isAutopilotContinuation }: Payload,
  at: unknown,
): TranscriptEntry[] {
  if (source === "autopilot-objective") {
    return goal(textOf(content)?.replace(/^Autopilot objective: /, ""), at);
  }
  if (isMail(content)) return [];
  // Any other source is a skill, another agent or the client.
  return isAutopilotContinuation || (source && source !== "user") ? [] : entry("user", content, at);
}

function entriesOfCall({ toolName, arguments: input }: Payload, at: unknown): TranscriptEntry[] {
  const { command, summary, path, file_text: text } = objectOf(input);
  if (toolName === "exit_plan_mode" || toolName === "task_complete") {
    return entry("assistant", summary, at);
  }
  return PLAN_FILE.test(String(path)) ? plan(text, at) : entry("command", command, at);
}

/** What the user did in a dialog: the review of a plan, or the answer to a question. */
function entriesOfResponse(response: Payload, at: unknown): TranscriptEntry[] {
  const { planContent, feedback, message, question, content, answer } = response;
  const answers = Object.values(objectOf(content ?? { answer })).filter((each) =>
    each !== undefined
  );
  return [
    ...plan(planContent, at),
    ...entry("user", feedback, at),
    ...answers.length ? answered([[message ?? question, answers.join(", ")]], at) : [],
  ];
}

function entriesIn({ type, agentId, data, timestamp: at }: Payload): TranscriptEntry[] {
  const { content, response, error, fileEdits, transformedContent, hookType, output } = objectOf(
    data,
  );
  switch (agentId ? undefined : type) {
    case "user.message":
      return [...promptIn(objectOf(data), at), ...told(transformedContent ?? content, at)];
    // The text of any other hook becomes part of a prompt.
    case "hook.end":
      return /^postToolUse/i.test(String(hookType))
        ? told(objectOf(output).additionalContext, at)
        : [];
    case "assistant.message":
      return entry("assistant", content, at);
    case "human_response.recorded":
      return entriesOfResponse(objectOf(response), at);
    case "tool.execution_start":
      return entriesOfCall(objectOf(data), at);
    case "tool.execution_complete": {
      const refused = String(objectOf(error).message).match(REFUSED);
      return refused ? refusal(refused[1], at) : objectsOf(fileEdits)
        .flatMap(({ path }) => PLAN_FILE.test(String(path)) ? [] : entry("edit", path, at));
    }
    default:
      return [];
  }
}

export const transcriptFormat: TranscriptFormat = {
  turnLines:
    /"type": ?"(?:(?:user|assistant)\.message|human_response\.recorded)"|"toolName": ?"(?:exit_plan_mode|task_complete)"|plan\.md"|"The user rejected this tool call|\[cleat message /,
  emptyLines: /"type": ?"(?:session|system|hook|model|tool)\./,
  entriesIn,
};

/** `workspace.yaml` lies beside the transcript, and has the title and the directory. */
export function parseWorkspace(path: string, text = ""): Payload {
  try {
    return objectOf(yaml.parse(text || "{}"));
  } catch (error) {
    throw new Failure("unreadable", `Cannot read ${path}: ${messageOf(error)}`, { cause: error });
  }
}

export function titleIn({ name, summary }: Payload): string | undefined {
  return textOf(name) ?? textOf(summary);
}
