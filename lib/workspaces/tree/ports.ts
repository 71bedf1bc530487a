// Ten ports for each workspace. A block is taken for as long as the folder on its record exists.
import { ifReadable } from "../../system/error.ts";
import { exists, readText, writeAtomic } from "../../system/files.ts";
import { digest } from "../../system/hash.ts";
import { listeningPorts } from "../../system/listening.ts";
import { withLock } from "../../system/lock.ts";
import { fileIn, filesIn, type Folder } from "../../state/folder.ts";
import { ifIntact, orSetAside, readRecord, recordKind, writeRecord } from "../../state/record.ts";
import type { Tree } from "../../git/admin.ts";

const SIZE = 10;
/** Below what any system hands out by itself, and below Kubernetes' node ports. */
const [FIRST, BLOCKS] = [20_000, 1000];
/** Syncthing, Vite, RabbitMQ, CockroachDB, Redis and MongoDB listen in these. */
const WELL_KNOWN = [22_000, 24_670, 25_670, 26_250, 26_370, 27_010];

const BLOCK = recordKind(1, ({ text }) => ({ path: text }));

function lockIn(stateDir: string): string {
  return `${stateDir}/locks/ports`;
}

/** A folder that cannot be looked at may be there. */
function isFree(holder: string | undefined): boolean {
  return holder === undefined || ifReadable(() => exists(holder)) === false;
}

export const PORTS: Folder = {
  name: "ports",
  suffix: ".json",
  read: (path) => readRecord(path, BLOCK),
  expiry: { canDelete: (path) => isFree(readRecord(path, BLOCK)?.path), lock: lockIn },
};

/** The paths of the workspaces on this machine, in all repositories. Some may have been removed. */
export function knownTrees(stateDir: string): string[] {
  const blocks = filesIn(stateDir, PORTS).map((path) => ifIntact(() => readRecord(path, BLOCK)));
  return [...new Set(blocks.flatMap((block) => block?.path ?? []))];
}

function lastPort({ admin }: Tree): number | undefined {
  return Number(readText(`${admin}/cleat-port`)?.match(/^\d{5}$/)?.[0]) || undefined;
}

/** The first of the tree's ports, if it has any. */
export function portOf(stateDir: string, tree: Tree): number | undefined {
  const port = lastPort(tree);
  const block = port &&
    ifIntact(() => readRecord(fileIn(stateDir, PORTS, `${port}`), BLOCK));
  return block && block.path === tree.path ? port : undefined;
}

/**
 * A tree keeps its ports. Otherwise it gets a block that no workspace has and on which nothing
 * listens, if possible the one that it had. Resolves to `undefined` once all are taken.
 */
export async function reservePorts(stateDir: string, tree: Tree): Promise<number | undefined> {
  return portOf(stateDir, tree) ?? await withLock(lockIn(stateDir), () => {
    // So that the workspaces of another state dir seldom get the same.
    const offset = parseInt(digest(tree.path).slice(0, 8), 16);
    const ports = Array.from({ length: BLOCKS }, (_, i) => FIRST + (offset + i) % BLOCKS * SIZE);
    const busy = new Set([...WELL_KNOWN, ...listeningPorts()].map((port) => port - port % SIZE));
    for (const port of [lastPort(tree), ...ports]) {
      if (!port || busy.has(port)) continue;
      const file = fileIn(stateDir, PORTS, `${port}`);
      const old = orSetAside(file, () => readRecord(file, BLOCK));
      if (old?.path !== tree.path && !isFree(old?.path)) continue;
      writeRecord(file, BLOCK, { ...old, path: tree.path });
      writeAtomic(`${tree.admin}/cleat-port`, `${port}`);
      return port;
    }
  });
}
