// What differs between commits, and between versions of a file. Many questions share one git call.
import { Failure } from "../system/error.ts";
import { batched, inTurns, remembered } from "./batch.ts";
import type { Git } from "./git.ts";

/** A file with a larger diff is compared as a whole, rather than being held in memory. */
const MAX_DIFF_BYTES = 32 * 1024 * 1024;

/** How many of the target's versions of one file are tried. Landed work is among the first. */
const MAX_VERSIONS = 100;

/** One state of a file. Both are zeros for a file that is not there. */
export interface Version {
  mode: string;
  id: string;
}

export interface FileChange {
  file: string;
  from: Version;
  to: Version;
}

/** What takes the place of the lines `first` to `last`. New lines go between two, as at 7.5. */
export interface Edit {
  first: number;
  last: number;
  text: string;
}

async function editsBetween(git: Git, from: Version, to: Version): Promise<Edit[]> {
  const whole = [{ first: -1, last: Infinity, text: `${to.mode} ${to.id}` }];
  if (from.mode === to.mode && from.id === to.id) return [];
  if (![from, to].every(({ mode }) => mode.startsWith("100"))) return whole;
  const plain = ["--no-ext-diff", "--no-textconv", "--no-color", "--diff-algorithm=myers"];
  const args = ["diff", ...plain, "--text", "-U0", "--inter-hunk-context=0", from.id, to.id];
  const diff = await git.bytes(args, MAX_DIFF_BYTES);
  if (!diff) return whole;
  // Any single-byte encoding keeps all bytes apart.
  const [, ...hunks] = new TextDecoder("latin1").decode(diff).split(/(?<=\n)@@ -/);
  const edits = hunks.map((hunk) => {
    const [line, count = 1] = hunk.slice(0, hunk.indexOf(" ")).split(",").map(Number);
    const [first, last] = count ? [line, line + count - 1] : [line + 0.5, line + 0.5];
    return { first, last, text: hunk.slice(hunk.indexOf("\n")) };
  });
  return from.mode === to.mode ? edits : [{ first: -1, last: -1, text: to.mode }, ...edits];
}

/** For each line, what its first commit changes: against the second, or else against its parent. */
async function readChanges(git: Git, lines: string[], file?: string): Promise<FileChange[][]> {
  const flags = ["-r", "-z", "--no-renames", "--ignore-submodules=none", "--always", "--stdin"];
  const fields = await git.list(["diff-tree", ...flags, ...onlyFile(file)], {
    input: lines.map((line) => `${line}\n`).join(""),
  });
  const found: FileChange[][] = [];
  for (let i = 0; i < fields.length; i++) {
    if (!fields[i].startsWith(":")) found.push([]);
    else {
      const [oldMode, mode, oldId, id] = fields[i].slice(1).split(" ");
      found.at(-1)!.push({
        file: fields[++i],
        from: { mode: oldMode, id: oldId },
        to: { mode, id },
      });
    }
  }
  return found;
}

function onlyFile(file: string | undefined): string[] {
  return ["--", ...file === undefined ? [] : [`:(top,literal)${file}`]];
}

/** Commits are given by their ids, so an answer holds for good, and none is asked for twice. */
export class Changes {
  readonly #git: Git;
  readonly #inTurn = inTurns();

  constructor(git: Git) {
    this.#git = git;
  }

  readonly #between = batched(async (pairs) => {
    const found = await readChanges(this.#git, pairs);
    if (found.length !== pairs.length) {
      throw new Failure("git_failed", "git diff-tree has left out a commit that it cannot read");
    }
    return found.map((changes) => new Map(changes.map((change) => [change.file, change])));
  });

  /** By file. */
  between(from: string, to: string): Promise<Map<string, FileChange>> {
    return this.#between(`${to} ${from}`);
  }

  readonly #onTheWay = remembered((key) => {
    const [range, file] = key.split("\0") as [string, string?];
    return this.#inTurn(async () => {
      const args = ["rev-list", "--reverse", "--ancestry-path", range, ...onlyFile(file)];
      const commits = await this.#git.lines(args);
      const wanted = file === undefined ? commits : commits.slice(0, MAX_VERSIONS);
      return (await readChanges(this.#git, wanted, file)).flat();
    });
  });

  /** What each commit changes that comes after `from` and leads to `to`, oldest first. */
  onTheWay(from: string, to: string, file?: string): Promise<FileChange[]> {
    return this.#onTheWay(`${from}..${to}${file === undefined ? "" : `\0${file}`}`);
  }

  readonly #edits = remembered((key) => {
    const [from, to]: Version[] = JSON.parse(key);
    return this.#inTurn(() => editsBetween(this.#git, from, to));
  });

  edits(from: Version, to: Version): Promise<Edit[]> {
    return this.#edits(JSON.stringify([from, to]));
  }
}
