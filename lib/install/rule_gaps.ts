// `install` leaves a line of the user's as it is, so the user must hear what it lacks for `--rules`.
import type { Adapter } from "../agents/adapter.ts";
import { someOf } from "../system/text.ts";
import { adviceAmong, adviceOn } from "./hook_options.ts";
import { isSecondEntry } from "./entries.ts";
import { isInstalled, type Program, redirectsReply, runsCleat, wordsIn } from "./hook_command.ts";
import { type Handler, handlersIn } from "./hooks_file.ts";
import { JsonDocument } from "../system/json_document.ts";

const MATCH_ALL: unknown[] = [undefined, "", "*", ".*"];

function hasRules({ command }: Handler): boolean {
  return adviceAmong(wordsIn(command)).rules;
}

/** The events on which a config file's text runs cleat with `--rules`. */
export function eventsWithRules(
  { name, wiring }: Adapter,
  path: string,
  text: string,
  program: Program,
): string[] {
  if (wiring.kind !== "hooks") return [];
  return handlersIn(new JsonDocument(path, text), wiring)
    .filter((handler) => runsCleat(handler.command, name, program) && hasRules(handler))
    .map(({ event }) => event);
}

/** What the user must change in a config file's text, if rules cannot arrive on each of their events. */
export function ruleGaps(
  { name, wiring }: Adapter,
  path: string,
  text: string,
  program: Program,
): string | undefined {
  if (wiring.kind !== "hooks") return undefined;
  const document = new JsonDocument(path, text);
  const wanted = adviceAmong(["--rules"]);
  const lines = handlersIn(document, wiring).filter((handler) =>
    runsCleat(handler.command, name, program) && adviceOn(wanted, wiring, handler.event).length &&
    !isSecondEntry(document, wiring, handler)
  );
  const isUsers = (handler: Handler) => !isInstalled(handler, name, program);
  const step = (what: string, lacks: (handler: Handler) => boolean) => {
    const events = [...Map.groupBy(lines, ({ event }) => event)].flatMap(([event, all]) =>
      all.some(isUsers) && all.every(lacks) ? event : []
    );
    return events.length ? [`${what} on ${someOf(events)}`] : [];
  };
  const steps = [
    ...step(`add --rules after each \`hook ${name}\``, (handler) => !hasRules(handler)),
    ...step(
      "delete the matcher",
      ({ event, owner }) =>
        event !== wiring.moments.prompt && !MATCH_ALL.includes(document.get([...owner, "matcher"])),
    ),
    ...step("delete the redirection of stdout", ({ command }) => redirectsReply(command, name)),
  ];
  return steps.length ? `In the lines that are your own, ${steps.join(", and ")}` : undefined;
}
