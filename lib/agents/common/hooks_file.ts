// The wiring of a client that reads hook commands from the `hooks` object of a JSON file.
import { fileInfo } from "../../system/files.ts";
import { JsonDocument, type JsonPath } from "../../system/json_document.ts";
import { isObject, tryJson } from "../../system/schema.ts";
import { type Shell, shellOf } from "../../system/shell.ts";
import {
  type ConfigFile,
  type ConfigPlaces,
  type EntryChange,
  type FoundEntry,
  type FoundHook,
  HOOK_TIMEOUT_SECONDS,
  type HookOptions,
  type Moment,
  MOMENTS,
  STOP_TIMEOUT_SECONDS,
  type UserCommand,
  type WantedEntry,
  type Wiring,
} from "../wiring.ts";
import { describeCommand, forBothShells, parseLine } from "./hook_line.ts";
import { isMeant, ownHookLine, parseOwnHook, runHookWords } from "./own_hook.ts";

type Fields = Record<string, unknown>;

/** An entry before it has its command. `fields` go after the handler's own. */
export interface Slot {
  event: string;
  matcher?: string;
  fields?: Fields;
}

/** What a client must say about its file. `hooksFileWiring` does the rest. */
export interface HooksFormat extends ConfigPlaces {
  agent: string;
  events: string[];
  /** The events on which a context window may begin, and that deliver text. */
  newWindow?: string[];
  /** For each event of which only some are wanted, the matcher that picks those. */
  matchers?: Record<string, string>;
  /** The entries that the file needs, where that is not simply one for each event. */
  slots?(options: HookOptions, isShared: boolean): Slot[];
  /** What a handler is for, if it is the second one on its event. */
  purposeOf?(fields: Fields): string | undefined;

  hookLine(options: HookOptions, event: string, shell: Shell): string;
  /** The line that release 0.1.0 wrote, which users still have in their files. */
  oldHookLine?(options: HookOptions, event: string, shell: Shell): string;
  /** The one line of a shared file with no `windowsField`, where `forBothShells` is not the right one. */
  sharedLine?(options: HookOptions, event: string): string | undefined;
  /** What the line of a user's command needs around it. */
  wrapCommand?(shell: Shell, line: string): string;
  /** The shell that runs hooks on this machine, where that is not the system's usual one. */
  shell?(): Shell;

  /** The handler for a line, with the time limit in the agent's own unit. */
  handler(line: string, event: string, shell: Shell, seconds: number): Fields;
  /** How a handler stands in its event's list: `inGroup` or `ungrouped`. */
  listItem(handler: Fields, matcher?: string): Fields;
  /** The fields of a handler that may hold a line, where that is not just `command`. */
  commandFields?: string[];
  /** The field for a line that only Windows runs, where there is one. */
  windowsField?: string;
  /** Top-level fields that the file must have. */
  required?: Fields;
  /** For a file that is cleat's own: whether it can go, with only these settings left. */
  canDelete?(settings: Fields): boolean;
}

export function inGroup(handler: Fields, matcher?: string): Fields {
  return { matcher, hooks: [handler] };
}

export function ungrouped(handler: Fields, matcher?: string): Fields {
  return { ...handler, matcher };
}

export function hooksFileWiring(format: HooksFormat): Wiring {
  return {
    ...format,
    wantedEntries: (options, isShared) => wantedEntries(format, options, isShared),
    readWiring: (file, self) => readWiring(format, file, self),
    differences: (found, wanted) => differences(format, found, wanted),
    writeWiring: (file, changes) => writeWiring(format, file, changes),
    commandsPath: (path) => path,
    readCommands: (file) =>
      handlersIn(format, documentOf(file)).map(({ event, lines }) => ({ event, line: lines[0] })),
    readHooks: (file) =>
      hooksIn(format, documentOf(file)).filter(({ handler }) => handler.event !== format.failedTool)
        .map(({ hook }) => hook),
    writeCommand: (file, command, isWanted) => writeCommand(format, file, command, isWanted),
  };
}

// Rendering

