import { deepEqual, equal } from "../support/assert.js";
import { livenessOf } from "../../lib/system/liveness.ts";
import { parseBootInfo } from "../../lib/system/boot.ts";
import { parseDirectories } from "../../lib/system/process_details.ts";

const HOUR = 3600;
const HERE = { host: "a", boot: "1", space: "5", uptime: 10 * HOUR };
const NOW = 1e12;
const ago = (hours) => NOW - hours * HOUR * 1000;

// The machine is 10 hours up. Process 7 was seen an hour ago, and by default has run for two.
for (
  const [behaviour, given, expected] of [
    ["it runs", {}, "alive"],
    ["it has ended", { age: null }, "gone"],
    ["a later process has its pid", { age: 0.5 }, "gone"],
    ["the clock has jumped a day ahead", { seen: 25 }, "alive"],
    ["the clock was set back, and a later process has its pid", { seen: -5, age: 0.5 }, "gone"],
    ["the machine has rebooted, and the pid is in use", { stamp: { boot: "0" } }, "gone"],
    ["another machine", { stamp: { boot: "0", host: "b" }, age: null }, "elsewhere"],
    ["another pid namespace", { stamp: { space: "9" }, age: null }, "elsewhere"],
    ["the machine has a new name", { stamp: { host: "b" } }, "alive"],
    ["no pid, and a jump", { pid: null, seen: 25 }, "unknown"],
    ["no pid, and a reboot", { pid: null, stamp: { boot: "0" } }, "gone"],
    ["no ps", { age: null, hasPs: false }, "unknown"],
    ["no boot on record: it runs", { stamp: null }, "alive"],
    [
      "no boot on record: a jump, but the agent's program",
      { stamp: null, seen: 25, command: "node bot" },
      "alive",
    ],
    ["no boot on record: a later program", { stamp: null, age: 0.5 }, "gone"],
    ["no boot on record: a reboot", { stamp: null, pid: null, seen: 11 }, "gone"],
    [
      "no boot on record: a namespace younger than the event",
      { stamp: null, age: null, init: 0.1 },
      "elsewhere",
    ],
  ]
) {
  Deno.test(`liveness: ${behaviour}`, () => {
    const { pid = 7, age = 2, seen = 1, init = 10, stamp = {}, command = "vim", hasPs = true } =
      given;
    const table = new Map([[1, { startedAt: ago(init) }]]);
    if (age !== null) table.set(7, { startedAt: ago(age) });
    const sighting = {
      pid,
      lastSeenAt: new Date(ago(seen)).toISOString(),
      stamp: stamp && { ...HERE, uptime: 9 * HOUR, ...stamp },
    };
    const system = {
      now: NOW,
      boot: () => HERE,
      processes: () => hasPs ? table : undefined,
      commandOf: () => command,
    };
    equal(livenessOf(sighting, "bot", system), expected);
  });
}

Deno.test("the boot is read whatever process 1 is called, or if it is hidden", () => {
  const stat = `1 (a) b (c) S ${"0 ".repeat(18)}77 0`;
  deepEqual(parseBootInfo(["h", "b", "12.50 3.00", stat]), {
    host: "h",
    boot: "b",
    space: "77",
    uptime: 12.5,
  });
  equal(parseBootInfo(["h", "b", "1 1", ""]).space, "");
  equal(parseBootInfo(["", "", "", ""]), undefined);
});

Deno.test("working directories are read from find and from lsof", () => {
  const expected = new Map([[4, "/a b\np9"], [12, "/c"]]);
  deepEqual(parseDirectories("p/proc/4\0n/a b\np9\0p/proc/5\0n\0p/proc/12\0n/c\0"), expected);
  deepEqual(parseDirectories("p4\0\nfcwd\0n/a b\np9\0\np12\0\nfcwd\0n/c\0\n"), expected);
});

Deno.test("lsof's escapes are decoded, and what find prints is taken as it is", () => {
  const path = String.raw`/caf\xc3\xa9/a\\xc3\tb`;
  equal(parseDirectories(`p4\0\nn${path}\0`).get(4), "/café/a\\xc3\tb");
  equal(parseDirectories(`p/proc/4\0n${path}\0`).get(4), path);
});
