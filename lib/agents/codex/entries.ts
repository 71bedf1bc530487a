import { tryJson } from "../../system/schema.ts";
import { objectOf } from "../common/client_files.ts";
import {
  answered,
  entry,
  goal,
  objectsOf,
  plan,
  textsOf,
  told,
  unescaped,
} from "../common/entries.ts";
import { type Payload, WAKE_UP } from "../protocol.ts";
import type { TranscriptEntry, TranscriptFormat } from "../transcript.ts";

/** The client writes these in the user's name. */
const OWN =
  /^(<(environment_context|user_instructions|user_shell_command|turn_aborted|subagent_notification|hook_prompt|codex_internal_context)\b|# AGENTS\.md instructions for )/;
/** An editor puts its open files before the prompt. */
const EDITOR_NOTE =
  /^\s*# (Context from my IDE setup|Files mentioned by the user):[^]*?## My request for Codex:\s*/;
/** An approval that clears the context begins the next conversation with the plan. */
const PLAN_OPENING = /^A previous agent produced the plan below .*\n+/;

function promptIn(content: unknown, at: unknown): TranscriptEntry[] {
  const text = textsOf(content).filter((each) => !OWN.test(each.trimStart())).join("\n");
  if (text === WAKE_UP) return [];
  return PLAN_OPENING.test(text)
    ? plan(text.replace(PLAN_OPENING, ""), at)
    : entry("user", text.replace(EDITOR_NOTE, ""), at);
}

/** Either the shell's line, or a program and its arguments. */
function commandIn(command: unknown, at: unknown): TranscriptEntry[] {
  const words = [command].flat();
  return entry(
    "command",
    /^(-l?c|-Command|\/c)$/.test(String(words.at(-2))) ? words.at(-1) : words.join(" "),
    at,
  );
}

/** Files from before `history_mode` have an event where later ones have an item with the same fields. */
function entriesOfEvent(event: Payload, at: unknown): TranscriptEntry[] {
  switch (event.type) {
    case "item_completed":
      return entriesOfEvent(objectOf(event.item), at);
    case "UserMessage":
    case "user_message":
      return promptIn(event.content ?? event.message, at);
    case "AgentMessage":
    case "agent_message":
      return entry("assistant", textsOf(event.content ?? event.message).join("\n"), at);
    case "Plan":
      return plan(event.text, at);
    case "thread_goal_updated":
      return goal(objectOf(event.goal).objective, at);
    case "CommandExecution":
    case "exec_command_end":
      return event.source === "user_shell" || event.status === "declined"
        ? []
        : commandIn(event.command, at);
    case "FileChange":
    case "patch_apply_end":
      return event.status !== "completed" && !event.success
        ? []
        : Object.entries(objectOf(event.changes))
          .flatMap(([path, change]) => entry("edit", objectOf(change).move_path ?? path, at));
    case "verified_answer":
      return answered(
        objectsOf(event.questions).map((
          { question, answer },
        ) => [String(question).split("\n")[0], answer]),
        at,
      );
    default:
      return [];
  }
}

/** What went to and from the model. The store passes it on only from a file that lacks the event. */
function entriesOfCall(call: Payload, at: unknown): TranscriptEntry[] {
  const parsed = (json: unknown) => objectOf(tryJson(String(json)));
  if (call.type === "function_call_output") {
    const pairs = Object.entries(objectOf(parsed(call.output).answers))
      .map(([id, each]) => [id, [objectOf(each).answers].flat().join("\n")]);
    return answered(pairs, at);
  }
  if (call.name === "apply_patch") {
    const patch = String(call.input ?? parsed(call.arguments).input);
    const paths = patch.match(/(?<=^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ).+/gm) ?? [];
    return paths.flatMap((path) => entry("edit", path, at));
  }
  const { command, cmd } = objectOf(call.action ?? parsed(call.arguments));
  return commandIn(command ?? cmd, at);
}

/** Hooks' text is a developer's message, or at the end of a turn a prompt in XML. */
function toldIn({ role, content }: Payload, at: unknown): TranscriptEntry[] {
  if (role === "developer") return told(content, at);
  const xml = textsOf(content).filter((text) => role === "user" && text.startsWith("<hook_prompt"));
  return told(unescaped(xml.join("\n")).replaceAll("&amp;", "&"), at);
}

function entriesIn({ type, timestamp: at, payload }: Payload): TranscriptEntry[] {
  const item = objectOf(payload);
  if (type !== "response_item") return entriesOfEvent(item, at);
  return item.type === "message" ? toldIn(item, at) : entriesOfCall(item, at);
}

export const transcriptFormat: TranscriptFormat = {
  turnLines:
    /"type": ?"(?:UserMessage|AgentMessage|user_message|agent_message|Plan|thread_goal_updated|verified_answer)"|\[cleat message /,
  emptyLines:
    /"type": ?"(?:session_meta|turn_context|world_state|(?:thread|task|turn|token)_\w+)"|"role": ?"developer"|<environment_context>|<user_(?:instructions|shell_command)>|"user_shell"|# AGENTS\.md/,
  entriesIn,
};
