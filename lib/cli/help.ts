import { type Item, type Page, pageOf } from "./pages.ts";

const WIDTH = 100;

export function flagName(field: string): string {
  return `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

function withValue(field: string, { placeholder, mayBeBare }: Item): string {
  return flagName(field) +
    (!placeholder ? "" : mayBeBare ? ` [${placeholder}]` : ` ${placeholder}`);
}

function columns(
  rows: [string, string][],
  width = Math.max(...rows.map(([left]) => left.length)),
): string[] {
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`);
}

function usageLines(start: string, { usage, flags = {}, args = [], variadic }: Page): string[] {
  const own = args.map(({ placeholder, required }) => {
    const word = `<${placeholder}>${variadic ? "..." : ""}`;
    return required ? word : `[${word}]`;
  });
  const [first, ...others] = usage ?? [own.join(" ")];
  const written = new Set(usage?.join(" ").match(/-[\w-]+/g));
  const unwritten = Object.entries(flags)
    .filter(([field, { short }]) =>
      field !== "stateDir" && !written.has(flagName(field)) && !written.has(`-${short}`)
    )
    .map(([field, flag]) => flag.required ? withValue(field, flag) : `[${withValue(field, flag)}]`);
  const [, before, after = ""] = first.match(/^(.*?)(\[-- .*| -- .*|\(.*\| -- .*)?$/)!;
  return [[before, ...unwritten, after].join(" "), ...others].flatMap((form) => {
    const lines = [`  ${start}`];
    for (const word of form.match(/\[(?:[^[\]]|\[[^\]]*\])*\]\)?|--\S+ [A-Z]\S*|\S+/g) ?? []) {
      if (`${lines.at(-1)} ${word}`.length > WIDTH) lines.push("     ");
      lines[lines.length - 1] += ` ${word}`;
    }
    return lines;
  });
}

/** The help of the command or group at `path`. */
export function helpOf(path: string[], page: Page): string[] {
  const { brief, details, examples, flags = {}, args = [], sections, aliases = {} } = page;
  const start = ["cleat", ...path].join(" ");
  const block = (title: string, lines: string[]) => lines.length ? ["", title, ...lines] : [];
  const ending = block("EXAMPLES", examples.map((line) => `  ${line}`));
  if (sections) {
    const width = Math.max(
      ...Object.values(sections).flatMap(Object.keys).map((name) => name.length),
    );
    const lists = Object.entries(sections).flatMap(([title, routes]) =>
      block(
        title,
        columns(
          Object.entries(routes).map(([name, route]) => {
            const alias = Object.keys(aliases).find((each) => aliases[each] === name);
            return [name, pageOf(route).brief + (alias ? ` (or ${alias})` : "")];
          }),
          width,
        ),
      )
    );
    return [
      `${brief}.`,
      `Usage: ${start} <command> [--help]${path.length ? "" : ", or --version"}`,
      ...lists,
      ...ending,
    ];
  }
  const flagRows = Object.entries(flags).map(([field, flag]): [string, string] => [
    (flag.short ? `-${flag.short}, ` : "") + withValue(field, flag),
    flag.brief,
  ]);
  return [
    `${brief}.`,
    ...details ? ["", details] : [],
    ...block("USAGE", usageLines(start, page)),
    ...block(
      "ARGUMENTS",
      columns(args.map(({ placeholder, brief }) => [`<${placeholder}>`, brief])),
    ),
    ...block("FLAGS", columns(flagRows)),
    ...ending,
  ];
}
