import { deepEqual, equal } from "../support/assert.js";
import { transition } from "../../lib/conversations/episodes/transition.ts";

/** Applies events such as "start:resume#7" (with a pid) or "tool@sub". Returns every episode. */
function play(script, clock = (i) => i) {
  const episodes = [];
  script.split(" ").forEach((word, i) => {
    const [, kind, detail, subagent, pid] = word.match(/^(\w+)(?::(\w+))?(?:@(\w+))?(?:#(\d+))?$/);
    const event = {
      agent: "a",
      providerSession: "s",
      kind,
      subagent,
      source: detail,
      reason: detail,
      windowUnknown: detail === "blind",
      pid: pid && Number(pid),
    };
    const now = new Date(clock(i) * 1000).toISOString();
    const { closed, open } = transition(episodes.at(-1), event, now, () => String(episodes.length));
    for (const episode of [closed, open]) if (episode) episodes[episode.id] = episode;
  });
  return episodes;
}

for (
  const [behaviour, script, expected] of [
    ["a start opens an idle episode", "start", "idle"],
    ["a prompt opens one whose start was missed", "prompt", "working"],
    ["so does a tool", "tool", "working"],
    ["other events open nothing", "stop permission compact activity end", ""],
    ["a repeated start changes nothing", "start prompt start start:compact compact", "working"],
    ["an end closes once", "start end:exit end:other", "exit"],
    ["late events do not reopen", "start end tool stop start:compact prompt@x", "end"],
    ["a prompt after an end continues", "start end prompt", "end working<0"],
    [
      "a resume from another pid supersedes",
      "start#1 start:resume#2 start:resume#2",
      "superseded idle<0",
    ],
    ["a resume with no pid cannot", "start#1 start:resume", "idle"],
    ["a permission waits", "prompt permission", "waiting"],
    ["its tool ends the wait", "prompt permission permission:blind tool", "working"],
    ["so does the end of the turn", "prompt permission@x stop", "idle"],
    ["another window's tool does not", "prompt permission tool@x stop@x", "waiting"],
    [
      "nor the main agent's, for a subagent",
      "prompt permission@x permission:blind tool",
      "waiting",
    ],
    ["any tool does when the window is unknown", "prompt permission:blind tool@x", "working"],
    ["a subagent's stop is not the turn's", "prompt stop@x", "working"],
    ["a background subagent leaves it idle", "prompt stop tool@x", "idle"],
    ["one that was prompted keeps it working", "prompt prompt@x stop tool@x", "working"],
    ["until the last has stopped", "prompt prompt@x prompt@y stop stop@x stop@y", "idle"],
    ["one that died is forgotten at the next prompt", "prompt prompt@x prompt stop", "idle"],
    ["its dialog outlasts the turn", "prompt prompt@x permission@x stop", "waiting"],
    ["a refused one that stops leaves it idle", "prompt stop permission@x stop@x", "idle"],
    [
      "the end of an earlier process closes nothing, however often it comes",
      "prompt#1 start:resume#2 end#1 end#1",
      "superseded idle<0",
    ],
    [
      "a process that is still there reopens with any event",
      "prompt#1 start:resume#2 end:exit#2 tool#1",
      "superseded exit<0 working<1",
    ],
    [
      "but not once it has ended",
      "prompt#1 start:resume#2 end#1 end:exit#2 tool#1",
      "superseded exit<0",
    ],
    ["a subagent cannot end its parent", "prompt end@x", "working"],
  ]
) {
  Deno.test(`transition: ${behaviour}`, () => {
    const summary = play(script).map((e) =>
      (e.endReason ?? e.state) + (e.continues ? `<${e.continues}` : "")
    );
    equal(summary.join(" "), expected);
  });
}

Deno.test("transition: a clock set back never ends an episode before its start", () => {
  const [{ startedAt, lastSeenAt, endedAt }] = play("start prompt end", (i) => 100 - i * 10);
  deepEqual([lastSeenAt, endedAt], [startedAt, startedAt]);
});

Deno.test("transition: since moves with the state, a new turn and a new dialog, and nothing else", () => {
  const since = (script) => Date.parse(play(script)[0].since) / 1000;
  const scripts = [
    "start prompt tool tool",
    "start prompt tool prompt",
    "start prompt permission permission:blind",
    "start prompt permission permission",
    "start prompt stop stop activity",
  ];
  deepEqual(scripts.map(since), [1, 3, 2, 3, 2]);
});

Deno.test("transition: dialogs that come together are all told, until each is answered", () => {
  const asksAfter = (...events) =>
    events.reduce((last, [ms, more]) => {
      const event = { agent: "a", providerSession: "s", kind: "permission", ...more };
      return transition(last, event, new Date(ms).toISOString(), () => "0").open;
    }, play("prompt")[0]).asks;
  const two = [[0, { asks: "a" }], [5, { asks: "a" }], [9, { asks: "b" }]];
  const one = [5000, { kind: "tool", answers: "one" }];
  deepEqual(
    [
      asksAfter(...two),
      asksAfter(...two, one),
      asksAfter(...two, one, one),
      asksAfter(...two, [3000, { asks: "c" }]),
      asksAfter(...two, ...["x", "x"].map((call) => [5000, { ...one[1], call }])),
    ],
    ["a; b", "b", null, "c", "b"],
  );
});
