import assert from "node:assert/strict";
import { AGENTS, MockAgent } from "@cleat/cleat/testing";

for (const name of AGENTS) {
  Deno.test(`the guard on ${name}`, async () => {
    using agent = new MockAgent(name, new URL("guard.ts", import.meta.url), {
      on: ["before-tool"],
    });
    assert.match((await agent.edit("db/001.sql")).text, /released migration/);
    assert.equal((await agent.edit("db/002.sql")).text, "");
    assert.equal((await agent.shell("git push --force")).denied, "Use --force-with-lease.");
    assert.equal((await agent.shell("git push")).denied, null);
  });
}
