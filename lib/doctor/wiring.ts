import type { Adapter } from "../agents/adapter.ts";
import type { HooksWiring } from "../agents/wiring.ts";
import { projectOf } from "../git/checkout.ts";
import { asFailure, tolerate } from "../system/error.ts";
import { homeDir, processEnv } from "../system/platform.ts";
import { findProgram, programOf } from "../system/shell.ts";
import { someOf } from "../system/text.ts";
import { objectionsTo, readAsClient } from "../install/approvals.ts";
import { configDirOf, configPathOf, isPresent, readConfig } from "../agents/config_file.ts";
import { differences, installedEvents } from "../install/drift.ts";
import { isSecondEntry } from "../install/entries.ts";
import {
  fromProgram,
  isInstalled,
  type Program,
  runsCleat,
  stateDirAmong,
  stateDirIn,
} from "../install/hook_command.ts";
import { handlersIn } from "../install/hooks_file.ts";
import { JsonDocument } from "../system/json_document.ts";
import { desiredEvents } from "../install/plan.ts";
import { broken, type Finding, warning } from "../system/finding.ts";

/** One place where an agent starts cleat. A plugin's one entry has no event of its own. */
interface Entry {
  path: string;
  event: string;
  program: string;
  stateDir?: string;
  /** It is in the project's file. */
  isShared?: boolean;
  /** The line is the user's, so `install` will not repair it. */
  isUsers?: boolean;
  /** How it differs from what `install` would write, but for the program that it starts. */
  drift: string[];
}

export interface WiringReport {
  /** The config files that start cleat. */
  files: string[];
  /** Those that the wiring names. */
  stateDirs: string[];
  findings: Finding[];
}

