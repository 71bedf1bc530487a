import { deepEqual, equal, notEqual, throws } from "../support/assert.js";
import { createHash } from "node:crypto";
import { repoNameOf } from "../../lib/workspaces/clone/repository.ts";
import { Identity } from "../../mod.ts";
import { test } from "../support/box.js";

test("from a name, every identifier follows from the name", async (box) => {
  const expected = {
    workspaceName: "feat+login",
    workspaceId: "o/r/feat+login",
    changeId: "ns:o/r:feat+login",
    idempotencyKey: "ns-create:o/r:feat+login",
    fingerprint: "",
    scheme: "from-name",
  };
  deepEqual({ ...Identity.fromName("ns", "o/r", "feat+login") }, expected);
  deepEqual(
    await box.json(["workspace", "id", "feat/login", "--repo=o/r", "--namespace=ns"]),
    expected,
  );
});

Deno.test("from an external id, the fingerprint covers length-prefixed fields", () => {
  const fingerprint = createHash("sha256").update("17:cleat-workspace-1\n3:o/r\n4:é 7\n1:1\n")
    .digest("hex");
  const workspaceName = `ns.${"k".repeat(80)}-${fingerprint.slice(0, 16)}`;
  deepEqual({ ...Identity.fromExternal("ns", "o/r", "k".repeat(160), "é 7", "1") }, {
    workspaceName,
    workspaceId: `o/r/${workspaceName}`,
    changeId: `ns:o/r:${fingerprint}`,
    idempotencyKey: `ns-create:o/r:${fingerprint}`,
    fingerprint,
    scheme: "from-external",
  });
  const of = (...args) => Identity.fromExternal("ns", "o/r", "k", ...args).fingerprint;
  notEqual(of("a\n1:b", "c"), of("a", "b\n1:c"));
});

Deno.test("an empty, over-long or unsafe input is refused with its own code", () => {
  const good = ["ns", "o/r", "k", "x", "1"];
  const bad = {
    invalid_namespace: ["", "A", "-a", "a.b", "a".repeat(33)],
    invalid_repo: ["", "o", "o/r/x", "../r", "o/-r", "o/"],
    invalid_key: ["", "..", "-k", "a/b", "a b", "é", "k\n", "k".repeat(161)],
    invalid_external_id: ["", "é".repeat(257), "\ud800"],
    invalid_generation: ["", "1".repeat(513)],
  };
  for (const [i, [code, values]] of Object.entries(bad).entries()) {
    for (const value of values) {
      throws(() => Identity.fromExternal(...good.with(i, value)), { code, retryable: false });
    }
  }
  for (const name of bad.invalid_key) {
    throws(() => Identity.fromName("ns", "o/r", name), { code: "invalid_name" });
  }
});

Deno.test("the repo comes from any form of origin URL, or else from the folder", () => {
  for (
    const url of [
      "https://u:p@host:8443/acme/app.git/",
      "git@host:acme/app.git",
      "ssh://git@host/group/acme/app",
      "/srv/acme/app/.git",
      "C:\\acme\\app.git",
      "https://host/acme/app?token=x",
    ]
  ) {
    equal(repoNameOf(url, "folder"), "acme/app", url);
  }
  deepEqual([
    repoNameOf("git://host/app.git", "x"),
    repoNameOf("", "My App"),
    repoNameOf("", "日本"),
  ], ["local/app", "local/My-App", "local/repo"]);
});
