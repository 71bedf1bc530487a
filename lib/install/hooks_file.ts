// The entries of a hooks file: what it holds now.
import type { HooksWiring } from "../agents/wiring.ts";
import { isObject } from "../system/schema.ts";
import type { JsonDocument, JsonPath } from "../system/json_document.ts";

export interface Handler {
  event: string;
  command: string;
  /** With those for other systems. */
  commands: string[];
  path: JsonPath;
  /** The object that holds its matcher: its group, or else the handler itself. */
  owner: JsonPath;
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Every command handler in a hooks file, in order. */
export function handlersIn(
  document: JsonDocument,
  { commandFields = ["command"] }: HooksWiring,
): Handler[] {
  const hooks = document.get(["hooks"]);
  const visit = (event: string, entry: unknown, path: JsonPath): Handler[] => {
    if (!isObject(entry)) return [];
    const commands = commandFields.map((name) => entry[name]).filter((value) =>
      typeof value === "string"
    );
    if (commands.length) {
      return [{ event, command: commands[0], commands, path, owner: path.slice(0, 3) }];
    }
    return itemsOf(entry.hooks).flatMap((inner, i) => visit(event, inner, [...path, "hooks", i]));
  };
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, entries]) =>
    itemsOf(entries).flatMap((entry, i) => visit(event, entry, ["hooks", event, i]))
  );
}

/** Whether other handlers share the group, and with it the matcher. */
export function sharesGroup(document: JsonDocument, { path }: Handler): boolean {
  return path.length > 3 && itemsOf(document.get(path.slice(0, -1))).length > 1;
}

/** Adds the top-level fields that the file must have. */
export function addRequired(document: JsonDocument, { required = {} }: HooksWiring): void {
  for (const [key, value] of Object.entries(required)) {
    if (document.get([key]) === undefined) document.set([key], value);
  }
}

/** Always last: an agent may remember its approvals by position. */
export function addHandler(
  document: JsonDocument,
  { grouped }: HooksWiring,
  event: string,
  handler: object,
  matcher?: string,
): void {
  document.ensure(["hooks"], "object");
  document.ensure(["hooks", event], "array");
  document.append(
    ["hooks", event],
    grouped ? { matcher, hooks: [handler] } : { ...handler, matcher },
  );
}

/** Removes a handler, and the containers that this leaves empty. */
export function removeHandler(document: JsonDocument, { event, path, owner }: Handler): void {
  document.remove(path);
  if (path.length > 3 && document.isBlank(path.slice(0, -1))) document.remove(owner);
  for (const parent of [["hooks", event], ["hooks"]]) {
    if (document.isBlank(parent)) document.remove(parent);
  }
}
