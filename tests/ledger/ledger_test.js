import { deepEqual, equal, match, ok, rejects } from "../support/assert.js";
import * as fc from "fast-check";
import { Ledger } from "../../mod.ts";
import { test } from "../support/box.js";
import { blocked } from "../support/race.js";

const SEEDED = { seed: 4, numRuns: 150 };

Deno.test("something unused is recommended again only when it first reaches high confidence", () => {
  const ledger = new Ledger();
  ok(ledger.shouldRecommend("a", 0, 0.8));
  ledger.markRecommended("a", 0.5);
  deepEqual([0.5, 0.79, 0.8].map((c) => ledger.shouldRecommend("a", c, 0.8)), [false, false, true]);
  ledger.markRecommended("a", 0.8);
  equal(ledger.shouldRecommend("a", 1, 0.8), false);
});

Deno.test("a use always wins, and keeps the confidence that was shown", () => {
  const ledger = new Ledger();
  ledger.markRecommended("a", 0.5);
  ledger.mark("a", "hook");
  deepEqual(ledger.get("a"), { source: "hook", confidence: 0.5 });
  ledger.mark("a", "model");
  ledger.markRecommended("a", 0.9);
  deepEqual(ledger.get("a"), { source: "model", confidence: 0.5 });
  equal(ledger.shouldRecommend("a", 1, 0.8), false);
  ledger.mark("b", "hook");
  deepEqual(ledger.get("b"), { source: "hook", confidence: 0 });
});

test("any string is an id, empty prompts are not written, and a save is stamped", async (box) => {
  const path = `${box.state}/l.json`;
  const ledger = new Ledger();
  for (const id of ["__proto__", "constructor", "", "\ud800"]) {
    ok(!ledger.isLoaded(id));
    ledger.markUsed(id);
  }
  await ledger.save(path);
  ok(Math.abs(ledger.updated - Date.now() / 1000) < 600);
  deepEqual(await Ledger.load(path), ledger);
  ok(!/prompt/i.test(Deno.readTextFileSync(path)));
  ledger.clear();
  await ledger.save(path);
  equal((await Ledger.load(path)).loaded.size, 0);
});

test("load gives an empty ledger for whatever it cannot read, and a newer file is never replaced", async (box) => {
  const newer = box.write("newer.json", '{"format":2}');
  for (const path of [`${box.root}/none`, box.root, box.write("bad.json", "{"), newer, "\0"]) {
    deepEqual(await Ledger.load(path), new Ledger());
  }
  await rejects(new Ledger().save(newer), { code: "newer_format" });
  await rejects(Ledger.update(`${box.root}/big.json`, (l) => l.markUsed("x".repeat(5e6))), {
    code: "too_large",
  });
});

test("saveMerged keeps every id, a use beats a showing, and the higher confidence wins", async (box) => {
  const path = `${box.state}/l.json`;
  const marks = fc.array(
    fc.tuple(fc.constantFrom("a", "b", "__proto__"), fc.constantFrom("used", 0, 0.3, 0.9)),
  );
  const build = (list, lastPrompt) => {
    const ledger = Object.assign(new Ledger(), { lastPrompt, recentPrompts: [lastPrompt] });
    for (const [id, how] of list) {
      how === "used" ? ledger.markUsed(id) : ledger.markRecommended(id, how);
    }
    return ledger;
  };
  await fc.assert(
    fc.asyncProperty(marks, marks, async (theirs, ours) => {
      const sides = [build(theirs, "theirs"), build(ours, "ours")];
      await sides[0].save(path);
      await sides[1].saveMerged(path);
      const merged = await Ledger.load(path);
      deepEqual([merged.lastPrompt, merged.recentPrompts], ["ours", ["ours"]]);
      deepEqual(new Set(merged.loaded.keys()), new Set([...theirs, ...ours].map(([id]) => id)));
      for (const [id, { source, confidence }] of merged.loaded) {
        const entries = sides.flatMap((side) => side.get(id) ?? []);
        equal(source === "model", entries.some((entry) => entry.source === "model"));
        if (source === "hook") {
          equal(
            confidence,
            Math.max(...entries.map((entry) => entry.confidence)),
          );
        }
      }
    }),
    SEEDED,
  );
});

Deno.test("the prompt window is the latest distinct turns, oldest first", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("a", "b", "c", "", " \n")), fc.nat(5), (prompts, max) => {
      const ledger = new Ledger();
      for (const prompt of prompts) ledger.pushPrompt(prompt, max);
      const turns = prompts.filter((p) => p.trim()).filter((p, i, all) => p !== all[i - 1]);
      deepEqual(ledger.recentPrompts, max ? turns.slice(-max) : []);
    }),
    SEEDED,
  );
});

for (
  const [name, write] of Object.entries({
    update: (path) => Ledger.update(path, (ledger) => ledger.markUsed("second")),
    saveMerged(path) {
      const ledger = new Ledger();
      ledger.markUsed("second");
      return ledger.saveMerged(path);
    },
  })
) {
  test(`${name} waits for an update that is under way, and loses none of it`, async (box) => {
    const path = `${box.state}/l.json`;
    const { result } = await Ledger.update(path, async (ledger) => {
      const second = await blocked(() => write(path));
      ledger.markUsed("first");
      return second;
    });
    await result;
    deepEqual([...(await Ledger.load(path)).loaded.keys()], ["first", "second"]);
  });
}

test("the ledger commands claim, use, show and clear", async (box) => {
  const run = (...args) =>
    box.json(["ledger", ...args, "--agent", "claude", "--provider-session", "s"]);
  const claims = [];
  for (const c of ["0.5", "0.6", "0.9", "1"]) {
    claims.push((await run("claim", "pdf", "--confidence", c)).claimed);
  }
  deepEqual(claims, [true, false, true, false]);
  await run("used", "xlsx");
  deepEqual(await run("claim", "xlsx"), { claimed: false });
  deepEqual(await run("claim", "xlsx", "--subagent", "a"), { claimed: true });
  match(
    await box.ok(["ledger", "show", "--agent=claude", "--provider-session=s"]),
    /pdf +shown +0.9[^]*xlsx +used/,
  );
  await run("clear");
  deepEqual((await run("show")).loaded, []);
});