/** A shared file gets a line for every system, and any other file the line for this one. */
function handlerOf(
  format: HooksFormat,
  { event, isShared, seconds }: { event: string; isShared: boolean; seconds: number },
  lineIn: (shell: Shell) => string,
  sharedLine?: string,
): Fields {
  const shell = isShared ? "posix" : format.shell?.() ?? shellOf();
  const handler = (line: string) => format.handler(line, event, shell, seconds);
  if (!isShared) return handler(lineIn(shell));
  if (!format.windowsField) return handler(sharedLine ?? forBothShells(lineIn));
  return { ...handler(lineIn("posix")), [format.windowsField]: lineIn("powershell") };
}

function cleatHandler(
  format: HooksFormat,
  options: HookOptions,
  event: string,
  isShared: boolean,
): Fields {
  const lineIn = (shell: Shell) => format.hookLine(options, event, shell);
  const place = { event, isShared, seconds: HOOK_TIMEOUT_SECONDS };
  return handlerOf(format, place, lineIn, format.sharedLine?.(options, event));
}

/** A flag goes only on the events where it has work, since `--rules` lets a hook read the project. */
function optionsOn(format: HooksFormat, options: HookOptions, event: string): HookOptions {
  const { moments, newWindow = [] } = format;
  const rules = options.rules &&
    [moments.prompt, moments["after-tool"], ...newWindow].includes(event);
  return {
    ...options,
    collisions: options.collisions && event === moments["after-tool"],
    rules,
    loads: rules ? options.loads : "",
  };
}

function wantedEntries(format: HooksFormat, all: HookOptions, isShared: boolean): WantedEntry[] {
  const slots: Slot[] = format.slots?.(all, isShared) ??
    format.events.map((event) => ({ event, matcher: format.matchers?.[event] }));
  return slots.map(({ event, matcher, fields: more }) => {
    const options = optionsOn(format, all, event);
    const fields = { ...cleatHandler(format, options, event, isShared), ...more };
    const text = JSON.stringify(format.listItem(fields, matcher));
    return { event, purpose: format.purposeOf?.(fields), matcher, fields, options, text };
  });
}

// Parsing

interface Handler {
  event: string;
  fields: Fields;
  /** Its line for each system. */
  lines: string[];
  path: JsonPath;
  /** The object that holds its matcher: its group, or else the handler itself. */
  owner: JsonPath;
}

const SHELLS: Shell[] = ["posix", "powershell"];
const MATCH_ALL: unknown[] = [undefined, "", "*"];

function documentOf({ path, text = "" }: ConfigFile): JsonDocument {
  return new JsonDocument(path, text);
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function commandFieldsOf({ commandFields = ["command"] }: HooksFormat): string[] {
  return commandFields;
}

function linesOf(format: HooksFormat, fields: Fields): string[] {
  return commandFieldsOf(format).map((name) => fields[name])
    .filter((value) => typeof value === "string");
}

/** Every command handler in the file, in order. */
function handlersIn(format: HooksFormat, document: JsonDocument): Handler[] {
  const hooks = document.get(["hooks"]);
  const visit = (event: string, fields: unknown, path: JsonPath): Handler[] => {
    if (!isObject(fields)) return [];
    const lines = linesOf(format, fields);
    if (lines.length) return [{ event, fields, lines, path, owner: path.slice(0, 3) }];
    return itemsOf(fields.hooks).flatMap((inner, i) => visit(event, inner, [...path, "hooks", i]));
  };
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, items]) =>
    itemsOf(items).flatMap((item, i) => visit(event, item, ["hooks", event, i]))
  );
}

/** A line is cleat's if rendering what was parsed gives that line again. */
function writerOf(
  format: HooksFormat,
  line: string,
  event: string,
  self: string[],
): FoundEntry["writtenBy"] {
  const options = parseLine(line, format.agent, self);
  if (!options) return "user";
  // cleat is one word, or a `deno run` of its sources. Any other words are a wrapper, as `nice` is.
  const [first, ...rest] = options.program;
  if (rest.length && (rest[0] !== "run" || rest[1] !== "--quiet")) return "user";
  const forms = [
    ...SHELLS.map((shell) => format.hookLine(options, event, shell)),
    ...first === "cleat" ? linesOf(format, cleatHandler(format, options, event, true)) : [],
  ];
  if (forms.includes(line)) return "cleat";
  const plain = { ...options, collisions: false, rules: false, messages: false };
  const isOld = SHELLS.some((shell) => format.oldHookLine?.(plain, event, shell) === line);
  return isOld ? "cleat 0.1.0" : "user";
}

