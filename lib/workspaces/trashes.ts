// The trashes lie outside the state dir, so only the `gc` command reaches them, not its daily run.
import { commonDirOf, projectOf } from "../git/checkout.ts";
import { likelyFolder } from "../git/tree_paths.ts";
import { asFailure, type OnProblem, tolerate } from "../system/error.ts";
import { exists, isOlder, listDir, remove, TEMP_SUFFIX } from "../system/files.ts";
import { directoryIfAny } from "../system/path.ts";
import { DAY_MS } from "../system/time.ts";
import { foldersOf, type RepoPaths } from "./clone/repository.ts";
import { findHome } from "./place/home.ts";
import { findRepository } from "./place/locate.ts";
import { readLimits } from "./remove/limits.ts";
import { adminTrash } from "./remove/record.ts";
import { knownTrashes } from "./remove/registry.ts";
import { boundTrash } from "./remove/trash.ts";
import { finishAll } from "./unfinished.ts";

/** The trashes that the state dir knows of, and that of the repository here even if it is empty. */
export function findTrashes(stateDir: string, onProblem: OnProblem): RepoPaths[] {
  const cwd = directoryIfAny();
  const commonDir = cwd && commonDirOf(cwd);
  const places = [
    ...knownTrashes(stateDir, onProblem),
    ...commonDir ? [{ main: projectOf(cwd), commonDir }] : [],
  ];
  return [...new Map(places.map((place) => [place.commonDir, place])).values()]
    .filter((place) =>
      tolerate(
        onProblem,
        () =>
          listDir(adminTrash(place)).length ||
          (place.commonDir === commonDir && exists(`${commonDir}/cleat`)),
      )
    ).map(({ main, commonDir }) => findHome(main, commonDir, likelyFolder(main)).home);
}

export function foldersOfTrash(home: RepoPaths): string[] {
  return [home.commonDir, ...foldersOf(home)];
}

/** What a command left that was killed while it wrote a record. */
function dropTempFiles(place: RepoPaths): void {
  for (const name of listDir(adminTrash(place), TEMP_SUFFIX)) {
    const path = `${adminTrash(place)}/${name}`;
    if (isOlder(path, DAY_MS)) remove(path);
  }
}

/** Finishes what was cut short and frees what is past the limits. `freed` is how many entries went. */
export async function sweepTrashes(
  stateDir: string,
  places: RepoPaths[],
  dryRun: boolean,
  onNote: (message: string) => void,
): Promise<{ freed: number; hasFailed: boolean }> {
  const result = { freed: 0, hasFailed: false };
  for (const { main } of places) {
    const note = (message: string) => onNote(`${main}: ${message}`);
    const onFailure: OnProblem = ({ message }) => {
      result.hasFailed = true;
      note(message);
    };
    try {
      const repository = await findRepository(main, stateDir, note);
      if (!dryRun) {
        dropTempFiles(repository);
        await finishAll(repository);
      }
      // A bad setting is told of before it has an entry to apply to.
      await readLimits(repository.git);
      result.freed += await boundTrash(repository, { dryRun, retriesHeld: true, onFailure });
    } catch (error) {
      onFailure(asFailure(error));
    }
  }
  return result;
}
