import { ifIntact } from "../state/record.ts";
import { buildCommand, buildRouteMap, type Command, type RouteMap } from "@stricli/core";
import { quoted, usage } from "../system/error.ts";
import { parseTimeSpan } from "../system/time.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { collectIfDue } from "../gc/collect.ts";
import type { CommonFlags, Context } from "./context.ts";
import {
  type CommandHelp,
  commandPage,
  type Described,
  flagName,
  type GroupHelp,
  groupPage,
} from "./help.ts";
import { type FarJob, farJobOf } from "./hosts/far_job.ts";

/** Every value that could stand here. */
type Completer = (context: Context) => readonly string[] | Promise<readonly string[]>;

/** Describes one flag or argument whose value has type `T`. */
export interface Parameter<T> extends Described {
  /** Absent for a switch. */
  parse?: (text: string) => NonNullable<T>;
  /** The flag may come with no value, which reads as "". */
  mayBeBare?: boolean;
  /** Given several times, it has the values of all. */
  repeats?: boolean;
  complete?: Completer;
}

/** A command as the argument library runs it, with its help. */
export type Declared = Command<Context> & { help: CommandHelp };
export type Group = RouteMap<Context> & { help: GroupHelp };

interface Spec<Flags, Args extends unknown[]> extends Omit<CommandHelp, "flags"> {
  flags?: { [K in keyof Flags]-?: Parameter<Flags[K]> };
  args?: Parameter<string>[];
  /** The command takes words after `--`. */
  trailing?: boolean;
  /** The command prints no data, so it has no `--json`. */
  noJson?: boolean;
  /** Afterwards, `gc` runs if it is due. */
  collects?: boolean;
  /** Runs in place of `run` if the first argument is `host:job`. `words` are the command line for that host, less the command's name. */
  far?(context: Context, job: FarJob, words: string[], ...args: Args): Promise<void>;
  run(context: Context, flags: Flags, ...args: Args): void | Promise<void>;
}

export function text(placeholder: string, brief: string, complete?: Completer): Parameter<string> {
  return { placeholder, brief, parse: String, complete };
}

export function required<T>(parameter: Parameter<T>): Parameter<T> {
  return { ...parameter, required: true };
}

export function forScripts<T>(parameter: Parameter<T>): Parameter<T> {
  return { ...parameter, forScripts: true };
}

export function choice<const T extends string>(values: readonly T[], brief: string): Parameter<T> {
  const parse = (value: string) => {
    if (values.includes(value as T)) return value as T;
    throw usage(`it must be one of ${values.join(", ")}`);
  };
  return {
    placeholder: values.join("|"),
    brief,
    parse,
    complete: () => values,
  };
}

/** Several of `values`, with commas between them. */
export function choices(values: string[], brief: string): Parameter<string[]> {
  const one = choice(values, brief);
  return { ...one, placeholder: "S,...", parse: (list) => list.split(",").map(one.parse!) };
}

export function number(
  placeholder: string,
  brief: string,
  isValid: (n: number) => boolean,
  rule: string,
): Parameter<number> {
  const parse = (value: string) => {
    if (value.trim() && isValid(Number(value))) return Number(value);
    throw usage(`it must be ${rule}`);
  };
  return { placeholder, brief, parse };
}

export function timeSpan(brief: string): Parameter<number> {
  return { placeholder: "TIME", brief, parse: parseTimeSpan };
}

const LINE_ENDS = "\n\r\u2028\u2029";

/** stricli does not take `--flag=value` for a flag if the value has a line end. No argument has a NUL. */
export function hideLineEnds(arg: string): string {
  if (!/^--[\w-]+=/.test(arg)) return arg;
  return arg.replace(/[\n\r\u2028\u2029]/g, (end) => `\0${LINE_ENDS.indexOf(end)}`);
}