function readWiring(format: HooksFormat, file: ConfigFile, self: string[]): FoundEntry[] {
  const document = documentOf(file);
  return handlersIn(format, document).flatMap(({ event, fields, lines, owner }, position) => {
    const options = parseLine(lines[0], format.agent, self);
    if (!options) return [];
    const writers = lines.map((line) => writerOf(format, line, event, self));
    const matcher = document.get([...owner, "matcher"]);
    return {
      event,
      purpose: format.purposeOf?.(fields),
      matcher: MATCH_ALL.includes(matcher) ? undefined : String(matcher),
      fields,
      options,
      writtenBy: writers.includes("user") ? "user" : writers[0],
      position,
    };
  });
}

// Comparing and changing

/**
 * The fields that a repair sets or removes: all that cleat writes now, and all that it wrote for
 * another shell. Any other field was added by the user.
 */
function staleFields(format: HooksFormat, found: FoundEntry, wanted: WantedEntry): string[] {
  const forOtherShells = SHELLS.flatMap((shell) =>
    Object.entries(format.handler("", found.event, shell, HOOK_TIMEOUT_SECONDS))
  ).filter(([name, value]) => found.fields[name] === value).map(([name]) => name);
  const own = [...Object.keys(wanted.fields), ...commandFieldsOf(format), ...forOtherShells];
  return [...new Set(own)].filter((name) => found.fields[name] !== wanted.fields[name]);
}

function describeSetting(name: string, found: unknown, wanted: unknown): string {
  const had = found === undefined ? `no ${name}` : `${name} ${JSON.stringify(found)}`;
  return `had ${had}, and needs ${JSON.stringify(wanted) ?? "none"}`;
}

function differences(format: HooksFormat, found: FoundEntry, wanted: WantedEntry): string[] {
  const details = staleFields(format, found, wanted).map((name) =>
    commandFieldsOf(format).includes(name)
      ? describeCommand(found.options, wanted.options)
      : describeSetting(name, found.fields[name], wanted.fields[name])
  );
  if (found.matcher !== wanted.matcher) {
    details.push(describeSetting("matcher", found.matcher, wanted.matcher));
  }
  return [...new Set(details)];
}

function addRequired({ required = {} }: HooksFormat, document: JsonDocument): void {
  for (const [key, value] of Object.entries(required)) {
    if (document.get([key]) === undefined) document.set([key], value);
  }
}

/** Always last: an agent may remember its approvals by position. */
function addHandler(format: HooksFormat, document: JsonDocument, slot: Slot): void {
  const { event, matcher, fields = {} } = slot;
  addRequired(format, document);
  document.ensure(["hooks"], "object");
  document.ensure(["hooks", event], "array");
  document.append(["hooks", event], format.listItem(fields, matcher));
}

/** Removes a handler, and the containers that this leaves empty. */
function removeHandler(document: JsonDocument, { event, path, owner }: Handler): void {
  document.remove(path);
  if (path.length > 3 && document.isBlank(path.slice(0, -1))) document.remove(owner);
  for (const parent of [["hooks", event], ["hooks"]]) {
    if (document.isBlank(parent)) document.remove(parent);
  }
}

/** In place and field by field, which keeps the handler's position, layout and comments. */
function replaceHandler(
  format: HooksFormat,
  document: JsonDocument,
  handler: Handler,
  found: FoundEntry,
  wanted: WantedEntry,
): void {
  const { path, owner } = handler;
  for (const name of staleFields(format, found, wanted)) {
    document.set([...path, name], wanted.fields[name]);
  }
  if (found.matcher === wanted.matcher) return;
  const sharesGroup = path.length > 3 && itemsOf(document.get(path.slice(0, -1))).length > 1;
  if (!sharesGroup) return document.set([...owner, "matcher"], wanted.matcher);
  // The matcher is the other handlers' too.
  addHandler(format, document, { ...wanted, fields: document.get(path) as Fields });
  removeHandler(document, handler);
}

