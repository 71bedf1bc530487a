import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readConversations } from "../../lib/conversations/conversations.ts";
import { closedIds, openRecordOf, readClosed } from "../../lib/conversations/episodes/query.ts";
import { closedPath } from "../../lib/conversations/episodes/records.ts";
import { namesOf } from "../../lib/conversations/names/records.ts";
import { recordFolders } from "../../lib/doctor/state.ts";
import { Ledger } from "../../lib/ledger/ledger.ts";
import { ledgerPath } from "../../lib/ledger/paths.ts";
import { throwProblem } from "../../lib/state/record.ts";
import { listDir, readText } from "../../lib/system/files.ts";
import { sleep } from "../../lib/system/time.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { kill } from "../lib/task.ts";

const LANES = 3;

/** Runs each command under fire until it has been acknowledged. */
class Storm {
  readonly kills: Record<string, number> = {};
  acknowledged = 0;
  readonly #box: Sandbox;
  readonly #dice: number[];
  readonly #durations = new Map<string, number>();
  #thrown = 0;

  constructor(box: Sandbox, dice: number[]) {
    this.#box = box;
    this.#dice = dice;
  }

  get total(): number {
    return Object.values(this.kills).reduce((sum, count) => sum + count, 0);
  }

  /** Resolves to all that the attempts printed. The third is left alone, so a stuck lock shows. */
  async run(kind: string, args: string[], input?: object): Promise<string> {
    let printed = "";
    for (let attempt = 0;; attempt++) {
      const began = performance.now();
      const child = this.#box.spawn(args);
      new Blob([JSON.stringify(input ?? {})]).stream().pipeTo(child.stdin).catch(() => {});
      const usual = this.#durations.get(args[0] + kind);
      // The first half of a run is Deno starting.
      const share = 0.5 + this.#dice[this.#thrown++ % this.#dice.length] / 2000;
      const timer = usual && attempt < 2 ? setTimeout(() => kill(child), usual * share) : undefined;
      child.status.then(() => clearTimeout(timer));
      const { success, signal, stdout, stderr } = await child.output();
      printed += new TextDecoder().decode(stdout);
      if (signal === "SIGKILL") {
        this.kills[kind] = (this.kills[kind] ?? 0) + 1;
        continue;
      }
      assert.ok(success, `${args.join(" ")}: ${new TextDecoder().decode(stderr)}`);
      this.#durations.set(args[0] + kind, performance.now() - began);
      this.acknowledged++;
      return printed;
    }
  }
}

/** One conversation's life. Returns the ids of its two episodes. */
async function live(storm: Storm, dir: string, name: string): Promise<string[]> {
  const [agent, old, moved] = ["builder", `${name}-old`, `${name}-new`];
  const event = (event: string, providerSession: string) => ({ agent, event, providerSession });
  const hook = (kind: string, ...call: [string, string]) =>
    storm.run(kind, ["hook", agent], event(...call));
  const once = (key: string, id: string) =>
    storm.run("once", ["once", key, "--text", key], event("prompt", id));
  const open = (providerSession: string) =>
    openRecordOf(dir, { agent, providerSession }, throwProblem);

  await Promise.all([hook("hook", "start", old), hook("hook", "prompt", old)]);
  const first = open(old)!;
  assert.equal(first.state, "working");
  const said = await Promise.all([once("a", old), once("a", old), once("b", old)]);
  assert.ok(said.join("").split('"a"').length <= 2, "a text was said twice");
  await storm.run("bind", ["name", "bind", name, "--agent", agent, "--provider-session", old]);
  await storm.run("relink", ["episode", "relink", first.id, "--provider-session", moved]);
  assert.deepEqual([open(old), open(moved)?.id], [undefined, first.id]);
  assert.deepEqual(namesOf(dir, agent, moved).map((record) => record.name), [name]);
  const { loaded } = await Ledger.load(ledgerPath(dir, { agent, providerSession: moved })!);
  assert.deepEqual([...loaded.keys()], ["a", "b"]);

  await Promise.all([
    hook("close", "end", moved),
    storm.run("close", ["episode", "end", "--agent", agent, "--provider-session", moved]),
  ]);
  assert.deepEqual([open(moved), readClosed(dir, first.id)?.name], [undefined, name]);
  await hook("hook", "prompt", moved);
  const second = open(moved)!;
  assert.equal(second.continues, first.id);
  await hook("close", "end", moved);
  return [first.id, second.id];
}

/** Reads every record strictly, and checks that no closed one has changed. Returns how many it read. */
function readAll(dir: string, closed: Map<string, string>): number {
  let count = readConversations(dir, throwProblem).open.length;
  for (const { path, read } of recordFolders(dir)) {
    for (const file of read ? listDir(path, ".json") : []) {
      count += read!(`${path}/${file}`) ? 1 : 0;
    }
  }
  for (const id of closedIds(dir)) {
    const text = readText(closedPath(dir, id))!;
    if (!closed.has(id)) readClosed(dir, id);
    assert.equal(text, closed.get(id) ?? text, `${id} was closed twice`);
    closed.set(id, text);
    count++;
  }
  return count;
}

/** Kills cleat processes at random moments, while readers and `gc` go through the same state dir. */
export async function killStorm(box: Sandbox, kills: number, seed: number): Promise<string> {
  const dir = box.state;
  const storm = new Storm(
    box,
    await fc.sample(fc.noBias(fc.nat(1000)), { seed, numRuns: kills * 3 }),
  );
  const closed = new Map<string, string>();
  const expected: string[] = [];
  let [reads, conversations, isOver] = [0, 0, false];
  const lanes = Array.from({ length: LANES }, async () => {
    while (!isOver && storm.total < kills) {
      expected.push(...await live(storm, dir, `c${conversations++}`));
    }
  });
  const readers = [
    async () => (reads += readAll(dir, closed), await sleep(100)),
    async () => {
      for (const command of ["ls", "log", "gc"]) {
        assert.equal((await box.run([command])).stderr.replace(/.*Checked.*\n/g, ""), "");
      }
    },
  ].map(async (read) => {
    while (!isOver) await read();
  });
  const all = [Promise.all(lanes), ...readers];
  try {
    await Promise.race(all);
  } finally {
    isOver = true;
    await Promise.allSettled([...lanes, ...readers]);
  }
  await Promise.all(all);

  reads += readAll(dir, closed);
  assert.deepEqual([readConversations(dir, throwProblem).open, [...closed.keys()].sort()], [
    [],
    expected.sort(),
  ]);
  assert.equal(box.log, "");
  const kinds = Object.entries(storm.kills).sort().map(([kind, count]) => `${kind} ${count}`).join(
    ", ",
  );
  return `${storm.total} kills (${kinds}), ${storm.acknowledged} acknowledged commands, ${closed.size} episodes, ${reads} records read meanwhile`;
}
