import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { listClosed, readOpenRecords } from "../conversations/episodes/query.ts";
import { CLOSED } from "../conversations/episodes/records.ts";
import { STATE_FOLDERS } from "../gc/leftovers.ts";
import { directoriesOf, type Folder, isStray } from "../state/folder.ts";
import { logPath, readLog } from "../state/log.ts";
import { SET_ASIDE_SUFFIX } from "../state/record.ts";
import { asFailure, type CleatError, messageOf, tolerate } from "../system/error.ts";
import { listDir, remove, tempPathIn, writeAtomic } from "../system/files.ts";
import { broken, type Finding, warning } from "../system/finding.ts";
import { DAY_MS } from "../system/time.ts";

const RECENT_MS = 7 * DAY_MS;
const CLOSED_TO_READ = 1000;

const LOG_FIXES: Record<string, string> = {
  text_too_long: "Shorten the text, or split it over several keys",
  too_large: "If the agent needs what was left out, give it in smaller parts",
  bad_rule: "`cleat rules` in that project says why",
  not_permitted:
    "If a hook of your own needs that right, wire it again with --allow-read, --allow-write or --allow-run",
  closed: "Send those messages again if the job still needs them",
  usage: "Correct that command in the agent's hook config",
  command_failed: "Run the command by hand to see why",
};

function swallowedErrors(stateDir: string): Finding[] {
  const recent = readLog(stateDir).filter(({ at }) => Date.now() - Date.parse(at) < RECENT_MS);
  return [...Map.groupBy(recent, ({ code }) => code)].map(([code, entries]) => {
    const { at, message } = entries.at(-1)!;
    const fix = LOG_FIXES[code] ?? "Run the hook with CLEAT_DEBUG=1";
    return warning(
      code,
      `Hooks logged ${code} ${
        entries.length === 1 ? "once" : `${entries.length} times`
      }, last at ${at}: ${message}`,
      `${fix}. Delete ${logPath(stateDir)} to clear this`,
    );
  });
}

/** It makes the state dir if that is missing, as the first hook would. */
function writeAccess(stateDir: string): Finding[] {
  const path = tempPathIn(stateDir);
  try {
    writeAtomic(path, "\n");
    remove(path);
    return [];
  } catch (error) {
    const fix = "Free some space, correct the folder's mode, or set CLEAT_STATE_DIR";
    return [
      broken(
        "unwritable",
        `Cannot write in ${stateDir}: ${messageOf(asFailure(error).cause)}`,
        fix,
      ),
    ];
  }
}

export interface StateReport {
  /** The open and the latest closed episodes, in the order of their last events. */
  episodes: EpisodeRecord[];
  findings: Finding[];
}

export function inspectState(stateDir: string): StateReport {
  const problems = new Map<string, Finding>();
  const onProblem = (error: CleatError) => {
    const { code, problem, fix = "Repair the file, or delete it" } = asFailure(error);
    problems.set(problem, broken(code, problem, fix));
  };
  const attempt = <T>(read: () => T[]): T[] => tolerate(onProblem, read) ?? [];

  const episodes = attempt(
    () => [
      ...readOpenRecords(stateDir, onProblem).open,
      ...listClosed(stateDir, CLOSED_TO_READ, onProblem),
    ],
  )
    .sort((a, b) => Date.parse(a.lastSeenAt) - Date.parse(b.lastSeenAt));
  const setAside: Finding[] = [];
  for (const { path: folder, read } of attempt(() => recordFolders(stateDir))) {
    for (
      const path of attempt(() => listDir(folder)).filter((name) => !isStray(name)).map((name) =>
        `${folder}/${name}`
      )
    ) {
      if (path.endsWith(".json")) tolerate(onProblem, () => read?.(path));
      if (!path.endsWith(SET_ASIDE_SUFFIX)) continue;
      setAside.push(
        warning("set_aside", `A corrupt record was kept as ${path}`, "Look at it, then delete it"),
      );
    }
  }
  const others = [
    ...attempt(() => writeAccess(stateDir)),
    ...attempt(() => swallowedErrors(stateDir)),
  ];
  return {
    episodes,
    findings: [...problems.values(), ...setAside, ...others],
  };
}

/** The directories of those folders, but for the history of closed episodes, which may be huge. */
export function recordFolders(stateDir: string): { path: string; read: Folder["read"] }[] {
  return STATE_FOLDERS.filter((folder) => folder !== CLOSED).flatMap((folder) =>
    directoriesOf(stateDir, folder).map((path) => ({ path, read: folder.read }))
  );
}
