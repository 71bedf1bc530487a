// The wiring of a client that has no hook commands, and loads a plugin file of cleat's instead.
// The plugin is one entry, and is replaced whole. It runs the user's commands from a JSON file.
import { Failure } from "../../system/error.ts";
import { fileInfo } from "../../system/files.ts";
import { JsonDocument } from "../../system/json_document.ts";
import { dirname, resolve } from "../../system/path.ts";
import { tryJson } from "../../system/schema.ts";
import { shellOf } from "../../system/shell.ts";
import {
  type ConfigFile,
  type ConfigPlaces,
  type FoundEntry,
  type FoundHook,
  type Moment,
  MOMENTS,
  type UserCommand,
  type Wiring,
} from "../wiring.ts";
import { describeCommand, hookWords, optionsOf } from "./hook_line.ts";
import { isMeant, ownHookLine, parseOwnHook, runHookWords } from "./own_hook.ts";

/** What a client must say about its plugin. `pluginWiring` does the rest. */
export interface PluginFormat extends Omit<ConfigPlaces, "moments"> {
  agent: string;
  /** Its first line marks it as cleat's, and a line `const COMMAND = [...];` starts cleat. */
  source: string;
  /** Where the plugin finds the user's commands, from its own folder. */
  commandsFile: string;
  /** Whether release 0.1.0 wrote this plugin. */
  isOld?(text: string): boolean;
}

const EVENT = "each event";
/** What cleat's plugins call each moment, in the file of the user's commands. */
const NAMES: Record<Moment, string> = {
  start: "start",
  prompt: "prompt",
  "before-tool": "before-tool",
  "after-tool": "tool",
  stop: "stop",
};
const COMMAND_LINE = /^const COMMAND = (.*);/m;

/** Git may have checked a project's copy out with other line ends. */
function codeOf(text: string): string {
  return text.replace(COMMAND_LINE, "").replaceAll("\r\n", "\n").trim();
}

function readWiring({ source, isOld }: PluginFormat, { text = "" }: ConfigFile): FoundEntry[] {
  const [header] = source.split("\n", 1);
  const command = text.includes(header) && tryJson(text.match(COMMAND_LINE)?.[1] ?? "");
  if (!Array.isArray(command)) return [];
  const words = command.map(String);
  const at = words.includes("hook") ? words.indexOf("hook") : words.length;
  return [{
    event: EVENT,
    fields: { command: JSON.stringify(words), code: codeOf(text) },
    options: optionsOf(words.slice(0, at), words.slice(at)),
    writtenBy: isOld?.(text) ? "cleat 0.1.0" : "cleat",
    position: 0,
  }];
}

/** The file is a list of shell lines for each event. */
function hooksOn(document: JsonDocument, moment: Moment): { hook: FoundHook; index: number }[] {
  return [document.get([NAMES[moment]])].flat().flatMap((line, index) => {
    const hook = typeof line === "string" && parseOwnHook(line, moment);
    return hook ? [{ hook, index }] : [];
  });
}

function writeCommand(
  format: PluginFormat,
  { path, text, isShared }: ConfigFile,
  command: UserCommand,
  isWanted: boolean,
): string | undefined {
  const document = new JsonDocument(path, text ?? "");
  const untouched = document.text;
  for (const moment of command.moments) {
    const event = NAMES[moment];
    // On Windows the plugin's shell is cmd.exe.
    const shell = shellOf() !== "posix" && !isShared ? "cmd" : "posix";
    const line = ownHookLine(runHookWords(command, format.agent, moment, isShared), moment, shell);
    const found = hooksOn(document, moment)
      .filter(({ hook }) => isMeant(hook, command, isWanted)).map(({ index }) => index);
    const kept = isWanted ? found.shift() : undefined;
    for (const index of found.reverse()) document.remove([event, index]);
    if (found.length && document.isBlank([event])) document.remove([event]);
    if (!isWanted) continue;
    document.ensure([event], "array");
    if (kept === undefined) document.append([event], line);
    else if (document.get([event, kept]) !== line) document.set([event, kept], line);
  }
  if (document.text === untouched) return text;
  // A link into the user's dotfiles stays, with a file at its end.
  return document.isBlank([]) && !fileInfo(path)?.isSymlink ? undefined : document.text;
}

/** A plugin's source, with the words that start cleat. */
export function withCommand(source: string, words: string[]): string {
  return source.replace(COMMAND_LINE, () => `const COMMAND = ${JSON.stringify(words)};`);
}

export function pluginWiring(format: PluginFormat): Wiring {
  const { agent, source } = format;
  return {
    ...format,
    moments: NAMES,
    wantedEntries(options) {
      const words = hookWords(options, agent);
      const [command, text] = [JSON.stringify(words), withCommand(source, words)];
      return [{ event: EVENT, fields: { command, code: codeOf(source) }, options, text }];
    },
    readWiring: (file) => readWiring(format, file),
    differences({ fields, options }, wanted) {
      if (fields.code !== wanted.fields.code) {
        return ["the plugin's code, with any change of yours"];
      }
      return fields.command === wanted.fields.command
        ? []
        : [describeCommand(options, wanted.options)];
    },
    writeWiring({ path, text }, [change]) {
      if (!change) return text;
      if (change.found || !text) return change.wanted?.text;
      throw new Failure("bad_config", `Cannot replace ${path}: cleat did not write it`, {
        fix: "Move it away",
      });
    },
    commandsPath: (path) => resolve(dirname(path), format.commandsFile),
    readCommands: () => [],
    readHooks({ path, text = "" }) {
      const document = new JsonDocument(path, text);
      return MOMENTS.flatMap((moment) => hooksOn(document, moment)).map(({ hook }) => hook);
    },
    writeCommand: (file, command, isWanted) => writeCommand(format, file, command, isWanted),
  };
}