function toStricli(
  { brief, placeholder, parse, required, mayBeBare, repeats, hidden, complete }: Parameter<unknown>,
  name?: string,
): object {
  if (!parse) return { kind: "boolean", brief, withNegated: false, optional: true };
  return {
    kind: "parsed",
    brief,
    placeholder,
    parse(this: Context, value: string): unknown {
      const typed = value.replace(/\0./g, (mark) => LINE_ENDS[Number(mark[1])]);
      if (name) this.typed.set(name, typed);
      return parse(typed);
    },
    optional: !required,
    inferEmpty: mayBeBare,
    variadic: repeats,
    hidden,
    proposeCompletions(this: Context): ReturnType<Completer> {
      return complete && ifIntact(() => complete(this)) || [];
    },
  };
}

/** The flags as words again, for another machine, which has a state dir of its own. */
export function flagWords({ flags, typed }: Context): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (name === "stateDir" || value === undefined || value === false) return [];
    const flag = flagName(name);
    const given = typed.get(name);
    return given === undefined ? [flag] : given ? [`${flag}=${given}`] : [flag, ""];
  });
}

/** Declares a command, with the flags and the error handling that all of them share. */
export function command<Flags = object, Args extends unknown[] = []>(
  spec: Spec<Flags, Args>,
): Declared {
  const flags: Record<string, Parameter<unknown>> = {
    ...spec.flags,
    ...spec.noJson ? {} : { json: forScripts({ brief: "Print JSON" }) },
    stateDir: forScripts(
      text("DIR", "Where cleat keeps its records (default ~/.local/state/cleat)"),
    ),
  };
  const args = (spec.args ?? []).map((arg) => toStricli(arg));
  const built = buildCommand<object, [], Context>({
    docs: { brief: spec.brief },
    parameters: {
      // With no prototype, `--constructor` is not taken for a flag.
      flags: Object.setPrototypeOf(
        Object.fromEntries(
          Object.entries(flags).map(([name, flag]) => [name, toStricli(flag, name)]),
        ),
        null,
      ),
      aliases: Object.fromEntries(
        Object.entries(flags).flatMap(([name, { short }]) => short ? [[short, name]] : []),
      ),
      positional: spec.variadic
        ? { kind: "array", parameter: args[0] }
        : { kind: "tuple", parameters: args },
    },
    async func(this: Context, given: Record<string, unknown>, ...rest: Args) {
      const values = Object.fromEntries(
        Object.entries(flags).map((
          [name, { parse }],
        ) => [name, parse ? given[name] : !!given[name]]),
      ) as Flags & CommonFlags;
      this.flags = values;
      try {
        if (this.trailing?.length && !spec.trailing) {
          throw usage(`This command takes nothing after --, but got ${quoted(this.trailing[0])}`);
        }
        const [job, ...more] = rest as (string | undefined)[];
        const far = spec.far && farJobOf(this, job);
        if (far) {
          this.enter("episodes");
          const args = [far.job, ...more.filter((arg) => arg !== undefined)];
          const trailing = this.trailing ? ["--", ...this.trailing] : [];
          return await spec.far!(this, far, [...args, ...flagWords(this), ...trailing], ...rest);
        }
        await spec.run(this, values, ...rest);
        if (spec.collects) await collectIfDue(resolveStateDir(values.stateDir));
      } catch (error) {
        this.fail(error);
      }
    },
    // `Spec` has already tied each flag to its type, in a form that stricli's types cannot follow.
  } as never);
  const help = { ...spec, flags };
  return { ...built, help, formatHelp: ({ prefix }) => commandPage(prefix, help) };
}

/** Declares a group of commands. */
export function group(help: GroupHelp): Group {
  const routes = Object.assign({}, ...Object.values(help.sections), help.forScripts);
  return {
    // With no prototype, `constructor` is not taken for a command.
    ...buildRouteMap({
      routes: Object.setPrototypeOf(routes, null),
      aliases: Object.setPrototypeOf({ ...help.aliases }, null),
      docs: { brief: help.brief },
    }),
    help,
    formatHelp: () => groupPage(help),
  };
}
