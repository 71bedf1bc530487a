// `install` leaves a line of the user's as it is, so the user must hear what it lacks for `--rules`.
import type { Adapter } from "../../agents/adapter.ts";
import { someOf } from "../../base/text.ts";
import { adviceAmong, adviceOn } from "./advice.ts";
import { isSecondEntry, leavesOutReads } from "./entries.ts";
import { type Program, runsCleat, wordsIn } from "./hook_command.ts";
import { type Handler, handlersIn } from "./hooks_file.ts";
import { JsonDocument } from "./json_edit.ts";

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
  const eventsWhereAll = (lacks: (handler: Handler) => boolean) =>
    [...Map.groupBy(lines, ({ event }) => event)].flatMap(([event, all]) =>
      all.every(lacks) ? event : []
    );
  const silent = eventsWhereAll(({ command }) => !adviceAmong(wordsIn(command)).rules);
  const [sparing] = eventsWhereAll((handler) => leavesOutReads(document, wiring, handler));
  const steps = [
    ...silent.length ? [`add --rules after \`hook ${name}\` on ${someOf(silent)}`] : [],
    ...sparing ? [`delete the matcher on ${sparing}, which leaves out reads`] : [],
  ];
  return steps.length ? `In the lines that are your own, ${steps.join(", and ")}` : undefined;
}
