import { deepEqual } from "../support/assert.js";
import { mergeStatus } from "../../lib/conversations/list.ts";

const time = (seconds) => new Date(seconds * 1000).toISOString();

// The turn began at 10, the hooks' state at 20, and it is now 21 or as given.
for (
  const [behaviour, heard, [state, at, more], expected, now = 21] of [
    ["a later word wins", "waiting", ["working", 20.5], ["working", 20.5]],
    ["an earlier one does not", "waiting", ["working", 19], ["waiting", 20]],
    ["a turn's end outlasts a tool that reports late", "working", ["idle", 15], ["idle", 15]],
    ["but not a dialog that opened after it", "waiting", ["idle", 15], ["waiting", 20]],
    ["the end of an earlier turn says nothing", "working", ["idle", 9], ["working", 20]],
    ["a status may trail the hooks", "waiting", ["working", 5, { isCurrent: true }], [
      "waiting",
      20,
    ]],
    ["but not for long", "waiting", ["working", 5, { isCurrent: true }], ["working", 20], 23],
    ["agreement keeps the time", "idle", ["idle", 19, { problem: "429" }], ["idle", 20, "429"]],
    ["an earlier turn's problem is over", "idle", ["idle", 9, { problem: "429" }], ["idle", 20]],
    ["a later end is another turn's", "idle", ["idle", 25], ["idle", 25], 26],
    ["a time that is none counts for nothing", "working", ["idle", NaN], ["working", 20]],
    ["a time to come is now", "waiting", ["working", 99], ["working", 21]],
    ["no file brings back what is lost", "lost", ["working", 20.5], ["lost", 20]],
  ]
) {
  Deno.test(`mergeStatus: ${behaviour}`, () => {
    const episode = { state: heard, since: time(20), turnAt: time(10), problem: null };
    const settled = mergeStatus(episode, { state, at: at * 1000, ...more }, now * 1000);
    deepEqual([settled.state, settled.since, settled.problem], [
      expected[0],
      time(expected[1]),
      expected[2] ?? null,
    ]);
  });
}

Deno.test("the client's status may tell better what an open dialog asks", () => {
  const episode = { state: "waiting", since: time(20), asks: "A question", problem: null };
  const asks = (testimony) => mergeStatus(episode, { at: 20_000, ...testimony }, 21_000).asks;
  deepEqual(
    [{ state: "waiting", asks: "Which?" }, { state: "waiting" }, { state: "working" }].map(asks),
    ["Which?", "A question", null],
  );
});
