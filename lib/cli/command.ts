import { ifIntact } from "../state/record.ts";
import { buildCommand, buildRouteMap, type Command, type RouteMap } from "@stricli/core";
import { quoted, usage } from "../system/error.ts";
import { parseTimeSpan } from "../system/time.ts";
import { resolveStateDir } from "../state/state_dir.ts";
import { collectIfDue } from "../gc/collect.ts";
import type { CommonFlags, Context } from "./context.ts";
import { type FarJob, farJobOf } from "./hosts/far_job.ts";

/** Every value that could stand here. */
type Completer = (context: Context) => readonly string[] | Promise<readonly string[]>;

/** Describes one flag or argument whose value has type `T`. */
export interface Parameter<T> {
  brief: string;
  placeholder?: string;
  /** Absent for a switch. */
  parse?: (text: string) => NonNullable<T>;
  required?: boolean;
  /** Its one-letter form. */
  short?: string;
  /** The flag may come with no value, which reads as "". */
  mayBeBare?: boolean;
  /** Given several times, it has the values of all. */
  repeats?: boolean;
  /** For cleat's own use, and so in no help. */
  hidden?: boolean;
  complete?: Completer;
}

interface Spec<Flags, Args extends unknown[]> {
  brief: string;
  details?: string;
  examples: string[];
  /** The forms of the call, where flags depend on each other. */
  usage?: string[];
  flags?: { [K in keyof Flags]-?: Parameter<Flags[K]> };
  args?: Parameter<string>[];
  /** The one argument may be given any number of times. */
  variadic?: boolean;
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
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    const given = typed.get(name);
    return given === undefined ? [flag] : given ? [`${flag}=${given}`] : [flag, ""];
  });
}

function examplesBlock(examples: string[]): string {
  return ["EXAMPLES", ...examples].join("\n  ");
}

/** Declares a command, with the flags and the error handling that all of them share. */
export function command<Flags = object, Args extends unknown[] = []>(
  spec: Spec<Flags, Args>,
): Command<Context> {
  const flags: Record<string, Parameter<unknown>> = {
    ...spec.flags,
    ...spec.noJson ? {} : { json: { brief: "Print JSON" } },
    stateDir: text("DIR", "Where cleat keeps its state"),
  };
  const args = (spec.args ?? []).map((arg) => toStricli(arg));
  const { brief, details, examples } = spec;
  const fullDescription = [`${brief}.`, ...details ? [details] : [], examplesBlock(examples)].join(
    "\n\n",
  );
  // The library's list of flags does not name their values.
  const withValue = (flag: Parameter<unknown>) =>
    flag.placeholder ? { ...flag, brief: `${flag.placeholder}: ${flag.brief}` } : flag;
  return buildCommand({
    docs: { brief, fullDescription, customUsage: spec.usage },
    parameters: {
      // With no prototype, `--constructor` is not taken for a flag.
      flags: Object.setPrototypeOf(
        Object.fromEntries(
          Object.entries(flags).map(([name, flag]) => [name, toStricli(withValue(flag), name)]),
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
}

interface GroupSpec {
  brief: string;
  /** The commands, under their headings. */
  sections: Record<string, Record<string, Command<Context> | RouteMap<Context>>>;
  aliases?: Record<string, string>;
  examples: string[];
}

/** Declares a group of commands. The library's own page would list each twice, and fill two screens. */
export function group({ brief, sections, aliases = {}, examples }: GroupSpec): RouteMap<Context> {
  const routes: GroupSpec["sections"][string] = Object.assign({}, ...Object.values(sections));
  const width = Math.max(...Object.keys(routes).map((name) => name.length));
  const row = (name: string) => {
    const alias = Object.keys(aliases).find((each) => aliases[each] === name);
    return `${name.padEnd(width)}  ${routes[name].brief}${alias ? ` (or ${alias})` : ""}`;
  };
  return {
    // With no prototype, `constructor` is not taken for a command.
    ...buildRouteMap({
      routes: Object.setPrototypeOf(routes, null),
      aliases: Object.setPrototypeOf(aliases, null),
      docs: { brief },
    }),
    formatHelp: ({ prefix }) =>
      [
        `${brief}.\nUsage: ${prefix.join(" ")} <command> [--help]${
          prefix[1] ? "" : ", or --version"
        }`,
        ...Object.entries(sections).map(([title, own]) =>
          [title, ...Object.keys(own).map(row)].join("\n  ")
        ),
        `${examplesBlock(examples)}\n`,
      ].join("\n\n"),
  };
}
