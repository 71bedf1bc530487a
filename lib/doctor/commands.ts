// The calls of cleat that a person has written into a hook config.
import type { Adapter } from "../agents/adapter.ts";
import { callsIn } from "../agents/common/hook_line.ts";
import type { ConfigFile } from "../agents/wiring.ts";
import { HOOK_FLAGS } from "../hook/flags.ts";
import { Failure } from "../system/error.ts";
import { broken, type Finding, warning } from "../system/finding.ts";

/** For each call of a hook command in the line, that command and its arguments up to a `--`. */
function hookCallsIn(line: string): string[][] {
  return callsIn(line).flatMap((words) =>
    words.flatMap((word, i) => {
      if (!/(^|[\\/])cleat(\.\w+)?$/.test(word) || !Object.hasOwn(HOOK_FLAGS, words[i + 1])) {
        return [];
      }
      const end = words.indexOf("--", i);
      return [words.slice(i + 1, end < 0 ? undefined : end)];
    })
  );
}

function flagsOf(args: string[]): string[] {
  // The word after --text is the text, whatever it starts with.
  return args.flatMap((word, i) => args[i - 1] !== "--text" && word.match(/^--([^=]+)/)?.[1] || []);
}

function delivers({ name, protocol }: Adapter, eventName: string): boolean {
  try {
    const event = protocol.toEvent({}, { env: () => undefined, eventName });
    return protocol.delivery({ ...event, agent: name }) !== undefined;
  } catch (error) {
    // An event that cleat does not know.
    if (!(error instanceof Failure)) throw error;
    return false;
  }
}

/** What is wrong with the calls in one of an agent's files. */
export function inspectCommands(adapter: Adapter, file: ConfigFile): Finding[] {
  const { wiring, label } = adapter;
  const { path } = file;
  const findings = wiring.readCommands(file).flatMap(({ event, line }) =>
    hookCallsIn(line).flatMap(([name, ...args]) => {
      const flags = flagsOf(args);
      const where = `\`cleat ${name}\` on ${event} in ${path}`;
      const unknown = flags.find((flag) => !Object.hasOwn(HOOK_FLAGS[name], flag));
      if (unknown) {
        return broken(
          "bad_command",
          `\`cleat ${name}\` in ${path} has no flag --${unknown}`,
          `See \`cleat ${name} --help\``,
        );
      }
      if (
        name === "hook" || flags.includes("check") || flags.includes("event") ||
        delivers(adapter, event)
      ) return [];
      const events = (wiring.events ?? []).filter((each) => delivers(adapter, each)).join(", ");
      return warning(
        "no_delivery",
        `${where} says nothing, since ${label} shows the model no text there`,
        `Move it to an event that delivers text, such as ${events}`,
      );
    })
  );
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}
