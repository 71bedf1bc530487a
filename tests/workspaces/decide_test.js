import {
  decideCatchUp,
  decideJoin,
  judgeAnswer,
  mayCatchUp,
} from "../../lib/workspaces/remote/decide.ts";
import { decideRestore } from "../../lib/workspaces/remove/restore.ts";
import { deepEqual } from "../support/assert.js";

/** Each row names the facts that are true. */
function table(decide, rows) {
  for (const [facts, wanted] of rows) {
    deepEqual([facts, !!wanted === wanted ? !!decide(trueOnes(facts)) : decide(trueOnes(facts))], [
      facts,
      wanted,
    ]);
  }
}
const trueOnes = (facts) => Object.fromEntries(facts.split(" ").map((fact) => [fact, true]));

Deno.test("joining: who has won, and what the tree builds on", () => {
  const rows = [
    [{ unanswered: ["c"] }, [true, "c", undefined, []]],
    [{ unanswered: ["lost"] }, [false, null, "c", ["lost"]]],
    [{ head: "p", unanswered: ["c"] }, [true, null, "c", []]],
    [{ localClaim: "c" }, [false, "c", undefined, []]],
    [{ localClaim: "c", remoteHead: "c", owesNews: true }, [true, "c", undefined, []]],
    [{ localClaim: "own", owesNews: true }, [false, "own", "own", []]],
    [{ head: "p2", localClaim: "c", remoteHead: "p1" }, [false, "p1", "p1", []]],
    [{ head: "p2", localClaim: "c", remoteHead: "p1", unanswered: ["p2"] }, [
      false,
      "p2",
      undefined,
      ["p2"],
    ]],
  ];
  for (const [facts, wanted] of rows) {
    const found = decideJoin({ head: "c", claim: "c", unanswered: [], owesNews: false, ...facts });
    deepEqual([facts, [found.isNew, found.remoteHead, found.behindAt, found.unanswered]], [
      facts,
      wanted,
    ]);
  }
});

Deno.test("catching up never overwrites a tree in use", () => {
  table(mayCatchUp, [
    ["isBehind restoresOwn", true],
    ["isFresh hasCheckpoint", true],
    ["isFresh hasCheckpoint restoresOwn", false],
    ["isFresh", false],
    ["hasCheckpoint", false],
  ]);
  table(decideCatchUp, [
    ["isFresh hasOwnCommits", "keep"],
    ["isBehind holdsLatest", "current"],
    ["isBehind isFresh hasOwnCommits", "replace"],
    ["isBehind isUntouched", "replace"],
    ["isBehind", "stale"],
    ["isBehind hasOwnCommits", "stale"],
  ]);
});

Deno.test("a restore replaces only a tree that has nothing of its own", () => {
  table(decideRestore, [
    ["isFresh knowsSnapshot", "replace"],
    ["isFresh holdsSnapshot", "files_only"],
    ["isBlank isAtSameCommit knowsSnapshot", "replace"],
    ["isBlank knowsSnapshot", "leave"],
    ["isAtSameCommit knowsSnapshot", "leave"],
    ["isAtSameCommit", "conflict"],
    ["isBlank", "replace"],
  ]);
});

Deno.test("a remote's failure is a refusal only if it would come again", () => {
  const rejected = (why) => ({ stdout: `!\ta:b\t[remote rejected] (${why})`, isReachable: true });
  const rows = [
    [rejected("pre-receive hook declined"), "refused"],
    [rejected("failed to update ref"), "contended"],
    [rejected("unpacker error"), "unreachable"],
    [{ stderr: "ERROR: Permission to a/b.git denied to c." }, "refused"],
    [{ stderr: "ERROR: The key has been marked as read only." }, "refused"],
    [{ stderr: "lint: 3 problems", isReachable: true }, "refused"],
    [{ stderr: "error: RPC failed; HTTP 502", isReachable: true }, "unreachable"],
    [
      { stderr: "error: RPC failed; HTTP 413\nthe remote end hung up", isReachable: true },
      "refused",
    ],
    [{ stderr: "Connection reset by peer", isReachable: true }, "unreachable"],
    [
      { stderr: "test: connection refused\nerror: failed to push some refs", isReachable: true },
      "refused",
    ],
    [{ stderr: "ssh: no route to host" }, "unreachable"],
    [{ wasCut: true, isReachable: true }, "unreachable"],
  ];
  for (const [answer, wanted] of rows) {
    deepEqual([answer, judgeAnswer({ stdout: "", stderr: "", ...answer })], [answer, wanted]);
  }
});