/** A line that the user has extended may start with another command. */
function ownPart(command: string, agent: string): string {
  const before = command.slice(0, Math.max(0, command.indexOf(` hook ${agent}`)));
  const plain = before.replace(/'[^']*'|"[^"]*"|\$\([^)]*\)/g, (text) => "x".repeat(text.length));
  return command.slice(plain.match(/^.*(;|&&|\|) */)?.[0].length ?? 0)
    .replace(/^([({] *|(then|else|do|exec|command|time) +)+/, "");
}

function hookEntries(
  adapter: Adapter,
  wiring: HooksWiring,
  path: string,
  text: string,
  self: Program,
): Entry[] {
  const { name } = adapter;
  const document = new JsonDocument(path, text);
  const target = { adapter, wiring, program: self };
  const installed = installedEvents(document, target);
  const events = desiredEvents(adapter, wiring, installed, { action: "install", worktrees: false });
  // A second entry is double wiring, and a missing one may be in the other file.
  const stale = differences(document, { ...target, events })
    .filter(({ kind, event }) =>
      kind === "setting" || (kind === "surplus" && !events.includes(event))
    );
  const driftOf = (event: string) =>
    stale.filter((each) => each.event === event).map(({ detail }) => detail);
  return handlersIn(document, wiring).filter(({ command }) => runsCleat(command, name, self))
    .filter((handler) => !isSecondEntry(document, wiring, handler))
    .map((handler) => ({
      path,
      event: handler.event,
      program: programOf(ownPart(fromProgram(handler.command), name)),
      stateDir: stateDirIn(handler.command),
      isShared: self.isShared,
      isUsers: !isInstalled(handler, name, self),
      drift: driftOf(handler.event),
    }));
}

/** The advice that repairs these entries. With none in the user's file, they are the project's. */
function installFor(adapter: Adapter, entries: Entry[]): string {
  const isProjects = entries.length > 0 && entries.every(({ isShared }) => isShared);
  return `Run \`cleat install ${adapter.name}${isProjects ? " --scope project" : ""}\``;
}

function outdated(adapter: Adapter, entries: Entry[]): Finding[] {
  const byFile = Map.groupBy(entries.filter(({ drift }) => drift.length), ({ path }) => path);
  return [...byFile].map(([path, stale]) => {
    const found = stale.flatMap(({ event, drift }) => drift.map((detail) => ({ event, detail })));
    const details = [...Map.groupBy(found, ({ detail }) => detail)]
      .map(([detail, same]) =>
        [someOf(same.map(({ event }) => event)), detail].filter(Boolean).join(": ")
      ).join("; ");
    const fix = installFor(adapter, stale);
    return warning("outdated_wiring", `${path} is out of date (${details})`, fix);
  });
}

function missingCommands(adapter: Adapter, entries: Entry[]): Finding[] {
  return [...Map.groupBy(entries, ({ program }) => program)].flatMap(([written, same]) => {
    const program = written.replace(
      /^(~|\$HOME|\$\{HOME\})(?=\/)/,
      (text) => homeDir(Deno.build.os, processEnv) ?? text,
    );
    // Only the agent's shell can expand another variable.
    if (/^[$~]/.test(program) || findProgram(program)) return [];
    const own = same.find(({ isUsers }) => isUsers);
    const [cause, fix] = !/[\\/]/.test(program) ? ["is not on PATH", "Add it to PATH"] : [
      "does not exist",
      own ? `Correct that in your own lines in ${own.path}` : installFor(adapter, same),
    ];
    return broken(
      "missing_command",
      `${adapter.label}'s hooks run ${program}, which ${cause}`,
      fix,
    );
  });
}

function inspectEntries(adapter: Adapter, entries: Entry[]): Finding[] {
  const { name, label, wiring } = adapter;
  const install = installFor(adapter, entries);
  if (!entries.length) {
    return isPresent(adapter)
      ? [warning("not_wired", `${label} is here, but not wired`, install)]
      : [];
  }
  const findings = missingCommands(adapter, entries);
  const doubled = entries.filter((entry) =>
    entries.some((e) => e !== entry && e.event === entry.event)
  );
  if (doubled.length) {
    const files = [...new Set(doubled.map(({ path }) => path))];
    const events = [...new Set(doubled.map(({ event }) => event || "each event"))].join(", ");
    const fix = files.length > 1
      ? `Keep one file's entries: \`cleat uninstall ${name} --scope user|project\``
      : `${install}, and delete a line of your own that it leaves`;
    findings.push(
      warning(
        "double_wiring",
        `${label} runs cleat twice for ${events}, from ${files.join(" and ")}`,
        fix,
      ),
    );
  }
  const events = wiring.kind === "hooks" ? wiring.events : [];
  const missing = events.filter((event) => !entries.some((entry) => entry.event === event));
  if (missing.length) {
    findings.push(warning("partly_wired", `${label} does not send ${missing.join(", ")}`, install));
  } else {
    findings.push(...outdated(adapter, entries));
  }
  return findings;
}

/** Reads the user's config and that of the project at `cwd`, and says what is wrong with them. */
export function inspectWiring(
  adapter: Adapter,
  from: string,
  self: Program,
): WiringReport {
  const { wiring } = adapter;
  const cwd = wiring.kind === "hooks" && wiring.readsMainCheckout ? projectOf(from) : from;
  const entries: Entry[] = [];
  const findings: Finding[] = [];
  const wired = new Map<string, string>();
  for (
    const path of new Set([
      configPathOf(adapter, "user", cwd),
      configPathOf(adapter, "project", cwd),
    ])
  ) {
    try {
      const text = adapter.judge?.readsUtf16 ? readAsClient(adapter, path) : readConfig(path);
      if (text === undefined) continue;
      const isShared = path !== configPathOf(adapter, "user", cwd);
      if (wiring.kind === "hooks") {
        entries.push(
          ...hookEntries(adapter, wiring, path, text, {
            ...self,
            isShared,
            words: isShared ? ["cleat"] : self.words,
          }),
        );
      } else {
        const [program, ...args] = wiring.pluginCommand(text) ?? [];
        const stateDir = stateDirAmong(args);
        const drift = wiring.isCurrent(text) ? [] : ["its code is not this release's"];
        if (program) entries.push({ path, event: "", program, stateDir, isShared, drift });
      }
      if (entries.some((entry) => entry.path === path)) wired.set(path, text);
    } catch (error) {
      const { code, message } = asFailure(error);
      findings.push(
        broken(code, message, `Repair the file, then run \`cleat install ${adapter.name}\``),
      );
    }
  }
  const objections = wired.size ? objectionsTo(adapter, wired, cwd, self) : [];
  for (const { code, message, fix, isPartial } of objections) {
    findings.push((isPartial ? warning : broken)(code, message, fix));
  }
  const more = tolerate(() => {}, () => adapter.judge?.moreHooks?.(configDirOf(adapter)));
  if (more && wiring.kind === "hooks") {
    // `install` does not write there, so nothing in it is out of date.
    entries.push(
      ...hookEntries(adapter, wiring, more.path, more.text, self).map((entry) => ({
        ...entry,
        drift: [],
      })),
    );
  }
  return {
    files: [...new Set(entries.map(({ path }) => path))],
    stateDirs: [...new Set(entries.flatMap(({ stateDir }) => stateDir ?? []))],
    findings: [...findings, ...inspectEntries(adapter, entries)],
  };
}