function edited(
  format: HooksFormat,
  file: ConfigFile,
  edit: (document: JsonDocument) => void,
): string | undefined {
  const document = documentOf(file);
  const untouched = document.text;
  edit(document);
  if (document.text === untouched) return file.text;
  // A link into the user's dotfiles stays, with a file at its end.
  const goes = format.canDelete?.(document.get([]) as Fields) && !fileInfo(file.path)?.isSymlink;
  return goes ? undefined : document.text;
}

function writeWiring(
  format: HooksFormat,
  file: ConfigFile,
  changes: EntryChange[],
): string | undefined {
  return edited(format, file, (document) => {
    const handlers = handlersIn(format, document);
    // Also where only such a field is missing. An uninstall adds nothing.
    if (!changes.length || changes.some(({ wanted }) => wanted)) addRequired(format, document);
    // Added first, so that `hooks` never falls empty on the way and loses its place in the file.
    for (const { found, wanted } of changes) if (!found) addHandler(format, document, wanted!);
    // From the end, so that no change moves a handler whose turn is still to come.
    for (const [position, handler] of [...handlers.entries()].reverse()) {
      const { found, wanted } = changes.find((each) => each.found?.position === position) ?? {};
      if (found && wanted) replaceHandler(format, document, handler, found, wanted);
      else if (found) removeHandler(document, handler);
    }
  });
}

// The user's own hooks

function eventsOf({ moments, failedTool }: HooksFormat, moment: Moment): string[] {
  return [moments[moment], ...moment === "after-tool" && failedTool ? [failedTool] : []];
}

function hooksIn(
  format: HooksFormat,
  document: JsonDocument,
): { handler: Handler; hook: FoundHook }[] {
  return handlersIn(format, document).flatMap((handler) => {
    const moment = MOMENTS.find((each) => eventsOf(format, each).includes(handler.event));
    const hook = moment && parseOwnHook(handler.lines[0], moment);
    return hook ? [{ handler, hook }] : [];
  });
}

function ownHandler(
  format: HooksFormat,
  command: UserCommand,
  moment: Moment,
  isShared: boolean,
): Fields {
  const { wrapCommand = (_, line) => line } = format;
  const words = runHookWords(command, format.agent, moment, isShared);
  const lineIn = (shell: Shell) => wrapCommand(shell, ownHookLine(words, moment, shell));
  const seconds = moment === "stop" ? STOP_TIMEOUT_SECONDS : HOOK_TIMEOUT_SECONDS;
  return handlerOf(format, { event: format.moments[moment], isShared, seconds }, lineIn);
}

function writeCommand(
  format: HooksFormat,
  file: ConfigFile,
  command: UserCommand,
  isWanted: boolean,
): string | undefined {
  const canDelete = (settings: Fields) =>
    Object.keys(settings).every((key) => key in (format.required ?? {}));
  const text = edited(format, file, (document) => {
    const meant = (event: string) =>
      hooksIn(format, document)
        .filter(({ handler, hook }) => handler.event === event && isMeant(hook, command, isWanted))
        .map(({ handler }) => handler);
    for (const moment of command.moments) {
      for (const event of eventsOf(format, moment)) {
        const found = meant(event);
        const kept = isWanted ? found.shift() : undefined;
        found.reverse().forEach((handler) => removeHandler(document, handler));
        if (!isWanted) continue;
        const fields = ownHandler(format, command, moment, file.isShared);
        if (!kept) addHandler(format, document, { event, fields });
        // In place, which keeps a matcher or a time limit that the user has set.
        for (const name of kept ? commandFieldsOf(format) : []) {
          if (kept!.fields[name] !== fields[name]) {
            document.set([...kept!.path, name], fields[name]);
          }
        }
      }
    }
  });
  if (text === undefined || text === file.text || fileInfo(file.path)?.isSymlink) return text;
  // A comment is something of the user's, and keeps the file.
  const settings = tryJson(text);
  return isObject(settings) && canDelete(settings) ? undefined : text;
}
