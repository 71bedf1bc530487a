// The calls of cleat that a person has written into a hook config.
import type { Adapter } from "../agents/adapter.ts";
import { tolerate } from "../system/error.ts";
import { wordsOf } from "../system/shell.ts";
import { HOOK_FLAGS } from "../hook/flags.ts";
import { readConfig } from "../agents/config_file.ts";
import { forSh } from "../install/hook_command.ts";
import { handlersIn } from "../install/hooks_file.ts";
import { JsonDocument } from "../system/json_document.ts";
import { broken, type Finding, warning } from "../system/finding.ts";

/** Each call's command and its arguments, up to the end of the simple command or a `--`. */
function callsIn(line: string): string[][] {
  const words = wordsOf(forSh(line));
  return words.flatMap((word, i) => {
    if (words[i - 1] === "-c" && /sh$/.test(words[i - 2])) return callsIn(word);
    if (!/(^|[\\/])cleat(\.\w+)?$/.test(word) || !Object.hasOwn(HOOK_FLAGS, words[i + 1])) {
      return [];
    }
    const end = words.findIndex((each, at) => at > i && /^(--|#.*|[;&|<>()`\n]+)$/.test(each));
    return [words.slice(i + 1, end < 0 ? undefined : end)];
  });
}

function flagsOf(args: string[]): string[] {
  // The word after --text is the text, whatever it starts with.
  return args.flatMap((word, i) => args[i - 1] !== "--text" && word.match(/^--([^=]+)/)?.[1] || []);
}

function delivers({ name, protocol }: Adapter, eventName: string): boolean {
  const event = tolerate(() => {}, () => protocol.toEvent({}, { env: () => undefined, eventName }));
  return event !== undefined && protocol.delivery({ ...event, agent: name }) !== undefined;
}

/** What is wrong with the calls in one of an agent's files. A file that does not parse is reported elsewhere. */
export function inspectCommands(adapter: Adapter, path: string): Finding[] {
  const { wiring, label } = adapter;
  if (wiring.kind !== "hooks") return [];
  const handlers =
    tolerate(() => {}, () => handlersIn(new JsonDocument(path, readConfig(path) ?? ""), wiring)) ??
      [];
  const findings = handlers.flatMap(({ event, command }) =>
    callsIn(command).flatMap(([name, ...args]) => {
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
      const events = wiring.events.filter((each) => delivers(adapter, each)).join(", ");
      return warning(
        "no_delivery",
        `${where} says nothing, since ${label} shows the model no text there`,
        `Move it to an event that delivers text, such as ${events}`,
      );
    })
  );
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}
