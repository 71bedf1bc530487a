// What an adapter tells `install` and `doctor` about whether its client would run cleat's hooks.
import { parse, type ParseError, type ParseOptions, parseTree } from "jsonc-parser";
import { isInside } from "../system/path.ts";
import type { Env } from "../system/platform.ts";
import { isObject } from "../system/schema.ts";
import type { Payload } from "./protocol.ts";

/** What a client would find at its start. */
export interface Setup {
  configDir: string;
  /** The root of the checkout, or outside git the current directory. */
  project: string;
  env: Env;
  /** The config files that start cleat. */
  files: string[];
  /** A file's text, with its byte-order mark. */
  read(path: string): string | undefined;
  runsCleat(command: string): boolean;
}

/** A reason why a client skips cleat's hooks. */
export interface ConfigProblem {
  code: "bad_config" | "hooks_disabled" | "not_approved";
  message: string;
  fix: string;
  /** Some of the hooks still run. */
  isPartial?: boolean;
}

/** Where one hook stands with a client that runs only what the user has approved. */
export interface Approval {
  event: string;
  command: string;
  /** Its position in the file, by which the client remembers it. */
  place: string;
  hash: string;
  status: "approved" | "new" | "changed" | "disabled";
}

/** Reads config files as one client does, which is often more strictly than `install`. */
export interface ConfigCheck {
  problems(setup: Setup): ConfigProblem[];
  /** A file's text with its byte-order mark, for a client that reads more than UTF-8. */
  decode?(bytes: Uint8Array): string;
  /** Every tool's hooks, if `path` held `text`. */
  approvals?(configDir: string, path: string, text: string): Approval[];
  /** Another file of the user's that may hold hooks, as JSON in the shape of the wiring's own. */
  moreHooks?(configDir: string): { path: string; text: string };
  /** A setting of the client's without which cleat sees less. cleat never changes it. */
  advice?(configDir: string): { code: string; message: string; fix: string } | undefined;
}

type Extension = "byte-order mark" | "comment" | "trailing comma";

/** A settings file as a client reads it: with a flaw, it has no settings. */
export interface ParsedSettings {
  path: string;
  settings: Payload;
  flaw?: string;
}

/** Parses JSON with just the extensions that a client allows. No text is no settings. */
export function parseSettings(path: string, text = "", allowed: Extension[] = []): ParsedSettings {
  const refuse = (flaw: string): ParsedSettings => ({ path, settings: {}, flaw });
  const source = text.replace(/^\ufeff/, "");
  if (source !== text && !allowed.includes("byte-order mark")) return refuse("a byte-order mark");
  if (!source.trim()) return { path, settings: {} };
  const firstError = (options: ParseOptions) => {
    const errors: ParseError[] = [];
    parseTree(source, errors, options);
    return errors.at(0);
  };
  const at = (what: string, { offset }: ParseError) =>
    refuse(`${what} at line ${source.slice(0, offset).split("\n").length}`);
  const syntax = firstError({ allowTrailingComma: true, allowEmptyContent: true });
  if (syntax) return at("a syntax error", syntax);
  const comment = firstError({ allowTrailingComma: true, disallowComments: true });
  if (comment && !allowed.includes("comment")) return at("a comment", comment);
  const comma = firstError({ allowEmptyContent: true });
  if (comma && !allowed.includes("trailing comma")) {
    return at("a trailing comma before the bracket", comma);
  }
  const settings = parse(source) ?? {};
  return isObject(settings) ? { path, settings } : refuse("a value that is not an object");
}

/** The problem of a file with a flaw. `outcome` is what the client does, up to the file's name. */
export function refusal(
  outcome: string,
  { path, flaw }: ParsedSettings,
  rule: string,
): ConfigProblem[] {
  if (!flaw) return [];
  return [{ code: "bad_config", message: `${outcome} ${path}, which has ${flaw}`, fix: rule }];
}

export function disabledBy(setting: string, path: string): ConfigProblem {
  return {
    code: "hooks_disabled",
    message: `${setting} in ${path} turns hooks off`,
    fix: "Remove that setting",
  };
}

/** The problem of a switch, if the strongest of `layers` that sets it, the last, sets it to `off`. */
export function switchedOff(
  layers: ParsedSettings[],
  setting: string,
  off: boolean,
): ConfigProblem[] {
  const valueIn = ({ settings }: ParsedSettings) => valueAt(settings, ...setting.split("."));
  const decisive = layers.findLast((layer) => typeof valueIn(layer) === "boolean");
  return decisive && valueIn(decisive) === off ? [disabledBy(setting, decisive.path)] : [];
}

export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => isObject(inner) ? inner[key] : undefined, value);
}

/** The handlers that start cleat, in groups or not. */
export function ownHandlers(
  { settings }: ParsedSettings,
  runsCleat: Setup["runsCleat"],
): Payload[] {
  const within = (list: unknown): Payload[] =>
    (Array.isArray(list) ? list : []).filter(isObject)
      .flatMap((entry) => [entry, ...within(entry.hooks)]);
  return Object.values(isObject(settings.hooks) ? settings.hooks : {}).flatMap(within).filter((
    handler,
  ) => Object.values(handler).some((value) => typeof value === "string" && runsCleat(value)));
}

/** For a client that drops each handler whose time limit is not a number. */
export function badTimeouts(
  label: string,
  reading: ParsedSettings,
  field: string,
  { runsCleat }: Setup,
): ConfigProblem[] {
  const handlers = ownHandlers(reading, runsCleat);
  const bad = handlers.filter((handler) => typeof handler[field] === "string");
  if (!bad.length) return [];
  return [{
    code: "bad_config",
    message: `${label} skips cleat's hooks in ${reading.path} whose ${field} is text`,
    fix: "Write it as a number",
    isPartial: bad.length < handlers.length,
  }];
}

/** For a project that the client does not trust: the problem, unless the user's file is wired. */
export function untrusted(label: string, { configDir, project, files }: Setup): ConfigProblem[] {
  if (files.some((path) => isInside(path, configDir))) return [];
  return [{
    code: "not_approved",
    message: `${label} does not trust ${project}, and skips its hooks`,
    fix: `Start ${label} there, and trust the folder`,
  }];
}
