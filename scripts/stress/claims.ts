import assert from "node:assert/strict";
import { exists } from "../../lib/system/files.ts";
import type { RemoteWorkspace } from "../../mod.ts";
import type { Fleet } from "../lib/fleet.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { times } from "../lib/wait.ts";

/** In each round, machines with different bases claim one job. All must end up with the winner's. */
export async function raceForJobs(
  box: Sandbox,
  fleet: Fleet,
  machines: number,
  rounds: number,
): Promise<string> {
  const workers = await times(machines, (i) => fleet.worker(`w${i}`));
  const bases = await times(machines, (i) => box.commit(workers[i].cwd, `own-${i}`));
  for (let round = 0; round < rounds; round++) {
    const results = await times(
      machines,
      (i) => workers[i].ensure("--key", `key${i}`, "--external-id", `${round}`),
    );
    assert.deepEqual(results.flatMap((result) => result.error ?? []), []);
    assert.equal(results.filter((result) => result.created).length, 1);
    const winner = results.findIndex((result) => result.created);
    for (const { base, workspaceName, path } of results) {
      assert.deepEqual([base, workspaceName], [bases[winner], results[winner].workspaceName]);
      assert.ok(exists(`${path}/own-${winner}`));
    }
  }
  assert.equal((await workers[0].run<RemoteWorkspace[]>("list", "--remote")).length, rounds);
  return `${machines} machines agreed on one creator and one base, over ${rounds} rounds`;
}
