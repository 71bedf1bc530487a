import assert from "node:assert/strict";
import { AGENTS, MockAgent } from "@cleat/cleat/testing";

for (const name of AGENTS) {
  Deno.test(`the guard on ${name}`, async () => {
    const cwd = Deno.makeTempDirSync();
    using agent = new MockAgent(name, new URL("guard.ts", import.meta.url), {
      on: ["before-tool", "stop"],
      flags: ["--allow-run"],
      cwd,
    });
    await agent.prompt("Ship it");
    assert.equal((await agent.shell("git push --force")).denied, "Use --force-with-lease.");
    assert.equal((await agent.shell("git push --force-with-lease")).denied, null);
    const written = `AKIA${"X".repeat(16)}`;
    assert.match((await agent.edit(".env", { written })).denied ?? "", /is a key/);

    Deno.writeTextFileSync(`${cwd}/test.sh`, "exit 0");
    assert.equal((await agent.stop()).text, "");
    await agent.prompt("Break it");
    Deno.writeTextFileSync(`${cwd}/test.sh`, "exit 1");
    assert.match((await agent.stop()).text, /The tests fail/);
    Deno.removeSync(cwd, { recursive: true });
  });
}
