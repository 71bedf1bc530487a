import {
  EpisodeStore,
  Identity,
  Ledger,
  projectOf,
  ProviderSessionId,
  SessionStore,
  Workspaces,
} from "../../mod.ts";
import { deepEqual, equal, rejects } from "../support/assert.js";
import { test } from "../support/box.js";

test("relink takes the name along, which projectOf shares with the command", async (box) => {
  await box.initRepo();
  const project = projectOf(await box.ok(["workspace", "ensure", "w"]));
  const [store, next] = [EpisodeStore.open(box.state), new ProviderSessionId("b")];
  const { id } = await store.start("builder", new ProviderSessionId("a"));
  await SessionStore.open(box.state).bind("builder", project, "job", "a");
  const moved = await store.relink(id, next);
  deepEqual([moved.id, moved.providerSession, (await box.json(["name", "get", "job"])).token], [
    id,
    "b",
    "b",
  ]);
  await rejects(store.relink("zzzzzz", next), { code: "not_found" });
});

Deno.test("a ledger's clone shares nothing, and its JSON has every mark", () => {
  const ledger = new Ledger();
  ledger.markRecommended("__proto__", 0.5);
  const clone = ledger.clone();
  clone.get("__proto__").confidence = 1;
  clone.pushPrompt("p", 1);
  equal(
    JSON.stringify(ledger),
    '{"loaded":{"__proto__":{"source":"hook","confidence":0.5}},"lastPrompt":"","recentPrompts":[],"updated":0}',
  );
});

test("ensure refuses an identity whose parts disagree", async (box) => {
  await box.initRepo();
  const workspaces = await Workspaces.open(box.project, { stateDir: box.state });
  const [named, external, other] = [
    Identity.fromName("ci", "a/b", "x"),
    ...["1", "2"].map((id) => Identity.fromExternal("ci", "a/b", "k", id)),
  ];
  for (const own of [named, external]) {
    for (const field of Object.keys(own).filter((field) => own[field] !== other[field])) {
      await rejects(workspaces.ensure({ ...own, [field]: other[field] }), {
        code: "invalid_identity",
      }, field);
    }
  }
  equal(await box.git(["for-each-ref", "refs/cleat"]), "");
});
