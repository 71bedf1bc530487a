// Whether an agent's config starts cleat: on every event, once, and as `install` would have it.
import type { Adapter } from "../agents/adapter.ts";
import { configDirOf, isPresent } from "../agents/config_file.ts";
import type { FoundEntry } from "../agents/wiring.ts";
import { describeDifferences, outdatedEntries } from "../install/compare.ts";
import { configProblems } from "../install/config_check.ts";
import { isInstalled, readWiredFiles, type WiredFile } from "../install/wired.ts";
import { ifReadable } from "../system/error.ts";
import { broken, type Finding, warning } from "../system/finding.ts";
import { homeDir } from "../system/platform.ts";
import { findProgram } from "../system/shell.ts";
import { someOf } from "../system/text.ts";

export interface WiringReport {
  /** The config files that start cleat. */
  files: string[];
  /** Those that the wiring names. */
  stateDirs: string[];
  findings: Finding[];
}

type EntryInFile = FoundEntry & { file: WiredFile };

/** The command that repairs these files. */
function installFor({ name }: Adapter, files: WiredFile[]): string {
  const isProjects = files.length > 0 && files.every(({ isShared }) => isShared);
  return `Run \`cleat install ${name}${isProjects ? " --scope project" : ""}\``;
}

function missingPrograms(adapter: Adapter, entries: EntryInFile[]): Finding[] {
  const byProgram = Map.groupBy(entries, ({ options }) => options.program[0] ?? "");
  return [...byProgram].flatMap(([written, same]) => {
    const program = written.replace(
      /^(~|\$HOME|\$\{HOME\})(?=\/)/,
      (text) => homeDir() ?? text,
    );
    // Only the agent's shell can expand another variable.
    if (/^[$~]/.test(program) || findProgram(program)) return [];
    const own = same.find((entry) => !isInstalled(entry));
    const [cause, fix] = !/[\\/]/.test(program) ? ["is not on PATH", "Add it to PATH"] : [
      "does not exist",
      own
        ? `Correct that in your own lines in ${own.file.path}`
        : installFor(adapter, same.map(({ file }) => file)),
    ];
    return broken(
      "missing_command",
      `${adapter.label}'s hooks run ${program}, which ${cause}`,
      fix,
    );
  });
}

function doubleEntries(adapter: Adapter, entries: EntryInFile[]): Finding[] {
  const doubled = [...Map.groupBy(entries, ({ event }) => event).values()]
    .filter((same) => same.length > 1).flat();
  if (!doubled.length) return [];
  const files = [...new Set(doubled.map(({ file }) => file))];
  const events = [...new Set(doubled.map(({ event }) => event))].join(", ");
  const paths = files.map(({ path }) => path).join(" and ");
  const fix = files.length > 1
    ? `Keep one file's entries: \`cleat uninstall ${adapter.name} --scope user|project\``
    : `${installFor(adapter, files)}, and delete a line of your own that it leaves`;
  const message = `${adapter.label} runs cleat twice for ${events}, from ${paths}`;
  return [warning("double_wiring", message, fix)];
}

function outdated(adapter: Adapter, file: WiredFile, self: string[]): Finding[] {
  const details = describeDifferences(outdatedEntries(adapter, file, self), someOf);
  if (!details.length) return [];
  const message = `${file.path} is out of date (${details.join("; ")})`;
  return [warning("outdated_wiring", message, installFor(adapter, [file]))];
}

/** Another file of the user's that the client takes hooks from. `install` never writes there. */
function furtherFiles(adapter: Adapter, self: string[]): WiredFile[] {
  const more = ifReadable(() => adapter.configCheck?.moreHooks?.(configDirOf(adapter)));
  if (!more) return [];
  const file = { ...more, isShared: false };
  const entries = adapter.wiring.readWiring(file, self);
  return entries.length ? [{ ...file, entries }] : [];
}

/** Reads the user's config and that of the project at `from`, and says what is wrong with them. */
export function inspectWiring(adapter: Adapter, from: string, self: string[]): WiringReport {
  const { name, label, wiring } = adapter;
  const cwd = wiring.checkoutFor?.(from) ?? from;
  const { files, problems } = readWiredFiles(adapter, cwd, self);
  const findings = problems.map(({ code, message }) =>
    broken(code, message, `Repair the file, then run \`cleat install ${name}\``)
  );
  const own = files.filter(({ entries }) => entries.length);
  const texts = new Map(own.map(({ path, text }) => [path, text!]));
  const refusals = own.length ? configProblems(adapter, texts, cwd, self) : [];
  for (const { code, message, fix, isPartial } of refusals) {
    findings.push((isPartial ? warning : broken)(code, message, fix));
  }

  const wired = [...own, ...furtherFiles(adapter, self)];
  // An entry with a purpose of its own neither wires its event nor doubles it.
  const entries = wired.flatMap((file) =>
    file.entries.filter(({ purpose }) => !purpose).map((entry) => ({ ...entry, file }))
  );
  const install = installFor(adapter, wired);
  const missing = (wiring.events ?? []).filter((each) =>
    !entries.some(({ event }) => event === each)
  );
  findings.push(...missingPrograms(adapter, entries), ...doubleEntries(adapter, entries));
  if (!wired.length) {
    if (isPresent(adapter)) {
      findings.push(warning("not_wired", `${label} is here, but not wired`, install));
    }
  } else if (missing.length) {
    findings.push(warning("partly_wired", `${label} does not send ${missing.join(", ")}`, install));
  } else {
    findings.push(...own.flatMap((file) => outdated(adapter, file, self)));
  }
  return {
    files: wired.map(({ path }) => path),
    stateDirs: [...new Set(entries.flatMap(({ options }) => options.stateDir ?? []))],
    findings,
  };
}
