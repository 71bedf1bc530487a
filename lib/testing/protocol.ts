import type { Mock } from "../agents/mock.ts";
import { adapterOf, adapters } from "../agents/all.ts";
import { objectOf } from "../agents/common/client_files.ts";
import { textOf } from "../agents/common/payload.ts";
import type { Moment } from "../agents/wiring.ts";
import { Failure, quoted, usage } from "../system/error.ts";
import { resolve } from "../system/path.ts";
import { tryJson } from "../system/schema.ts";

/** The agents that can be played. */
export const AGENTS: readonly string[] = adapters.flatMap(({ name, mock }) => mock ? name : []);

/** What a hook's reply does in the agent. */
export interface Outcome {
  /** What the model is told, or `""`. */
  text: string;
  /** Why the tool call does not run, or `null` if it does. */
  denied: string | null;
}

/** What an event is about. An event of a tool needs one of `read`, `edit` and `shell`. */
export interface PayloadOptions extends CallOptions {
  /** The conversation's id. */
  session?: string;
  /** Where the agent works. By default the current directory. */
  cwd?: string;
  /** What the user typed. */
  prompt?: string;
  /** The file that is read, from `cwd`. */
  read?: string;
  /** The file that is edited, from `cwd`. */
  edit?: string;
  /** The command line that is run. */
  shell?: string;
}

/** What a tool call writes, and how it ends. */
export interface CallOptions {
  /** The new text of an edit. */
  written?: string;
  /** What the tool gives back, or its error. */
  result?: string;
  /** The call fails. Codex does not tell its hooks. */
  failed?: boolean;
}

export function mockOf(agent: string): Mock {
  const mock = adapterOf(agent)?.mock;
  if (mock) return mock;
  throw new Failure("unknown_agent", `There are no payloads of ${quoted(agent)}`, {
    fix: `Use one of ${AGENTS.join(", ")}`,
  });
}

/** What `agent` puts on a hook's stdin at that moment. */
export function payloadOf(
  agent: string,
  moment: Moment | "compact",
  options: PayloadOptions = {},
): Record<string, unknown> {
  const { session = "session-1", prompt = "", written, result, failed } = options;
  const cwd = resolve(options.cwd ?? ".");
  const kinds = (["read", "edit", "shell"] as const).filter((kind) => options[kind] !== undefined);
  if (kinds.length !== Number(moment.endsWith("-tool"))) {
    throw usage("An event of a tool needs one of read, edit and shell, and another takes none");
  }
  const [tool] = kinds.map((kind) => ({
    kind,
    written,
    result,
    failed,
    argument: kind === "shell" ? options.shell! : resolve(cwd, options[kind]!),
  }));
  return mockOf(agent).payload({ moment, session, cwd, prompt, tool });
}

/** What `agent` makes of a hook's stdout. Only one JSON object, in that agent's shape, counts. */
export function readReply(agent: string, moment: Moment, stdout: string): Outcome {
  if (moment === "stop") {
    return { text: textOf(mockOf(agent).sentBack(objectOf(tryJson(stdout)))) ?? "", denied: null };
  }
  const { text, denied } = mockOf(agent).read(objectOf(tryJson(stdout)), moment);
  return { text: textOf(text) ?? "", denied: moment === "before-tool" && textOf(denied) || null };
}
