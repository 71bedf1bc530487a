import type { HooksWiring } from "../../agents/wiring.ts";
import { isObject } from "../../base/schema.ts";
import { shellOf } from "../../base/shell.ts";
import { hookCommand, isInstalled, type Program, runsCleat } from "./hook_command.ts";
import type { JsonDocument, JsonPath } from "./json_edit.ts";

export interface Handler {
  event: string;
  command: string;
  /** The path of the handler, and the field in it that holds the command. */
  path: JsonPath;
  field: string;
}

const COMMAND_FIELDS = ["command", "bash", "powershell"];

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Every command handler in a hooks file, in order. */
export function handlersIn(document: JsonDocument): Handler[] {
  const hooks = document.get(["hooks"]);
  const visit = (event: string, entry: unknown, path: JsonPath): Handler[] => {
    if (!isObject(entry)) return [];
    const field = COMMAND_FIELDS.find((name) => typeof entry[name] === "string");
    if (field) return [{ event, command: entry[field] as string, path, field }];
    return itemsOf(entry.hooks).flatMap((inner, i) => visit(event, inner, [...path, "hooks", i]));
  };
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, entries]) =>
    itemsOf(entries).flatMap((entry, i) => visit(event, entry, ["hooks", event, i]))
  );
}

/** Adds cleat to `events`, and points its earlier entries at `program`. */
export function addHooks(
  document: JsonDocument,
  agent: string,
  wiring: HooksWiring,
  program: Program,
  events: string[],
): void {
  const shell = wiring.shell ?? shellOf(Deno.build.os);
  const commandFor = (event: string) => hookCommand(program, agent, wiring, event, shell);
  for (const [key, value] of Object.entries(wiring.required ?? {})) {
    if (document.get([key]) === undefined) document.append([], value, key);
  }
  const existing = handlersIn(document).filter(({ command }) => runsCleat(command, agent, program));
  for (const { event, command, path, field } of existing) {
    const isOutdated = isInstalled(command, agent, program) && command !== commandFor(event);
    if (isOutdated) document.replace([...path, field], commandFor(event));
  }
  document.ensure(["hooks"], "object");
  for (const event of events) {
    if (existing.some((handler) => handler.event === event)) continue;
    const handler = wiring.handler(commandFor(event), event, shell);
    document.ensure(["hooks", event], "array");
    const group = { matcher: wiring.matchers?.[event], hooks: [handler] };
    // Always last: an agent may remember its approvals by position.
    document.append(["hooks", event], wiring.grouped ? group : handler);
  }
}

/** Removes the entries that `install` wrote, and the containers that this leaves empty. */
export function removeHooks(
  document: JsonDocument,
  agent: string,
  program: Program,
  onlyEvents?: string[],
): void {
  for (const { event, command, path } of handlersIn(document).reverse()) {
    if (!isInstalled(command, agent, program) || onlyEvents?.includes(event) === false) continue;
    document.remove(path);
    const isInGroup = path.length > 3;
    if (isInGroup && document.isBlank(path.slice(0, -1))) document.remove(path.slice(0, 3));
    for (const parent of [["hooks", event], ["hooks"]]) {
      if (document.isBlank(parent)) document.remove(parent);
    }
  }
}
