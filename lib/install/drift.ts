// Wiring is desired state. `install` and `uninstall` apply its differences from a hooks file, and
// `doctor` reports them. Only the entries that `install` wrote are ever changed.
import type { Adapter } from "../agents/adapter.ts";
import type { HooksWiring } from "../agents/wiring.ts";
import { adviceAmong, adviceWords, withoutAdvice } from "./hook_options.ts";
import { entriesOn, type Entry, isSecondEntry, leavesOutReads } from "./entries.ts";
import {
  fromProgram,
  handlerFor,
  isInstalled,
  type Program,
  runsCleat,
  shortcoming,
  stateDirIn,
  withStateDir,
  wordsIn,
} from "./hook_command.ts";
import { addHandler, type Handler, handlersIn, removeHandler, sharesGroup } from "./hooks_file.ts";
import type { JsonDocument } from "../system/json_document.ts";

/** What one agent's file should hold. */
export interface Desired {
  adapter: Adapter;
  wiring: HooksWiring;
  program: Program;
  events: string[];
}

export interface Difference {
  event: string;
  /** `command`: it starts another cleat, or with other flags. `setting`: a matcher or a time limit. */
  kind: "missing" | "surplus" | "command" | "setting";
  /** What is wrong, for people. */
  detail: string;
  repair(): void;
}

/** The events on which the file has an entry that `install` wrote. */
export function installedEvents(
  document: JsonDocument,
  { adapter, wiring, program }: Omit<Desired, "events">,
): string[] {
  return handlersIn(document, wiring).filter((handler) =>
    isInstalled(handler, adapter.name, program)
  )
    .map(({ event }) => event);
}

function fieldsFor({ adapter, wiring, program }: Desired, event: string): Record<string, unknown> {
  return handlerFor(program, adapter.name, wiring, event);
}

function matcherDrift(
  document: JsonDocument,
  wiring: HooksWiring,
  handler: Handler,
  wanted: string | undefined,
): Difference[] {
  const { event, path, owner } = handler;
  const found = document.get([...owner, "matcher"]);
  // These all match everything.
  if (
    wanted === undefined ? found === undefined || found === "" || found === "*" : found === wanted
  ) return [];
  const repair = () => {
    if (!sharesGroup(document, handler)) return document.set([...owner, "matcher"], wanted);
    // The matcher is the other handlers' too.
    addHandler(document, wiring, event, document.get(path) as object, wanted);
    removeHandler(document, handler);
  };
  return [{ event, kind: "setting", detail: changed("matcher", found, wanted), repair }];
}

function changed(field: string, found: unknown, wanted: unknown): string {
  const had = found === undefined ? `no ${field}` : `${field} ${JSON.stringify(found)}`;
  return `had ${had}, and needs ${JSON.stringify(wanted) ?? "none"}`;
}

/** Fields that cleat does not write are the user's, and stay. */
function fieldDrift(
  document: JsonDocument,
  desired: Desired,
  { event, path, command }: Handler,
): Difference[] {
  const program = withStateDir(desired.program, stateDirIn(command));
  return Object.entries(fieldsFor({ ...desired, program }, event)).flatMap(
    ([field, wanted]): Difference[] => {
      const found = document.get([...path, field]);
      if (found === wanted) return [];
      const repair = () => document.set([...path, field], wanted);
      if (typeof wanted !== "string" || !runsCleat(wanted, desired.adapter.name, desired.program)) {
        return [{ event, kind: "setting", detail: changed(field, found, wanted), repair }];
      }
      const missed = found && shortcoming(String(found), wanted);
      if (missed) {
        return [{ event, kind: "setting", detail: `a command that does not ${missed}`, repair }];
      }
      if (withoutAdvice(String(found)) === withoutAdvice(wanted)) {
        const [had, wants] = [String(found), wanted].map((line) =>
          adviceWords(adviceAmong(wordsIn(line))).join(" ") || "no flag"
        );
        return [{ event, kind: "command", detail: `had ${had}, and needs ${wants}`, repair }];
      }
      // Without the event's name, the entries of one file all tell the same.
      const old = withoutAdvice(fromProgram(String(found))).replace(` --event ${event}`, "");
      return [{
        event,
        kind: found ? "command" : "setting",
        detail: found ? `the command ${old}` : `no ${field}`,
        repair,
      }];
    },
  );
}

/** How the file differs from what is desired. Repaired in this order, none moves another's entry. */
export function differences(document: JsonDocument, desired: Desired): Difference[] {
  const { adapter: { name }, wiring, program, events } = desired;
  const wired = handlersIn(document, wiring).filter(({ command }) =>
    runsCleat(command, name, program)
  );
  const own = wired.filter((handler) => isInstalled(handler, name, program));
  const { rules } = program.advice ?? adviceAmong(wired.flatMap(({ command }) => wordsIn(command)));
  // A line of the user's keeps its matcher, and so still needs the entry for skills beside it.
  const isSparing = (!rules && !program.isShared) ||
    wired.some((handler) => !own.includes(handler) && leavesOutReads(document, wiring, handler));
  const entries = events.flatMap((event) => entriesOn(wiring, event, isSparing));
  const serves = (handler: Handler, { event, fields }: Entry) =>
    handler.event === event && isSecondEntry(document, wiring, handler) === !!fields;
  const ofEntries = own.toReversed().flatMap((handler): Difference[] => {
    const { event } = handler;
    const entry = entries.find((each) => serves(handler, each));
    if (entry && own.find((other) => serves(other, entry)) === handler) {
      return [
        ...fieldDrift(document, desired, handler),
        ...matcherDrift(document, wiring, handler, entry.matcher),
      ];
    }
    const written = { ...fieldsFor(desired, event), ...wiring.sparesReads?.skills.fields };
    const added = Object.keys(document.get(handler.path)!).filter((field) => !(field in written));
    const detail = (entry ? "a second entry" : "an entry that cleat does not need") +
      (added.length ? `, with its ${added.join(" and ")}` : "");
    return [{ event, kind: "surplus", detail, repair: () => removeHandler(document, handler) }];
  });
  const [usual] = [...Map.groupBy(own, ({ command }) => stateDirIn(command))].sort(([, a], [, b]) =>
    b.length - a.length
  );
  const fresh = { ...desired, program: withStateDir(program, usual?.[0]) };
  // A line that a person wrote serves as well, unless cleat's own has left it the reads.
  const isServed = (entry: Entry) =>
    wired.some((handler) => serves(handler, entry)) ||
    (!!entry.fields && !own.some(({ event }) => event === entry.event) &&
      wired.some(({ event }) => event === entry.event));
  const missing = entries.filter((entry) => !isServed(entry))
    .map(({ event, matcher, fields }): Difference => ({
      event,
      kind: fields ? "setting" : "missing",
      detail: fields && wired.length ? "no entry for the reads of skills" : "no entry",
      repair: () =>
        addHandler(document, wiring, event, { ...fieldsFor(fresh, event), ...fields }, matcher),
    }));
  // Added first, so that `hooks` never falls empty on the way and loses its place in the file.
  return [...missing, ...ofEntries];
}

/** One line for each detail, with the events that it holds for. */
export function describeDifferences(found: Difference[]): string[] {
  return [...Map.groupBy(found, ({ detail }) => detail)].map(([detail, same]) =>
    `${[...new Set(same.map(({ event }) => event))].sort().join(", ")}: ${detail}`
  );
}
